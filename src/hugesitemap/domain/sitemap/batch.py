"""Entries in bulk: columns of finished text, so that the hot path makes no object per URL."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeVar

from .squeezing import squeezed, unsqueezed

T = TypeVar("T")

DEFAULTED = "~"
"""Prefix of a priority that is only the site's default, and so yields to a section's."""
LOCS, LASTMODS, EXTENSIONS, DIGESTS = 0, 1, 4, 5
"""Places among a batch's columns."""

BEYOND_ANY_URL = "\x7f"

PIECE_ENTRIES = 2_048
_LONG_VALUE = 160


def priority_text(priority: float) -> str:
    return f"{abs(priority):.4f}"


def default_priority_text(priority: float | None) -> str:
    return "" if priority is None else DEFAULTED + priority_text(priority)


class Batch:
    """Columns of equal length. Every value is ASCII with no tab or newline, and "" means absent.

    `locs` are spelled by `urls`, `lastmods` are W3C dates or times with a zone, and `extensions`
    are packed by `extensions.pack`. `digests` are of each page's content, in letters and digits. They are published
    as comments, so that the next run can tell whether a date must move, and are no part of an entry's values.
    """

    __slots__ = ("changefreqs", "digests", "extensions", "lastmods", "locs", "priorities")

    def __init__(
        self,
        locs: list[str] | None = None,
        lastmods: list[str] | None = None,
        changefreqs: list[str] | None = None,
        priorities: list[str] | None = None,
        extensions: list[str] | None = None,
        digests: list[str] | None = None,
    ) -> None:
        self.locs = locs or []
        self.lastmods = lastmods or [""] * len(self.locs)
        self.changefreqs = changefreqs or [""] * len(self.locs)
        self.priorities = priorities or [""] * len(self.locs)
        self.extensions = extensions or [""] * len(self.locs)
        self.digests = digests or [""] * len(self.locs)

    @property
    def columns(self) -> tuple[list[str], list[str], list[str], list[str], list[str]]:
        """The entries' values, which leaves out `digests`."""
        return self.locs, self.lastmods, self.changefreqs, self.priorities, self.extensions

    @property
    def all_columns(self) -> tuple[list[str], ...]:
        return *self.columns, self.digests

    def __len__(self) -> int:
        return len(self.locs)

    def __getitem__(self, part: slice) -> Batch:
        return Batch(*(column[part] for column in self.all_columns))

    def extend(self, other: Batch) -> None:
        for column, more in zip(self.all_columns, other.all_columns, strict=True):
            column.extend(more)

    def where(self, keep: Sequence[object]) -> Batch:
        return Batch(*(list(compress(column, keep)) for column in self.all_columns))

    def grouped(self, keys: list[T]) -> Iterator[tuple[T, Batch]]:
        """The entries that share each key, in their order."""
        for key, places in positions_by_value(keys).items():
            if places[-1] - places[0] < len(places):
                yield key, self[places[0] : places[-1] + 1]
            else:
                yield key, Batch(*(list(map(column.__getitem__, places)) for column in self.all_columns))

    def split_before(self, loc: str) -> tuple[Batch, Batch]:
        cut = bisect_left(self.locs, loc)
        return self[:cut], self[cut:]

    def between(self, after: str, last: str) -> Batch:
        return self[bisect_right(self.locs, after) : bisect_right(self.locs, last)]

    def lines(self) -> list[str]:
        """Each entry's values as one text. A tab sorts before any URL character, so lines sort as their URLs do."""
        return list(map("\t".join, zip(*self.columns, strict=True)))

    def lines_with_digests(self) -> list[str]:
        return list(map("\t".join, zip(*self.all_columns, strict=True))) if any(self.digests) else self.lines()

    @staticmethod
    def from_lines(lines: Sequence[str]) -> Batch:
        """They may be with digests, without, or both."""
        if not lines:
            return Batch()
        # Many lists hold only URLs, and splitting off their empty values would take twice as long.
        if lines[0].endswith("\t" * EXTENSIONS) and "\t" not in "".join(bare := list(map(str.rstrip, lines))):
            return Batch(bare)
        fields = "\t".join(lines).split("\t")
        width, uneven = divmod(len(fields), len(lines))
        if uneven:
            return Batch.from_lines([line if line.count("\t") == DIGESTS else line + "\t" for line in lines])
        locs, lastmods, *others = (fields[column::width] for column in range(width))
        return Batch(locs, lastmods, *map(_shared, others))

    def packed(self) -> PackedBatch:
        starts = range(0, len(self), PIECE_ENTRIES)
        parts = [self[start : start + PIECE_ENTRIES] for start in starts] if len(starts) > 1 else [self] * len(starts)
        return PackedBatch(len(self), tuple((len(part), *map(_packed, part.all_columns)) for part in parts))

    def __reduce__(self) -> tuple[Callable[..., Batch], tuple[object, ...]]:
        # Pickling a few long texts is several times faster than pickling every value.
        return PackedBatch.unpacked, (self.packed(),)


@dataclass(frozen=True)
class PackedBatch:
    """Entries at rest, in a third of the memory or less, and in pieces that can be unpacked one by one."""

    count: int = 0
    pieces: tuple[tuple[Any, ...], ...] = ()
    """Each is its count, then its columns as `_packed` gives them."""

    def batches(self) -> Iterator[Batch]:
        return map(_unpacked, self.pieces)

    @property
    def last(self) -> str:
        return _last_loc(self.pieces[-1]) if self.pieces else ""

    def between(self, after: str, last: str) -> Iterator[Batch]:
        """Of sorted entries. Unpacks only the pieces that hold them."""
        start = bisect_right(self.pieces, after, key=_last_loc)
        stop = bisect_left(self.pieces, last, key=_last_loc) + 1
        return (_unpacked(piece).between(after, last) for piece in self.pieces[start:stop])

    def unpacked(self) -> Batch:
        whole = Batch()
        for batch in self.batches():
            whole.extend(batch)
        return whole

    def texts(self, column: int) -> Iterator[str]:
        """For each piece, the column's values joined by newlines, or its one value."""
        return (_text(piece[1 + column]) for piece in self.pieces)

    def column_lines(self, column: int) -> Iterator[str]:
        """For each piece, every value of the column followed by a newline."""
        for piece, text in zip(self.pieces, self.texts(column), strict=True):
            yield f"{text}\n" * (1 if "\n" in text else piece[0])

    @staticmethod
    def joined(parts: Sequence[PackedBatch]) -> PackedBatch:
        return PackedBatch(sum(part.count for part in parts), tuple(each for part in parts for each in part.pieces))


def positions_by_value(values: list[T]) -> dict[T, Sequence[int]]:
    if is_constant(values):
        return dict.fromkeys(values[:1], range(len(values)))
    positions: dict[T, list[int]] = {value: [] for value in dict.fromkeys(values)}
    for at, value in enumerate(values):
        positions[value].append(at)
    return dict(positions)


def is_constant(column: list[T]) -> bool:
    return not column or (column[0] == column[-1] and column.count(column[0]) == len(column))


def _shared(column: list[str]) -> list[str]:
    return column[:1] * len(column) if is_constant(column) else column


def _packed(column: list[str]) -> str | bytes:
    if is_constant(column):
        return column[0]
    text = "\n".join(column)
    # Long values would make a shard weigh 50 MB, and they repeat themselves.
    return squeezed(text) if len(text) > _LONG_VALUE * len(column) else text


def _unpacked(piece: tuple[Any, ...]) -> Batch:
    count, *columns = piece
    return Batch(*(_values(column, count) for column in columns))


def _last_loc(piece: tuple[Any, ...]) -> str:
    locs = _text(piece[1 + LOCS])
    return locs[locs.rfind("\n") + 1 :]


def _text(column: str | bytes) -> str:
    return column if isinstance(column, str) else unsqueezed(column)


def _values(column: str | bytes, count: int) -> list[str]:
    text = _text(column)
    return text.split("\n") if "\n" in text else [text] * count
