"""Making entries flow sorted by URL, once each."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import compress, count, groupby, islice
from operator import eq

from ..domain.sitemap.batch import Batch
from ..domain.sitemap.dates import seconds_of
from ..domain.sitemap.pooling import pooled
from ..domain.tally import Tally
from .ports import LineSorter, Workspace


class LineCursor:
    """One pass over a sorter, in step with something else that is sorted."""

    def __init__(self, sorter: LineSorter) -> None:
        self._sorter = sorter
        self._chunks: Iterator[list[str]] | None = None
        self._lines: list[str] = []

    def before(self, bound: str) -> Iterator[list[str]]:
        """The lines not yet taken that sort before `bound`. No list is empty."""
        self._chunks = self._chunks or self._sorter.sorted_chunks()
        while lines := self._lines or next(self._chunks, None):
            cut = bisect_left(lines, bound)
            self._lines = lines[cut:] if cut else lines
            if cut:
                yield lines[:cut]
            if self._lines:
                return


def in_order(batches: Iterable[Batch], workspace: Workspace) -> Generator[Batch]:
    """Sort entries that come in any order, on disk."""
    with closing(workspace.new_sorter()) as sorter:
        for batch in batches:
            sorter.add(batch.lines_with_digests())
        yield from sorted_batches(sorter, workspace.tally)


def sorted_batches(sorter: LineSorter, tally: Tally) -> Iterator[Batch]:
    """Read back a sorter that was fed `Batch.lines()`."""
    last = Batch()
    for lines in sorter.sorted_chunks():
        # The last entry waits, because its duplicates may open the next chunk.
        batch = _without_duplicates(Batch.from_lines(last.lines_with_digests() + lines), tally)
        last = Batch(*([column.pop()] for column in batch.all_columns))
        if batch:
            yield batch
    if last:
        yield last


def merge(streams: Sequence[Iterator[Batch]], tally: Tally) -> Iterator[Batch]:
    heads: list[tuple[Batch, Iterator[Batch]]] = [
        (head, stream) for stream in streams if (head := _next_filled(stream))
    ]
    while len(heads) > 1:
        beyond = min(head.locs[-1] for head, _ in heads) + "\0"
        cuts = [(*head.split_before(beyond), stream) for head, stream in heads]
        due = [part for part, _, _ in cuts if part]
        if len(due) > 1:
            lines = sorted(line for part in due for line in part.lines_with_digests())
            due = [_without_duplicates(Batch.from_lines(lines), tally)]
        yield due[0]
        heads = [(head, stream) for _, rest, stream in cuts if (head := rest or _next_filled(stream))]
    for head, stream in heads:
        yield head
        yield from filter(None, stream)


def overlay(explicit: Batch, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Add sorted explicit entries. Where a source has the same URL, it fills only what they leave blank."""
    for batch in batches:
        if not explicit or explicit.locs[0] > batch.locs[-1]:
            yield batch
            continue
        due, explicit = explicit.split_before(batch.locs[-1] + "\0")
        rows = dict(zip(batch.locs, zip(*batch.all_columns, strict=True), strict=True))
        for row in zip(*due.all_columns, strict=True):
            rows[row[0]] = tuple(own or found for own, found in zip(row, rows.get(row[0], row), strict=True))
        yield Batch.from_lines(sorted(map("\t".join, rows.values())))
    if explicit:
        yield explicit


def _next_filled(stream: Iterator[Batch]) -> Batch:
    return next(filter(None, stream), Batch())


def _without_duplicates(batch: Batch, tally: Tally) -> Batch:
    """Of equal URLs the newest stays, with the images, videos and alternates of all.

    Ties go by the sorted text, so the order of rows cannot matter.
    """
    locs = batch.locs
    repeats = list(compress(count(1), map(eq, locs, islice(locs, 1, None))))
    groups = [(loc, list(places)) for loc, places in groupby(repeats, locs.__getitem__)]
    for loc, places in groups:
        tally.skip_all("duplicate", [loc], len(places))
    for loc, places in reversed(groups):
        rivals = slice(places[0] - 1, places[-1] + 1)
        newest = max(reversed(range(rivals.start, rivals.stop)), key=lambda at: seconds_of(batch.lastmods[at]))
        batch.extensions[newest], surplus = pooled(batch.extensions[rivals])
        batch.digests[newest] = max(batch.digests[rivals])
        tally.drop_all("too_many_images", [loc], surplus)
        for column in batch.all_columns:
            column[rivals] = [column[newest]]
    return batch
