"""Reads and checks single files, on the workers, and spools their URLs for the checks across files."""

from __future__ import annotations

import marshal
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...application.ports import Workers
from ...application.tasks import results_in_order
from ...application.validate.ports import SitemapStore
from ...domain.sitemap.extensions import NAMESPACES
from ...domain.sitemap.limits import SITEMAP_NAMESPACE
from ...domain.validation.file_check import FileCheck, Listed
from ...domain.validation.places import Place, is_ours
from ...domain.validation.raw import RawBatch, RefusedFileError
from ...domain.validation.statistics import SiteStatistics
from ..sitemap_lxml.reader import SitemapReader
from ..sitemap_lxml.reader.any_format import TextSitemapReader, open_sitemap

_BYTES_PER_URL = 500
"""Workers count work in URLs written, and checking one takes a fraction of that."""
_GZIP_RATIO = 15


@dataclass
class OpenFile:
    reader: SitemapReader | TextSitemapReader
    is_index: bool
    is_ours: bool
    batches: Iterator[RawBatch]


@contextmanager
def open_file(path: str, name: str) -> Generator[OpenFile]:
    try:
        stream = open(path, "rb")  # noqa: SIM115 - only a failure to open is a finding
    except OSError as error:
        raise RefusedFileError(name, "unreadable", error.strerror or str(error)) from error
    with stream:
        reader = open_sitemap(stream, name)
        yield OpenFile(reader, reader.kind == "sitemapindex", is_ours(reader.source.head), reader.batches())


class SpoolingChecker:
    def __init__(self, store: SitemapStore, workers: Workers, folder: Path, now: int, *, statistics: bool) -> None:
        self._store = store
        self._workers = workers
        self._folder = folder
        self._now = now
        self._statistics = statistics
        self._files = 0

    def check_all(self, places: Iterable[Place]) -> Iterator[FileCheck]:
        fetched: deque[str | None] = deque()

        def task(place: Place) -> tuple[tuple[object, ...], int]:
            check = FileCheck(place, self._now, SiteStatistics() if self._statistics else None)
            path = None
            try:
                path, check.place = self._store.fetch(place)
            except RefusedFileError as refusal:
                check.refuse(refusal)
            fetched.append(path)
            self._files += 1
            # An entry point is checked here: it may be a pipe, and one file alone gains nothing from processes.
            size = Path(path).stat().st_size if path and place.parent else 0
            work = size * (_GZIP_RATIO if place.name.endswith(".gz") else 1) // _BYTES_PER_URL
            return (check, path, self._folder / str(self._files - 1)), work

        for check in results_in_order(self._workers, check_file, map(task, places)):
            if path := fetched.popleft():
                self._store.release(path)
            yield check

    def listed(self, number: int) -> Iterator[Listed]:
        with (self._folder / str(number)).open("rb") as spool:
            while size := int.from_bytes(spool.read(8), "big"):
                urls, lines, links = marshal.loads(spool.read(size))
                yield Listed(urls.split("\n"), lines, links)


def check_file(check: FileCheck, path: str | None, spool_path: Path) -> FileCheck:
    if path is None:
        return check
    source = None
    try:
        with open_file(path, check.place.name) as file, spool_path.open("wb") as spool:
            source, check.is_index, check.is_ours = file.reader.source, file.is_index, file.is_ours
            if isinstance(file.reader, SitemapReader):
                _check_prolog(file.reader, check)
            for listed in map(check.take, file.batches):
                if listed.urls:
                    record = marshal.dumps(("\n".join(listed.urls), listed.lines, listed.links))
                    spool.writelines((len(record).to_bytes(8, "big"), record))
    except RefusedFileError as refusal:
        check.refuse(refusal)
    if source:
        check.finish(source.size, declares_news=_is_meant_for_news(source.head))
    return check


def _check_prolog(reader: SitemapReader, check: FileCheck) -> None:
    if reader.encoding not in ("UTF-8", "US-ASCII", "ASCII"):
        check.note("encoding", 1, f"it is {reader.encoding}")
    if reader.namespace != SITEMAP_NAMESPACE:
        check.note("namespace", reader.root_line, f"<{reader.kind}> has {reader.namespace or 'none'}")


def _is_meant_for_news(head: bytes) -> bool:
    """Some generators declare every extension in every file."""
    return NAMESPACES["news"].encode() in head and NAMESPACES["video"].encode() not in head
