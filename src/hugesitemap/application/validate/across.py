"""The checks that compare entries across a whole set, each by one sort on disk."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from itertools import chain, compress, groupby

from ...domain.urls import host_of
from ...domain.validation.file_check import FileCheck
from ...domain.validation.findings import Findings
from ..ports import LineSorter
from .ports import FileChecker


def find_duplicates(files: list[FileCheck], checker: FileChecker, sorter: LineSorter, findings: Findings) -> None:
    groups: dict[str, list[int]] = {}
    for number, file in enumerate(files):
        if file.usable:
            # A URL may stand once among the pages, once among the news, and once in each delta.
            groups.setdefault({"urls": "", "news": "n"}.get(file.kind, str(number)), []).append(number)
    for group, numbers in groups.items():
        for number in _may_repeat(numbers, files):
            middle = f" {group}\t{number:06}"
            for listed in checker.listed(number):
                sorter.add([f"{url}{middle}{line:10}" for url, line in zip(listed.urls, listed.lines, strict=True)])

    def place(record: str) -> tuple[str, int]:
        return files[int(record[-16:-10])].place.name, int(record[-10:])

    last = ""
    for chunk in sorter.sorted_chunks():
        records, last = [last, *chunk], chunk[-1]
        keys = [record[:-16] for record in records]
        for index in compress(range(len(chunk)), map(operator.eq, keys, keys[1:])):
            name, line = place(records[index])
            detail = f"{keys[index].partition(' ')[0]} is also at {name}:{line}"
            findings.add("loc-duplicate", *place(chunk[index]), detail)


def _may_repeat(numbers: list[int], files: list[FileCheck]) -> Iterator[int]:
    """All files but those that are in order and alone in their range of URLs, which need no sort."""
    numbers = sorted(numbers, key=lambda number: files[number].lowest)
    reached = ""
    for number, following in zip(numbers, [*numbers[1:], None], strict=True):
        file = files[number]
        overlaps = file.lowest <= reached or (following is not None and files[following].lowest <= file.highest)
        if overlaps or not file.ascending:
            yield number
        reached = max(reached, file.highest)


def find_one_way_links(files: list[FileCheck], checker: FileChecker, sorter: LineSorter, findings: Findings) -> None:
    """A link and its return sort next to each other. A host with no entry here has its own sitemap, out of sight."""
    hosts = {host for file in files if file.adds_pages for host in file.hosts}
    for number, file in enumerate(files):
        # A delta holds only the pages that changed, so one side of a pair is often absent.
        for listed in checker.listed(number) if file.has_links and file.adds_pages and file.kind != "delta" else ():
            sorter.add(
                [
                    f"{page} {other}\t> {number} {line}" if page < other else f"{other} {page}\t< {number} {line}"
                    for page, other, line in listed.links
                    if host_of(other) in hosts
                ]
            )
    records = (record.split("\t") for record in chain.from_iterable(sorter.sorted_chunks()))
    for pair, links in groupby(records, operator.itemgetter(0)):
        sides = {origin[0]: origin for _, origin in links}
        if len(sides) == 1:
            side, number, line = sides.popitem()[1].split()
            page, other = pair.split()[:: 1 if side == ">" else -1]
            detail = f"{other} does not link back to {page}"
            findings.add("hreflang-no-return", files[int(number)].place.name, int(line), detail)
