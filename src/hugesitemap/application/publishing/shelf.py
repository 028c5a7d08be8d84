"""Keeping the entries of many sections on disk until each has its turn."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from ...domain.sitemap.batch import Batch
from ..ports import LineSorter

_ENTRIES_PER_LINE = 512


class Shelf:
    """A line holds a section, a running number, and hundreds of entries, so the sort has next to nothing to do."""

    def __init__(self, sorter: LineSorter) -> None:
        self._sorter = sorter
        self._count = 0

    def put(self, section: str, batch: Batch) -> None:
        for start in range(0, len(batch), _ENTRIES_PER_LINE):
            self._count += 1
            columns = batch[start : start + _ENTRIES_PER_LINE].all_columns
            self._sorter.add(["\t".join(chain([section, f"{self._count:012}"], *columns))])

    def by_section(self) -> Iterator[tuple[str, Batch]]:
        width = len(Batch().all_columns)
        for line in chain.from_iterable(self._sorter.sorted_chunks()):
            section, _, *fields = line.split("\t")
            size = len(fields) // width
            yield section, Batch(*(fields[start : start + size] for start in range(0, len(fields), size)))
        self._sorter.close()
