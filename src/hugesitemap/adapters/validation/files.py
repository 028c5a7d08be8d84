"""Reads and checks single files, on the workers, and spools their URLs for the checks across files."""

from __future__ import annotations

import marshal
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from ...application.ports import Workers
from ...application.tasks import results_in_order
from ...application.validate.ports import SitemapFiles
from ...domain.sitemap.extensions import NAMESPACES
from ...domain.validation.file_check import FileCheck, Listed
from ...domain.validation.findings import EXAMPLES_FOR_A_REPORT, Findings
from ...domain.validation.places import Place
from ...domain.validation.raw import RefusedFileError
from ...domain.validation.statistics import SiteStatistics
from .entries import open_file
from .findings_file import FindingsFile

_BYTES_PER_URL = 500
"""Workers count work in URLs written, and checking one takes a fraction of that."""
_GZIP_RATIO = 15


class SpoolingChecker:
    def __init__(
        self,
        files: SitemapFiles,
        workers: Workers,
        folder: Path,
        now: int,
        rows: FindingsFile | None,
        *,
        statistics: bool,
    ) -> None:
        self._files = files
        self._rows = rows
        self._workers = workers
        self._folder = folder
        self._now = now
        self._statistics = statistics
        self._count = 0

    def check_all(self, places: Iterable[Place]) -> Iterator[FileCheck]:
        under_way: deque[tuple[str | RefusedFileError, Path]] = deque()

        def task(place: Place) -> tuple[tuple[object, ...], int]:
            check = FileCheck(place, self._now)
            if self._statistics:
                check.statistics, check.findings = SiteStatistics(), Findings(examples=EXAMPLES_FOR_A_REPORT)
            spool, size = self._folder / str(self._count), 0
            self._count += 1
            try:
                fetched, check.place = self._files.fetch(place)
                # An entry point is checked here: it may be a pipe, and one file alone gains nothing from processes.
                size = Path(fetched).stat().st_size if place.parent else 0
            except RefusedFileError as refusal:
                fetched = refusal
            under_way.append((fetched, spool))
            work = size * (_GZIP_RATIO if place.name.endswith(".gz") else 1) // _BYTES_PER_URL
            return (check, fetched, spool), work

        for check in results_in_order(self._workers, check_and_record if self._rows else check_file, map(task, places)):
            fetched, spool = under_way.popleft()
            if isinstance(fetched, str):
                self._files.release(fetched)
            if self._rows:
                self._rows.take_rows_of(spool.with_suffix(".csv"))
            yield check

    def listed(self, number: int) -> Iterator[Listed]:
        with (self._folder / str(number)).open("rb") as spool:
            while size := int.from_bytes(spool.read(8), "big"):
                urls, lines, links = marshal.loads(spool.read(size))
                yield Listed(urls.split("\n"), lines, links)


def check_file(check: FileCheck, fetched: str | RefusedFileError, spool_path: Path) -> FileCheck:
    if not isinstance(fetched, str):
        check.refuse(fetched)
        return check
    source = None
    try:
        with open_file(fetched, check.place.name) as file, spool_path.open("wb") as spool:
            source = file.source
            check.is_index, check.is_feed, check.is_ours = file.is_index, file.kind == "feed", file.is_ours
            for listed in map(check.take, file.batches()):
                if listed.urls:
                    record = marshal.dumps(("\n".join(listed.urls), listed.lines, listed.links))
                    spool.writelines((len(record).to_bytes(8, "big"), record))
    except RefusedFileError as refusal:
        check.refuse(refusal)
    if source:
        check.finish(source.size, declares_news=_is_meant_for_news(source.head))
    return check


def check_and_record(check: FileCheck, fetched: str | RefusedFileError, spool_path: Path) -> FileCheck:
    """As `check_file`, with every finding in a CSV file beside the spool."""
    summary = check.findings
    with closing(FindingsFile(spool_path.with_suffix(".csv"), header=False)) as rows:
        check.findings = Findings(rows.write, summary.most_examples)
        summary.merge(check_file(check, fetched, spool_path).findings)
    check.findings = summary  # An open file cannot go back to the parent process.
    return check


def _is_meant_for_news(head: bytes) -> bool:
    """Some generators declare every extension in every file."""
    return NAMESPACES["news"].encode() in head and NAMESPACES["video"].encode() not in head
