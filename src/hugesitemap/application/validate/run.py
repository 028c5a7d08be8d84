"""Validate a set of sitemaps: each file by itself, then all against one another, then a sample of the pages."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from ...domain.validation.file_check import FileCheck
from ...domain.validation.findings import Findings
from ...domain.validation.outcome import CheckedFile, Validation
from ...domain.validation.places import MOST_FILES, MOST_LEVELS, Place
from ...domain.validation.statistics import SiteStatistics
from ..ports import LineSorter
from .across import find_duplicates, find_one_way_links
from .ports import FileChecker, PageInspector, SitemapStore

_SUSPICIOUS_DATES = 10
"""Fewer pages may well have changed together."""


def validate(
    target: str,
    *,
    store: SitemapStore,
    checker: FileChecker,
    new_sorter: Callable[[], AbstractContextManager[LineSorter]],
    inspect: PageInspector,
    sample: int,
) -> Validation:
    findings = Findings()
    statistics = SiteStatistics()
    files: list[FileCheck] = []
    for file in _checked_files(store, checker, findings):
        findings.merge(file.findings)
        if file.statistics and file.adds_pages:
            statistics.merge(file.statistics)
        file.findings, file.statistics, file.children = Findings(), None, []
        files.append(file)
    with new_sorter() as sorter:
        find_duplicates(files, checker, sorter, findings)
    with new_sorter() as sorter:
        find_one_way_links(files, checker, sorter, findings)
    pages = [file for file in files if file.adds_pages]
    _note_identical_dates(pages, findings)
    chosen = list(_spread(files, checker, sample))
    for (url, name, line), fault in zip(chosen, inspect([url for url, _, _ in chosen]), strict=True):
        if fault:
            findings.add(fault[0], name, line, f"{url}: {fault[1]}")
    summaries = [CheckedFile(file.place.name, file.kind, file.entries, file.size) for file in files]
    url_count = sum(file.entries for file in pages)
    return Validation(target, summaries, findings.ranked(), url_count, len(chosen), statistics)


def _checked_files(store: SitemapStore, checker: FileChecker, findings: Findings) -> Iterator[FileCheck]:
    """Level by level, and no file twice."""
    level = store.entry_points(findings)
    urls_by_name = {place.name: place.url for place in level}

    def children_of(file: FileCheck) -> Iterator[Place]:
        index = file.place
        if index.parent:
            findings.add("index-nested", index.parent.name, index.line, f"{index.name} is an index")
        for url, line in file.children:
            name = store.name_of(url, index)
            if name in (index.name, *index.ancestors):
                findings.add("index-loop", index.name, line, url)
            elif name in urls_by_name:
                if urls_by_name[name] != url:
                    findings.add("child-missing", index.name, line, f"{url}: {name} is already {urls_by_name[name]}")
            elif len(urls_by_name) >= MOST_FILES or len(index.ancestors) + 1 >= MOST_LEVELS:
                detail = f"not followed past {MOST_FILES:,} files or {MOST_LEVELS} levels"
                findings.add("too-many-files", index.name, line, detail)
                return
            else:
                urls_by_name[name] = url
                yield Place(name, url, index.site, index, line)

    while level:
        below: list[Place] = []
        for file in checker.check_all(level):
            below += children_of(file) if file.is_index else ()
            yield file
        level = below


def _note_identical_dates(pages: list[FileCheck], findings: Findings) -> None:
    dates = {date for file in pages for date in file.some_dates}
    dated = sum(file.dated for file in pages)
    if len(dates) == 1 and dated >= _SUSPICIOUS_DATES:
        name = next(file.place.name for file in pages if file.dated)
        findings.add("lastmod-identical", name, 0, f"{dated:,} URLs of the set are dated {dates.pop()}")


def _spread(files: list[FileCheck], checker: FileChecker, count: int) -> Iterator[tuple[str, str, int]]:
    """URL, file and line, from the middle of each of `count` equal stretches of the set."""
    total = sum(file.usable for file in files if file.adds_pages)
    count = min(count, total)
    wanted = [(2 * step + 1) * total // (2 * count) for step in reversed(range(count))]
    end = 0
    for number, file in enumerate(files):
        if file.adds_pages:
            start, end = end, end + file.usable
            for listed in checker.listed(number) if wanted and wanted[-1] < end else ():
                while wanted and (offset := wanted[-1] - start) < len(listed.urls):
                    wanted.pop()
                    yield listed.urls[offset], file.place.name, listed.lines[offset]
                start += len(listed.urls)
