"""Cutting one section's sorted entries into files.

A shard owns the URLs from its first up to the next shard's first, like a page of a B-tree. A first run fills
shards. Later, one that overflows splits into roomy parts, and one that has shrunk joins a neighbour if both fit.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from ..sitemap.batch import PIECE_ENTRIES, Batch, PackedBatch
from ..sitemap.digests import DIGEST_PREFIX
from ..sitemap.extensions import packed_xml_bytes
from ..sitemap.limits import MAX_BYTES
from .published import Child

_ENTRY_BYTES_PER_FILE = MAX_BYTES - 2_048
"""Leaves room for the declaration, the mark and the root element."""
_ROOMY = 0.8
_URL_MARKUP = len("<url><loc></loc></url>\n")
_FIELD_MARKUP = ("<lastmod></lastmod>", "<changefreq></changefreq>", "<priority></priority>", f"<!--{DIGEST_PREFIX}-->")


class Range(NamedTuple):
    start: str
    owner: Child


@dataclass(frozen=True)
class Shard:
    entries: PackedBatch
    xml_bytes: int
    owner: Child | None = None
    """The published shard whose name it keeps."""
    origin: Child | None = None
    """The published shard in whose range it starts."""


def ranges_of(children: Iterable[Child], max_urls: int) -> list[Range]:
    """The boundaries of one section's published shards, or none if they were cut to another size."""
    ranges: list[Range] = []
    after_previous = ""
    for child in children:
        file = child.file
        if file.condition == "intact" and file.mark.max_urls != max_urls:
            return []
        start = file.first if file.condition == "intact" else after_previous
        if not ranges or start > ranges[-1].start:
            ranges.append(Range(start if ranges else "", child))
        after_previous = file.last and file.last + "\0"
    return ranges


def may_join(ranges: Sequence[Range], most_lost: Mapping[str, int]) -> set[str]:
    """The names of the files that could join a neighbour, if each loses at most so many URLs."""
    files = [each.owner.file for each in ranges]
    names: set[str] = set()
    for at in (at for at, file in enumerate(files) if most_lost.get(file.name)):
        for neighbours in (reversed(files[:at]), files[at + 1 :]):
            total = files[at].mark.count - most_lost[files[at].name]
            for file in neighbours:
                total += file.mark.count - most_lost.get(file.name, 0)
                if total > file.mark.max_urls:
                    break
                names.add(file.name)
    return names


def xml_bytes(batch: Batch) -> int:
    size = _URL_MARKUP * len(batch) + len(locs := "".join(batch.locs)) + len("amp;") * locs.count("&")
    for column, markup in zip((*batch.columns[1:4], batch.digests), _FIELD_MARKUP, strict=True):
        if text := "".join(column):
            size += len(text) + len(markup) * (len(column) if all(column) else len(column) - column.count(""))
    return size + sum(map(packed_xml_bytes, filter(None, batch.extensions)))


class ShardCutter:
    def __init__(self, max_urls: int, ranges: Iterable[Range] = ()) -> None:
        self._max_urls = max_urls
        self._ranges = deque(ranges)
        self.is_first_cut = not self._ranges
        self._origin = self._owner = self._ranges.popleft().owner if self._ranges else None
        self._gathered: deque[Shard] = deque()
        self._count = self._bytes = 0
        self._has_split = False
        self._held: Shard | None = None
        """A whole range's shard waits for the next, which it may join."""
        self._wants_join = False

    def add(self, batch: Batch) -> Iterator[Shard]:
        start = 0
        while self._ranges and batch.locs[-1] >= self._ranges[0].start:
            stop = bisect_left(batch.locs, self._ranges[0].start, start)
            yield from self._gather(batch[start:stop])
            yield from self._next_range()
            start = stop
        yield from self._gather(batch[start:] if start else batch)

    def pass_over(self, owner: Child) -> Iterator[Shard]:
        """Its range stays as it is published. Yields the shards before it."""
        while self._origin is not owner:
            yield from self._next_range()
        yield from self._release()

    def finish(self) -> Iterator[Shard]:
        yield from self._close_range()
        yield from self._release()

    def _next_range(self) -> Iterator[Shard]:
        yield from self._close_range()
        self._origin = self._owner = self._ranges.popleft().owner

    def _fill(self) -> float:
        return max(self._count / self._max_urls, self._bytes / _ENTRY_BYTES_PER_FILE)

    def _gather(self, batch: Batch) -> Iterator[Shard]:
        for chunk in _chunks(batch, min(self._max_urls, PIECE_ENTRIES)):
            self._gathered.append(chunk)
            self._count, self._bytes = self._count + chunk.entries.count, self._bytes + chunk.xml_bytes
        while self._fill() > (1 if self.is_first_cut else 2 * _ROOMY):
            yield from self._split_off(1 if self.is_first_cut else _ROOMY)

    def _close_range(self) -> Iterator[Shard]:
        while self._fill() > 1:
            yield from self._split_off(self._fill() / 2)
        if not self._count:
            self._wants_join = True
        elif self._has_split:
            yield from self._split_off(1)
        else:
            shard, held = self._take(1), self._held
            shrank = shard.owner is not None and shard.entries.count < shard.owner.file.mark.count
            if held and (shrank or self._wants_join) and self._both_fit(held, shard):
                self._held, self._wants_join = _joined([held, shard], held.owner, held.origin), True
            else:
                yield from self._release()
                self._held, self._wants_join = shard, shrank
        self._has_split = False

    def _both_fit(self, first: Shard, second: Shard) -> bool:
        count = first.entries.count + second.entries.count
        return count <= self._max_urls and first.xml_bytes + second.xml_bytes <= _ENTRY_BYTES_PER_FILE

    def _split_off(self, share: float) -> Iterator[Shard]:
        # The parts of a split join nothing in this run, so an insertion never rewrites a neighbour.
        self._has_split = True
        yield from self._release()
        yield self._take(share)

    def _release(self) -> Iterator[Shard]:
        held, self._held = self._held, None
        return iter([held] if held else [])

    def _take(self, share: float) -> Shard:
        room, byte_room = max(1, int(self._max_urls * share + 0.51)), int(_ENTRY_BYTES_PER_FILE * share)
        taken: list[Shard] = []
        while self._gathered and room:
            chunk = self._gathered.popleft()
            if chunk.entries.count > room or chunk.xml_bytes > byte_room:
                batch = chunk.entries.unpacked()
                cut = max(_how_many_fit(batch[:room], byte_room), not taken)
                taken += _chunks(batch[:cut], len(batch))
                self._gathered.extendleft(_chunks(batch[cut:], len(batch)))
                break
            taken.append(chunk)
            room, byte_room = room - chunk.entries.count, byte_room - chunk.xml_bytes
        shard, self._owner = _joined(taken, self._owner, self._origin), None
        self._count, self._bytes = self._count - shard.entries.count, self._bytes - shard.xml_bytes
        return shard


def _chunks(batch: Batch, size: int) -> list[Shard]:
    """A cut unpacks the chunk that it falls in, so they are small."""
    parts = (batch[start : start + size] for start in range(0, len(batch), size))
    return [Shard(part.packed(), xml_bytes(part)) for part in parts]


def _joined(parts: list[Shard], owner: Child | None, origin: Child | None) -> Shard:
    entries = PackedBatch.joined([part.entries for part in parts])
    return Shard(entries, sum(part.xml_bytes for part in parts), owner, origin)


def _how_many_fit(batch: Batch, byte_room: int) -> int:
    if xml_bytes(batch) <= byte_room:
        return len(batch)
    return bisect_right(list(accumulate(xml_bytes(batch[at : at + 1]) for at in range(len(batch)))), byte_room)
