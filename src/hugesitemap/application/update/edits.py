"""What an update does to each URL, however many rows speak of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from ...domain.publishing.screening import within_length_limits
from ...domain.sitemap.batch import Batch
from ..ordering import merge, overlay

if TYPE_CHECKING:
    from ..ports import Workspace
    from ..sources import RowChanges, SourceFacts

_NAMED, _PUBLISHED, _DELETED, _SAVED = "0123"
"""Of the lines about one URL, the last in this order decides. As in a full run, any source that lists it keeps it."""
_URLS_AT_ONCE = 5_000


class Given(NamedTuple):
    facts: SourceFacts
    changes: RowChanges


class Edited(NamedTuple):
    entries: Batch
    sections: list[str]
    """The one that each entry's source chose, or ""."""
    superseded: list[str]
    """The URLs, saved or deleted, whose published entries no longer count."""


class Edits:
    def __init__(self, workspace: Workspace, given: Sequence[Given], watch: Callable[[Batch], object] | None) -> None:
        self._workspace = workspace
        self._sorter = workspace.new_sorter()
        for section in dict.fromkeys(each.facts.section for each in given):
            for batch in merge(
                [each.changes.saved for each in given if each.facts.section == section], workspace.tally
            ):
                if watch:
                    watch(batch)
                self._add(within_length_limits(batch, workspace.tally), _SAVED, section)
        for locs in chain.from_iterable(each.changes.deleted for each in given):
            self._add(Batch(locs), _DELETED, "")
        for locs in chain.from_iterable(each.changes.named for each in given):
            self._add(within_length_limits(Batch(locs), workspace.tally), _NAMED, "")

    def add_published(self, batch: Batch, section: str) -> None:
        self._add(batch, _PUBLISHED, section)

    def __iter__(self) -> Iterator[Edited]:
        """In order of URL."""
        explicit = self._explicit_entries()
        explicit_locs = set(explicit.locs)
        lines = (line.split("\t", 3) for line in chain.from_iterable(self._sorter.sorted_chunks()))
        decisions = (list(group)[-1] for _, group in groupby(lines, itemgetter(0)))
        while some := list(islice(decisions, _URLS_AT_ONCE)):
            staying = [each for each in some if each[1] != _DELETED or each[0] in explicit_locs]
            entries = Batch.from_lines([line for *_, line in staying])
            superseded = [loc for loc, rank, *_ in some if rank in (_DELETED, _SAVED)]
            if concerned := explicit_locs.intersection(superseded):
                [entries] = overlay(explicit.where([loc in concerned for loc in explicit.locs]), [entries])
            yield Edited(entries, [section for _, _, section, _ in staying], superseded)

    def _add(self, batch: Batch, rank: str, section: str) -> None:
        pairs = zip(batch.locs, batch.lines_with_digests(), strict=True)
        self._sorter.add([f"{loc}\t{rank}\t{section}\t{line}" for loc, line in pairs])

    def _explicit_entries(self) -> Batch:
        if not self._workspace.request.explicit_entries:
            return Batch()
        from ..rows import explicit_batch

        return explicit_batch(self._workspace.request.explicit_entries, self._workspace)
