"""Entries in bulk: columns of finished text, so that the hot path makes no object per URL."""

from __future__ import annotations

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

DEFAULTED = "~"
"""Prefix of a priority that is only the site's default, and so yields to a section's."""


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
        return PackedBatch(len(self), tuple(map(_packed, self.columns)))

    def __reduce__(self) -> tuple[Callable[..., Batch], tuple[object, ...]]:
        # Pickling five texts is several times faster than pickling 250,000.
        return PackedBatch.unpacked, (self.packed(),)


@dataclass(frozen=True)
class PackedBatch:
    """A batch at rest, in a third of the memory. A column is its values joined by newlines, or their one value."""

    count: int
    columns: tuple[str, ...]

    def unpacked(self) -> Batch:
        return Batch(*(text.split("\n") if "\n" in text else [text] * self.count for text in self.columns))

    def digest(self) -> str:
        digest = hashlib.sha256()
        for text in self.columns:
            digest.update(text.encode())
            digest.update(b"\0")
        return digest.hexdigest()[:32]

    @staticmethod
    def joined(parts: Sequence[PackedBatch]) -> PackedBatch:
        def column(texts: tuple[str, ...]) -> str:
            if "\n" not in texts[0] and len(set(texts)) == 1:
                return texts[0]
            counted = zip(texts, parts, strict=True)
            return "\n".join(text if "\n" in text else "\n".join([text] * part.count) for text, part in counted)

        columns = zip(*(part.columns for part in parts), strict=True)
        return PackedBatch(sum(part.count for part in parts), tuple(map(column, columns)))


def is_constant(column: list[str]) -> bool:
    return not column or (column[0] == column[-1] and column.count(column[0]) == len(column))


def _shared(column: list[str]) -> list[str]:
    return column[:1] * len(column) if is_constant(column) else column


def _packed(column: list[str]) -> str:
    return "".join(column[:1]) if is_constant(column) else "\n".join(column)
