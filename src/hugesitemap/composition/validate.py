"""Wires validation and listing. The HTTP client exists only for an address or a sample."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from ..adapters.stores.staging import write_atomically
from ..adapters.validation.entries import listed_entries
from ..adapters.validation.files import SpoolingChecker
from ..adapters.validation.findings_file import FindingsFile
from ..adapters.validation.session import ReadingSession, no_room
from ..adapters.workers.disk_sort import DiskSorter
from ..adapters.workers.pool import open_workers
from ..application.validate.ports import Progress, no_progress
from ..application.validate.run import SetCheck
from ..domain.errors import SitemapError
from ..domain.model import SitemapEntry
from ..domain.settings import StrPath
from ..domain.validation.findings import EXAMPLES, EXAMPLES_FOR_A_REPORT, Findings
from ..domain.validation.outcome import Validation
from ..domain.validation.values import sitemap_entries


def validate_sitemap(
    target: StrPath,
    *,
    sample: int | Literal["all"] = 0,
    jobs: int | None = None,
    statistics: bool = False,
    headers: Mapping[str, str] | None = None,
    user_agent: str | None = None,
    findings: StrPath | None = None,
    progress: Progress = no_progress,
) -> Validation:
    """`target` is a path, or the URL of a sitemap or a site's root. What is wrong with it is returned, not raised.

    `findings` is a CSV file to write them all to. `statistics` gathers what a report needs.
    """
    target = os.fspath(target)
    with (
        ReadingSession(target, headers, user_agent) as session,
        set_check(session, target, findings, progress, jobs=jobs, statistics=statistics) as check,
    ):
        check.check_files()
        if sample:
            check.check_pages(check.entries(None if sample == "all" else sample))
        return check.outcome(target)


def read_sitemap(path_or_url: StrPath, *, headers: Mapping[str, str] | None = None) -> Iterator[SitemapEntry]:
    """The entries of a sitemap, an index's children or a feed. Raises `UnreadableSitemapError` rather than end early.

    What was mended or passed over is logged as a warning.
    """
    warn = partial(logging.getLogger("hugesitemap").warning, "%s")
    with closing(listed_entries(os.fspath(path_or_url), warn, headers=headers)) as batches:
        for batch in batches:
            yield from sitemap_entries(batch)


@contextmanager
def set_check(
    session: ReadingSession,
    target: str,
    findings_path: StrPath | None,
    progress: Progress,
    *,
    jobs: int | None = None,
    statistics: bool = False,
) -> Generator[SetCheck]:
    """The file of findings appears, whole, when the block ends well."""
    files = session.files_at(target)
    try:
        rows = FindingsFile(session.folder / "findings.csv", header=True) if findings_path else None
        if rows:
            session.callback(rows.close)
        with open_workers(jobs) as workers:
            checker = SpoolingChecker(files, workers, session.folder, int(time.time()), rows, statistics=statistics)
            findings = Findings(rows.write if rows else None, EXAMPLES_FOR_A_REPORT if statistics else EXAMPLES)
            check = SetCheck(
                files, checker, DiskSorter, session.inspect_pages, findings, progress, str(findings_path or "")
            )
            yield check
        if rows and findings_path:
            rows.close()
            _hand_over(rows.path, Path(findings_path), check)
    except OSError as error:
        raise no_room(error) from error


def _hand_over(rows: Path, destination: Path, check: SetCheck) -> None:
    if os.path.realpath(destination) in (os.path.realpath(file.place.name) for file in check.checked):
        raise SitemapError(f"the findings would replace the sitemap {destination}. Give another path.")
    try:
        with rows.open("rb") as file:
            write_atomically(destination, iter(partial(file.read, 1 << 20), b""))
    except OSError as error:
        raise SitemapError(
            f"cannot write the findings to {destination}: {error.strerror}. Give another path."
        ) from error
