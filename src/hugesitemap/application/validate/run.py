"""Validate a set of sitemaps: each file by itself, then all against one another, then a sample of the pages."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice

from ...domain.validation.file_check import FileCheck
from ...domain.validation.findings import Findings
from ...domain.validation.outcome import CheckedFile, Validation
from ...domain.validation.places import Place
from ...domain.validation.statistics import SiteStatistics
from ...domain.validation.traversal import Traversal
from ..ports import LineSorter
from .across import find_duplicates, find_one_way_links
from .ports import FileChecker, PageInspector, Progress, SitemapFiles

_SUSPICIOUS_DATES = 10
"""Fewer pages may well have changed together."""
_PAGES_AT_ONCE = 100

Entry = tuple[str, str, int]
"""A spelled URL, and the file and line that list it."""


@dataclass
class SetCheck:
    files: SitemapFiles
    checker: FileChecker
    new_sorter: Callable[[], LineSorter]
    inspect: PageInspector
    findings: Findings
    progress: Progress
    findings_file: str = ""
    checked: list[FileCheck] = field(default_factory=list[FileCheck])
    statistics: SiteStatistics = field(default_factory=SiteStatistics)
    sampled: int = 0

    def check_files(self) -> None:
        with self.progress("Checking") as advance:
            for file in self._each_file():
                self.findings.merge(file.findings)
                if file.statistics and file.adds_pages:
                    self.statistics.merge(file.statistics)
                file.findings, file.statistics, file.children = Findings(), None, []
                self.checked.append(file)
                advance(file.entries)
            with closing(self.new_sorter()) as sorter:
                find_duplicates(self.checked, self.checker, sorter, self.findings)
            with closing(self.new_sorter()) as links, closing(self.new_sorter()) as suspects:
                find_one_way_links(self.checked, self.checker, links, suspects, self.findings)
        self._note_identical_dates()

    def entries(self, count: int | None = None) -> Iterator[Entry]:
        """All, or one from the middle of each of `count` equal stretches of the set."""
        total = sum(file.usable for file in self.checked if file.adds_pages)
        count = total if count is None else min(count, total)
        wanted = ((2 * step + 1) * total // (2 * count) for step in range(count))
        position, end = next(wanted, total), 0
        for number, file in enumerate(self.checked):
            if file.adds_pages:
                start, end = end, end + file.usable
                for listed in self.checker.listed(number) if position < end else ():
                    while (offset := position - start) < len(listed.urls):
                        yield listed.urls[offset], file.place.name, listed.lines[offset]
                        position = next(wanted, total)
                    start += len(listed.urls)

    def check_pages(self, entries: Iterator[Entry]) -> None:
        with self.progress("Fetching") as advance:
            while part := list(islice(entries, _PAGES_AT_ONCE)):
                for entry, fault in zip(part, self.inspect([url for url, _, _ in part]), strict=True):
                    self.note_page(entry, fault)
                advance(len(part))

    def note_page(self, entry: Entry, fault: tuple[str, str] | None) -> None:
        url, file, line = entry
        self.sampled += 1
        if fault:
            self.findings.add(fault[0], file, line, f"{url}: {fault[1]}", url)

    def outcome(self, target: str) -> Validation:
        files = [CheckedFile(file.place.name, file.kind, file.entries, file.size) for file in self.checked]
        url_count = sum(file.entries for file in self.checked if file.adds_pages)
        return Validation(
            target, files, self.findings.ranked(), url_count, self.sampled, self.statistics, self.findings_file
        )

    def _each_file(self) -> Iterator[FileCheck]:
        """Level by level."""
        traversal = Traversal(self.findings.add, self.files.name_of)
        level = traversal.start(self.files.entry_points(self.findings))
        while level:
            files, level = self.checker.check_all(level), list[Place]()
            for file in files:
                place = file.place
                if rule := self.files.rule_against(place):
                    self.findings.add("sitemap-blocked", place.name, 0, f"robots.txt, {rule}", place.url)
                if file.is_index and place.parent:
                    detail = f"{place.name} is an index"
                    self.findings.add("index-nested", place.parent.name, place.line, detail, place.url)
                if file.children:
                    urls, lines = zip(*file.children, strict=True)
                    level += traversal.children(place, urls, lines)
                yield file

    def _note_identical_dates(self) -> None:
        pages = [file for file in self.checked if file.adds_pages]
        dates = {date for file in pages for date in file.some_dates}
        dated = sum(file.dated for file in pages)
        if len(dates) == 1 and dated >= _SUSPICIOUS_DATES:
            name = next(file.place.name for file in pages if file.dated)
            self.findings.add("lastmod-identical", name, 0, f"{dated:,} URLs of the set are dated {dates.pop()}")
