"""The checks that compare entries across a whole set, each by one sort on disk."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from itertools import chain, compress, groupby

from ...domain.validation.file_check import FileCheck
from ...domain.validation.findings import Findings
from ..ports import LineSorter
from .ports import FileChecker


def find_duplicates(files: list[FileCheck], checker: FileChecker, sorter: LineSorter, findings: Findings) -> None:
    groups: dict[str, list[int]] = {}
    for number, file in enumerate(files):
        if file.usable:
            # A URL may stand once among the pages, once in the files of each extension, and once in each delta or feed.
            groups.setdefault(file.subject[:1] if file.kind in ("urls", "news") else str(number), []).append(number)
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
            url = keys[index].partition(" ")[0]
            findings.add("loc-duplicate", *place(chunk[index]), f"{url} is also at {name}:{line}", url)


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


def find_one_way_links(
    files: list[FileCheck], checker: FileChecker, links: LineSorter, suspects: LineSorter, findings: Findings
) -> None:
    """A page with no entry here may well link back, in a sitemap that we did not read. So it is not judged."""
    numbers = [number for number, file in enumerate(files) if file.adds_pages and file.usable and file.kind != "delta"]
    for number in numbers:
        for listed in checker.listed(number) if files[number].has_links else ():
            links.add(
                [
                    f"{page} {other}\t> {number} {line}" if page < other else f"{other} {page}\t< {number} {line}"
                    for page, other, line in listed.links
                ]
            )
    any_suspect = False
    for record in _unanswered(links):
        suspects.add([record])
        any_suspect = True
    for number in numbers if any_suspect else ():
        for listed in checker.listed(number):
            suspects.add(listed.urls)
    last_entry = ""
    for record in chain.from_iterable(suspects.sorted_chunks()):
        other, *link = record.split(" ")
        if not link:
            last_entry = other
        elif other == last_entry:
            page, number, line = link
            detail = f"{other} does not link back to {page}"
            findings.add("hreflang-no-return", files[int(number)].place.name, int(line), detail, page)


def _unanswered(links: LineSorter) -> Iterator[str]:
    """The alternate, page, file and line of each link with no return, which would have sorted next to it."""
    records = (record.split("\t") for record in chain.from_iterable(links.sorted_chunks()))
    for pair, both in groupby(records, operator.itemgetter(0)):
        sides = {origin[0]: origin[2:] for _, origin in both}
        if len(sides) == 1:
            side, place = sides.popitem()
            low, high = pair.split()
            yield f"{high} {low} {place}" if side == ">" else f"{low} {high} {place}"
