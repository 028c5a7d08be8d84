"""Rows as a source gave them, held by column."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

from ..secrets import mask
from ..tally import EXAMPLES, Tally
from .cells import packed_column, unpacked_column

_SHOWN_CHARACTERS = 200


@dataclass
class RowTable:
    """Some consecutive rows of one source."""

    place: str
    """What precedes a row's number in a message, such as "pages.csv, line"."""
    numbers: Sequence[int]
    columns: Mapping[str, Sequence[object]]
    """By our names in `columns.py`; only `loc` must be there."""

    def packed(self) -> PendingRows:
        texts = {name: packed_column(column) for name, column in self.columns.items() if column}
        return PendingRows(partial(_unpacked, self.place, self.numbers, texts), sum(map(len, texts.values())))

    def where(self, keep: Sequence[object]) -> RowTable:
        columns = {name: list(compress(column, keep)) for name, column in self.columns.items()}
        return RowTable(self.place, list(compress(self.numbers, keep)), columns)

    def describe(self, index: int, value: object) -> str:
        return described(self.place, self.numbers[index], value)

    def skip(self, tally: Tally, reason: str, index: int, value: object) -> None:
        """Count a row that is left out."""
        tally.skip_all(reason, self._example(tally, reason, index, value), 1)

    def drop(self, tally: Tally, reason: str, index: int, value: object) -> None:
        """Count a value that is left out of a row that stays, or is mended."""
        tally.drop_all(reason, self._example(tally, reason, index, value), 1)

    def _example(self, tally: Tally, reason: str, index: int, value: object) -> list[str]:
        return [self.describe(index, value)] if len(tally.examples.get(reason, ())) < EXAMPLES else []


@dataclass(frozen=True)
class PendingRows:
    """Rows that a worker has yet to parse, in a form that is cheap to hold and to send."""

    parse: Callable[[Tally], RowTable]
    """Counts the lines that are no rows."""
    characters: int


def described(place: str, number: int, value: object) -> str:
    return f"{place} {number}: {mask(str(value)[:5_000])[:_SHOWN_CHARACTERS]}"


def _unpacked(place: str, numbers: Sequence[int], texts: Mapping[str, str], _: Tally) -> RowTable:
    return RowTable(place, numbers, {"loc": []} | {name: unpacked_column(text) for name, text in texts.items()})
