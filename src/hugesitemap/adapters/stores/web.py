"""A set on a web server, read only. Each file is downloaded once, so that a run sees one version of it."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ...application.publishing.store import Version, last_segment
from ...domain.errors import SourceError
from ...domain.secrets import mask
from ...domain.sitemap.limits import MAX_BYTES
from ...domain.sitemap.mark import MARK, Mark
from ...domain.urls import folder_of, host_of, spell_path
from ...domain.web.response import FetchError, Response, StatusError
from ..web.blocking import Web

if TYPE_CHECKING:
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import SitemapFile

_Compress = Callable[[bytes, int], bytearray]

_GONE = (404, 410)
_GZIP_START = b"\x1f\x8b"


@dataclass(frozen=True)
class WebFile:
    name: str
    url: str
    download: Path

    def __str__(self) -> str:
        return mask(self.url)

    def open(self) -> BinaryIO:
        return self.download.open("rb")


def web_stores(url: str, compress: _Compress, cleanup: ExitStack) -> Iterator[WebStore]:
    """The set as it is served, and then once more from behind any cache."""
    web = cleanup.enter_context(Web(headers={"Cache-Control": "no-cache"}, headers_for=url))
    for past_caches in (False, True):
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="hugesitemap-")))
        yield WebStore(url, web, folder, compress, past_caches=past_caches)


def _unseen_query() -> str:
    """It gets past a cache."""
    return f"fresh={os.urandom(4).hex()}"


class WebStore:
    def __init__(self, url: str, web: Web, folder: Path, compress: _Compress, *, past_caches: bool) -> None:
        """`url` is the entry point's. Downloads go to `folder`."""
        address, _, query = url.partition("?")
        self._folders = [folder_of(address)]
        self._web, self._downloads, self._compress = web, folder, compress
        # Going past caches is the second try, since a few hosts refuse any query.
        self._query = "&".join(filter(None, (query, _unseen_query() if past_caches else "")))
        self._naming: Naming | None = None
        self._versions: dict[str, Version | None] = {}

    def file(self, name: str) -> WebFile:
        download = self._downloads / hashlib.sha256(os.fsencode(name)).hexdigest()
        return WebFile(name, self._urls(name)[0], download)

    def name_for(self, url: str) -> str | None:
        """Another program's children may lie anywhere on the host, so their names are their URLs."""
        name = last_segment(url)
        if name and self._naming and self._naming.part_of(name):
            return name
        return url if host_of(url) in map(host_of, self._folders) else name

    def version(self, name: str) -> Version | None:
        if name not in self._versions:
            self._versions[name] = next(filter(None, (self._download(name, url) for url in self._urls(name))), None)
        return self._versions[name]

    def list(self, naming: Naming) -> dict[str, Version | None]:
        """A web server lists nothing, so this has only the entry points."""
        self._naming = naming
        found = {naming.entry_point: self.version(naming.entry_point)}
        try:
            found[naming.twin] = self.version(naming.twin)
        except SourceError:
            if not found[naming.entry_point]:
                raise
        return {name: version for name, version in found.items() if version}

    def recall(self, names: Sequence[str]) -> Mapping[str, SitemapFile]:
        return {}

    def _urls(self, name: str) -> Sequence[str]:
        if "/" in name:
            return [name]
        return [folder + spell_path(name) + (f"?{self._query}" if self._query else "") for folder in self._folders]

    def _download(self, name: str, url: str) -> Version | None:
        response, is_entry_point = self._fetch(name, url), not self._versions
        if response is None:
            return None
        if is_entry_point and folder_of(response.url) not in self._folders:
            self._folders.append(folder_of(response.url))
        # A stale child disagrees with its index, but only its age gives a stale entry point away.
        if is_entry_point and response.headers.get("age", "0") != "0":
            with suppress(SourceError):
                response = self._fetch(name, f"{url}{'&' if '?' in url else '?'}{_unseen_query()}") or response
        return Version(response.headers.get("etag", ""), self.file(name).download.stat().st_size, 0)

    def _fetch(self, name: str, url: str) -> Response | None:
        """A failure leaves an earlier download as it is."""
        try:
            with tempfile.TemporaryFile(dir=self._downloads) as file:
                response = self._web.download(url, file, max_bytes=2 * MAX_BYTES)
                self.file(name).download.write_bytes(self._as_named(name, file.read()))
        except FetchError as error:
            if isinstance(error, StatusError) and error.status in _GONE:
                return None
            raise SourceError(f"{mask(url)}: {error}") from error
        except OSError as error:
            raise SourceError(f"cannot keep {mask(url)} in {self._downloads}: {error.strerror}") from error
        return response

    def _as_named(self, name: str, content: bytes) -> bytes:
        """A host that sends a .gz file with `Content-Encoding` has it unpacked on the way."""
        if name.endswith(".gz") and not content.startswith(_GZIP_START) and (found := MARK.search(content)):
            return bytes(self._compress(content, Mark.from_fields(found["fields"] or b"").level))
        return content
