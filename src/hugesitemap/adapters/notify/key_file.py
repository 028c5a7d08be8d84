"""The file by which IndexNow checks that a host is ours."""

from __future__ import annotations

import errno
import os
from contextlib import suppress
from pathlib import Path

from ...application.request import GenerateRequest
from ...domain.notify import INDEXNOW_KEY, NotifySettings
from ...domain.urls import folder_url
from ..stores.served_files import file_serving
from ..stores.staging import write_atomically


def place_key_files(request: GenerateRequest, settings: NotifySettings) -> dict[str, str]:
    """Returns advice on each key file that is left to the user, by URL."""
    prefixes = [each.url_prefix for each in request.directories]
    if request.sources or not prefixes:
        prefixes.append(request.base_url)
    urls = [settings.key_file_url(folder_url(prefix, "url")) for prefix in prefixes]
    advice: dict[str, str] = {}
    for url in dict.fromkeys(filter(None, [settings.indexnow_key_location, *urls])):
        remedy = f"Publish a file that holds only the IndexNow key at {settings.key_file_label(url)}"
        path = file_serving(url, request)
        if path is None:
            advice[url] = f"{remedy}: this site's settings name no folder that serves it."
            continue
        try:
            _write(path, settings.indexnow_key or "")
        except OSError as error:
            advice[url] = f"{remedy}: it could not be written ({error.strerror})."
    return advice


def _write(path: Path, key: str) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        present = file.read(1024).decode(errors="replace").strip()
        if present == key:
            return
        if present and path.stem != key and not INDEXNOW_KEY.fullmatch(present):
            raise FileExistsError(errno.EEXIST, "a file that is no key is in its place")
    folder = path.parent.stat()
    write_atomically(path, [key.encode()])
    # The folder's time is a lastmod, and nothing that the sitemap lists has changed.
    with suppress(OSError):
        os.utime(path.parent, ns=(folder.st_atime_ns, folder.st_mtime_ns))
