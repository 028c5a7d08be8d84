"""Keeping the entries of many sections on disk until each has its turn."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

from ...domain.sections import MAIN, Router, matching_sections
from ...domain.sitemap.batch import Batch
from ..ports import Workspace
from ..tasks import TaskWindow

_ENTRIES_PER_LINE = 512
_ENTRIES_PER_TASK = 6_000
_MOST_BATCHES_PER_TASK = 6
"""Long entries come in small batches."""


class Shelf:
    """A line holds a section, a running number, and hundreds of entries, so the sort has next to nothing to do."""

    def __init__(self, workspace: Workspace, router: Router) -> None:
        self._sorter = workspace.new_sorter()
        self._router = router
        self._matching = TaskWindow(workspace.workers)
        self._waiting = Batch()
        self._asked: list[str] = []
        self._batches = self._count = 0

    def put(self, batch: Batch, asked: list[str] | None) -> None:
        self._waiting.extend(batch)
        self._asked += asked or [""] * len(batch)
        self._batches += 1
        if len(self._waiting) >= _ENTRIES_PER_TASK or self._batches == _MOST_BATCHES_PER_TASK:
            self._route_waiting()

    def by_section(self) -> Iterator[tuple[str, Batch]]:
        self._route_waiting()
        self._matching.finish()
        width = len(Batch().all_columns)
        for line in chain.from_iterable(self._sorter.sorted_chunks()):
            section, _, *fields = line.split("\t")
            size = len(fields) // width
            yield section, Batch(*(fields[start : start + size] for start in range(0, len(fields), size)))
        self._sorter.close()

    def _route_waiting(self) -> None:
        """The workers do the matching: they have no shard to write until the shelf is full."""
        batch, asked = self._waiting, self._asked
        self._waiting, self._asked, self._batches = Batch(), [], 0
        store = partial(self._store, batch, asked if any(asked) else None)
        if expressions := self._router.expressions:
            self._matching.run(matching_sections, expressions, Batch(batch.locs), urls=len(batch), then=store)
        else:
            store([MAIN] * len(batch))

    def _store(self, batch: Batch, asked: list[str] | None, matching: list[str]) -> None:
        for section, share in self._router.shares(batch, asked, matching):
            for start in range(0, len(share), _ENTRIES_PER_LINE):
                self._count += 1
                columns = share[start : start + _ENTRIES_PER_LINE].all_columns
                self._sorter.add(["\t".join(chain([section, f"{self._count:012}"], *columns))])
