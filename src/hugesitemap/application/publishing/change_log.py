"""Finding what changed, in flat memory.

Each rewritten file is compared with the one in whose range it lies. What is left over on either side is sorted on
disk, where a URL that only moved between files meets itself again and cancels out.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from ...domain.publishing.changes import ADDED, CHANGED, REMOVED, UNLISTED, WITHHELD, ChangeBatch
from ...domain.sitemap.batch import Batch
from ...domain.sitemap.squeezing import unsqueezed
from ...domain.tally import EXAMPLES
from ..ports import Workspace
from ..sources import Fate
from .differences import Comparison, Differences

NEW, OLD, DELTA = "n", "o", "d"
"""The first character of a file's label."""
_STALE = "stale"
"""Not a change, but a delta has it wrong: only an interrupted run or an edit leaves this."""
_LINES_AT_ONCE = 10_000
_KIND_OF = {Fate.GONE: REMOVED, Fate.UNLISTED: UNLISTED, Fate.WITHHELD: WITHHELD}
_SHOWN_AS = {ADDED: {ADDED}, CHANGED: {CHANGED}, REMOVED: {REMOVED, UNLISTED}}


class ChangeLog:
    def __init__(self, workspace: Workspace, fates: Callable[[list[str]], list[Fate]] | None) -> None:
        self._fates = fates
        self._differences = workspace.new_sorter()
        self._changes = workspace.new_sorter()
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        self.moves: set[tuple[str, str]] = set()
        """Labels of an old file, and of a new one that took URLs from it."""

    def add(self, comparison: Comparison, found: Differences) -> None:
        self._differences.add_run(unsqueezed(found.only_old).encode())
        self._differences.add_run(unsqueezed(found.only_new).encode())
        if changed := unsqueezed(found.changed).encode():
            self._changes.add_run(changed)
            self.counts[CHANGED] += changed.count(b"\n")
            self._keep_examples(CHANGED, (loc[0].decode() for loc in re.finditer(rb"(?m)^[^\t]+", changed)))
        if found.shares_urls:
            self.moves.add((comparison.old_label[1:], comparison.new_label[1:]))

    def count_as_added(self, batch: Batch) -> None:
        """For a first run whose changes nobody asks to see."""
        self.counts[ADDED] += len(batch)
        self._keep_examples(ADDED, batch.locs)

    def settle(self) -> None:
        """Call once, after the last differences."""
        lines = chain.from_iterable(self._differences.sorted_chunks())
        split = ((line[: line.index("\t")], *line.rpartition("\t")[::2]) for line in lines)
        judged = ((loc, *self._judge(list(group))) for loc, group in groupby(split, itemgetter(0)))
        while chunk := list(islice(judged, _LINES_AT_ONCE)):
            removed = [loc for loc, kind, _ in chunk if kind == REMOVED]
            fates = dict(zip(removed, self._fates(removed), strict=True)) if self._fates and removed else {}
            self._record(
                [(loc, _KIND_OF[fates[loc]] if loc in fates else kind, entry) for loc, kind, entry in chunk if kind]
            )
        self._differences.close()

    def _record(self, changes: list[tuple[str, str, str]]) -> None:
        self._changes.add([f"{entry}\t{kind}" for _, kind, entry in changes])
        counts = Counter(map(itemgetter(1), changes))
        self.counts.update(counts)
        for shown_as, kinds in _SHOWN_AS.items():
            if counts.keys() & kinds:
                self._keep_examples(shown_as, (loc for loc, kind, _ in changes if kind in kinds))

    def _keep_examples(self, kind: str, locs: Iterable[str]) -> None:
        examples = self.examples.setdefault(kind, [])
        examples += islice(locs, EXAMPLES - len(examples))

    def _judge(self, group: list[tuple[str, ...]]) -> tuple[str | None, str]:
        if len(group) == 1:
            _, entry, label = group[0]
            return {NEW: ADDED, OLD: REMOVED, DELTA: _STALE}[label[0]], entry
        old = {label[1:]: entry for _, entry, label in group if label[0] == OLD}
        new = next((each for each in group if each[2][0] == NEW), None)
        if new is None:
            return REMOVED if old else _STALE, next(iter(old.values()), group[0][1])
        _, entry, label = new
        self.moves.update((giver, label[1:]) for giver in old)
        if entry not in old.values():
            return CHANGED if old else ADDED, entry
        return _STALE if any(each[2][0] == DELTA and each[1] != entry for each in group) else None, entry

    def batches(self, *kinds: str) -> Iterator[ChangeBatch]:
        wanted = kinds or (ADDED, CHANGED, REMOVED, UNLISTED, WITHHELD)
        for lines in self._changes.sorted_chunks():
            if chosen := [line.rpartition("\t") for line in lines if line.endswith(wanted)]:
                yield ChangeBatch([kind for _, _, kind in chosen], Batch.from_lines([entry for entry, _, _ in chosen]))

    def locs(self, *kinds: str) -> Iterator[list[str]]:
        """Sorted. No list is empty."""
        for lines in self._changes.sorted_chunks():
            if locs := [line[: line.index("\t")] for line in lines if line.endswith(kinds)]:
                yield locs

    def superseded_locs(self) -> Iterator[list[str]]:
        """Sorted: the URLs whose entry in any earlier delta is out of date."""
        return ([line[: line.index("\t")] for line in lines] for lines in self._changes.sorted_chunks())
