"""The file by which IndexNow checks that a host is ours."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress

from ...application.request import GenerateRequest
from ...domain.errors import PublishError, SitemapError
from ...domain.locations import is_local
from ...domain.notify import INDEXNOW_KEY, NotifySettings
from ...domain.urls import folder_of, folder_url, spell_path
from ..state.database import SqliteState
from ..stores import name_of, store_holding
from ..stores.served_files import location_serving

_MOST_BYTES = 1024
_FOLDERS = "folders of key files"


class ServedKeyFiles:
    def __init__(self, request: GenerateRequest, settings: NotifySettings, state: SqliteState) -> None:
        self._request, self._settings, self._state = request, settings, state
        prefixes = [each.url_prefix for each in request.directories]
        if request.sources or not prefixes:
            prefixes.append(request.base_url)
        urls = [settings.key_file_url(folder_url(prefix, "url")) for prefix in prefixes]
        self.urls = list(dict.fromkeys(filter(None, [settings.indexnow_key_location, *urls])))

    def place(self) -> dict[str, str]:
        advice: dict[str, str] = {}
        for url in self.urls:
            remedy = f"Publish a file that holds only the IndexNow key at {self._settings.key_file_label(url)}"
            location = location_serving(url, self._request)
            if location is None:
                advice[url] = f"{remedy}: this site's settings name no folder that serves it."
                continue
            try:
                self._write(location, self._settings.indexnow_key or "")
            except SitemapError as error:
                advice[url] = f"{remedy}: {str(error).replace(name_of(location), '<key file>')}"
        return advice

    def remove_others(self, was_ours: Callable[[str], object]) -> list[str]:
        """A key is never stored, so an old one's file is found by asking after each name in its folder."""
        folders = sorted(set(map(folder_of, self.urls)))
        removed: list[str] = []
        for url, location in self._files_in({*folders, *self._state.note(_FOLDERS).split()}):
            if url not in self.urls and was_ours(url):
                with suppress(SitemapError), _keeping_folder_time(location):
                    if INDEXNOW_KEY.fullmatch(_text_at(location)):
                        store_holding(location).delete(name_of(location))
                        removed.append(url)
        with suppress(sqlite3.Error):
            self._state.set_note(_FOLDERS, " ".join(folders))
        return removed

    def _files_in(self, folder_urls: set[str]) -> Iterator[tuple[str, str]]:
        """The URL and location of each that could be a key file."""
        for folder in folder_urls:
            if location := location_serving(folder, self._request):
                with suppress(SitemapError):
                    for name in store_holding(f"{location}any").names_ending(".txt"):
                        yield folder + spell_path(name), location + name

    def _write(self, location: str, key: str) -> None:
        present = _text_at(location)
        if present == key:
            return
        if present and name_of(location) != f"{key}.txt" and not INDEXNOW_KEY.fullmatch(present):
            raise PublishError("a file that is no key is in its place.")
        with _keeping_folder_time(location):
            store_holding(location, cache_control=self._request.cache_control).write(name_of(location), key.encode())


def _text_at(location: str) -> str:
    with suppress(FileNotFoundError), store_holding(location).file(name_of(location)).open() as file:
        return file.read(_MOST_BYTES).decode(errors="replace").strip()
    return ""


@contextmanager
def _keeping_folder_time(location: str) -> Generator[None]:
    """The folder's time is a lastmod, and nothing that the sitemap lists has changed."""
    folder = os.path.dirname(location)
    before = os.stat(folder) if is_local(location) and os.path.isdir(folder) else None
    yield
    if before:
        with suppress(OSError):
            os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))
