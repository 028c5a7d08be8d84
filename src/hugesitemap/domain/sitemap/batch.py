"""Entries in bulk: columns of finished text, so that the hot path makes no object per URL."""

from __future__ import annotations

import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

DEFAULTED = "~"
"""Prefix of a priority that is only the site's default, and so yields to a section's."""
LASTMODS, EXTENSIONS = 1, 4
"""Places among `Batch.columns`."""

PIECE_ENTRIES = 2_048
_LONG_VALUE = 160


def priority_text(priority: float) -> str:
    return f"{abs(priority):.4f}"


def default_priority_text(priority: float | None) -> str:
    return "" if priority is None else DEFAULTED + priority_text(priority)


class Batch:
    """Five columns of equal length. Every value is ASCII with no tab or newline, and "" means absent.

    `locs` are spelled by `urls`, `lastmods` are W3C dates or times with a zone, and `extensions`
    are packed by `extensions.pack`.
    """

    __slots__ = ("changefreqs", "extensions", "lastmods", "locs", "priorities")

    def __init__(
        self,
        locs: list[str] | None = None,
        lastmods: list[str] | None = None,
        changefreqs: list[str] | None = None,
        priorities: list[str] | None = None,
        extensions: list[str] | None = None,
    ) -> None:
        self.locs = locs or []
        self.lastmods = lastmods or [""] * len(self.locs)
        self.changefreqs = changefreqs or [""] * len(self.locs)
        self.priorities = priorities or [""] * len(self.locs)
        self.extensions = extensions or [""] * len(self.locs)

    @property
    def columns(self) -> tuple[list[str], list[str], list[str], list[str], list[str]]:
        return self.locs, self.lastmods, self.changefreqs, self.priorities, self.extensions

    def __len__(self) -> int:
        return len(self.locs)

    def __getitem__(self, part: slice) -> Batch:
        return Batch(*(column[part] for column in self.columns))

    def extend(self, other: Batch) -> None:
        for column, more in zip(self.columns, other.columns, strict=True):
            column.extend(more)

    def where(self, keep: Sequence[object]) -> Batch:
        return Batch(*(list(compress(column, keep)) for column in self.columns))

    def split_before(self, loc: str) -> tuple[Batch, Batch]:
        cut = bisect_left(self.locs, loc)
        return self[:cut], self[cut:]

    def lines(self) -> list[str]:
        """One text per entry. A tab sorts before any URL character, so lines sort as their URLs do."""
        return list(map("\t".join, zip(*self.columns, strict=True)))

    @staticmethod
    def from_lines(lines: Iterable[str]) -> Batch:
        text = "\t".join(lines)
        if not text:
            return Batch()
        fields = text.split("\t")
        return Batch(fields[0::5], fields[1::5], _shared(fields[2::5]), _shared(fields[3::5]), fields[4::5])

    def packed(self) -> PackedBatch:
        starts = range(0, len(self), PIECE_ENTRIES)
        parts = [self[start : start + PIECE_ENTRIES] for start in starts] if len(starts) > 1 else [self] * len(starts)
        return PackedBatch(len(self), tuple((len(part), *map(_packed, part.columns)) for part in parts))

    def __reduce__(self) -> tuple[Callable[..., Batch], tuple[object, ...]]:
        # Pickling a few long texts is several times faster than pickling every value.
        return PackedBatch.unpacked, (self.packed(),)


@dataclass(frozen=True)
class PackedBatch:
    """Entries at rest, in a third of the memory or less, and in pieces that can be unpacked one by one."""

    count: int = 0
    pieces: tuple[tuple[Any, ...], ...] = ()
    """Each is its count, then its five columns as `_packed` gives them."""

    def batches(self) -> Iterator[Batch]:
        return (Batch(*(_values(column, count) for column in columns)) for count, *columns in self.pieces)

    def unpacked(self) -> Batch:
        whole = Batch()
        for batch in self.batches():
            whole.extend(batch)
        return whole

    def texts(self, column: int) -> Iterator[str]:
        """For each piece, the column's values joined by newlines, or its one value."""
        return (_text(piece[1 + column]) for piece in self.pieces)

    def digest(self) -> str:
        """The same however the entries are divided into pieces."""
        import hashlib  # OpenSSL would cost every worker 4 MB.

        whole = hashlib.sha256()
        for column in range(5):
            digest = hashlib.sha256()
            for piece, text in zip(self.pieces, self.texts(column), strict=True):
                digest.update(f"{text}\n".encode() * (1 if "\n" in text else piece[0]))
            whole.update(digest.digest())
        return whole.hexdigest()[:32]

    @staticmethod
    def joined(parts: Sequence[PackedBatch]) -> PackedBatch:
        return PackedBatch(sum(part.count for part in parts), tuple(each for part in parts for each in part.pieces))


def is_constant(column: list[str]) -> bool:
    return not column or (column[0] == column[-1] and column.count(column[0]) == len(column))


def _shared(column: list[str]) -> list[str]:
    return column[:1] * len(column) if is_constant(column) else column


def _packed(column: list[str]) -> str | bytes:
    if is_constant(column):
        return column[0]
    text = "\n".join(column)
    # Long values would make a shard weigh 50 MB, and they repeat themselves.
    return zlib.compress(text.encode(), 1) if len(text) > _LONG_VALUE * len(column) else text


def _text(column: str | bytes) -> str:
    return column if isinstance(column, str) else zlib.decompress(column).decode()


def _values(column: str | bytes, count: int) -> list[str]:
    text = _text(column)
    return text.split("\n") if "\n" in text else [text] * count
