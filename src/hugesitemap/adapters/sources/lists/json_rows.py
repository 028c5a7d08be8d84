"""JSON Lines, with one object or quoted URL a line, and JSON arrays of the same."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import compress, count
from typing import Any, cast

import orjson

from ....domain.errors import SourceError
from ....domain.rows.cells import from_json
from ....domain.rows.columns import find_columns
from ....domain.rows.records import table_of_records
from ....domain.rows.table import PendingRows, RowTable
from ....domain.tally import Tally
from .text import LONGEST_ROW, TextBlock

_ONLY_THE_ROWS = (
    "Give one whole object a line, or one array of them; jq -c '.NAME[]' takes the rows out of a larger document."
)
_SPACE = re.compile(r"\s*")
_AFTER_ITEM = re.compile(r"\s*([,\]])")


def json_lines(blocks: Iterable[TextBlock], name: str, renamed: Mapping[str, str]) -> Iterator[PendingRows]:
    return (PendingRows(partial(_table, block, f"{name}, line", renamed), len(block.text)) for block in blocks)


def _table(block: TextBlock, place: str, renamed: Mapping[str, str], _: Tally) -> RowTable:
    lines = list(map(str.strip, block.lines()))
    numbers, lines = list(compress(count(block.first_line), lines)), list(filter(None, lines))
    try:
        records = list(map(orjson.loads, lines))
    except ValueError:
        records = [_record(line, place, number) for line, number in zip(lines, numbers, strict=True)]
    if len(records) == 1 and _holds_the_rows(records[0], renamed):
        raise SourceError(f"{place} {numbers[0]} is an object around the rows. {_ONLY_THE_ROWS}")
    return table_of_records(records, numbers, place, renamed)


def _holds_the_rows(record: object, renamed: Mapping[str, str]) -> bool:
    """As the answer of an API does, with a list under a name such as `data` or `urls`."""
    if not isinstance(record, dict):
        return False
    fields = cast("dict[str, object]", record)
    values, position = list(fields.values()), find_columns(list(fields), renamed).get("loc")
    return any(isinstance(each, list) for each in (values if position is None else [values[position]]))


def _record(line: str, place: str, number: int) -> Any:
    try:
        return from_json(line)
    except ValueError as error:
        cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else str(error)
        raise SourceError(f"{place} {number} is not JSON Lines: {cause}. {_ONLY_THE_ROWS}") from None


def array_items(pieces: Iterator[str], name: str) -> Iterator[object]:
    """Of an array of any length, in flat memory."""
    window, decode = _Window(pieces), json.JSONDecoder().raw_decode
    window.take_sign()
    if window.take_sign(only="]"):
        return window.check_over(name)
    for number in count(1):
        while True:
            try:
                item, end = decode(window.text, window.past_space())
                if after := _AFTER_ITEM.match(window.text, end):
                    break
                cause = "neither a comma nor ] follows it"
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "a number is too long, or the nesting too deep")
                cause = re.sub(r"( starting)? at$", "", cause)
            if not window.widen():
                raise _bad_item(f"{name}, item {number}", window.text[window.start :], cause)
        window.start = after.end()
        yield item
        if after[1] == "]":
            return window.check_over(name)
    return None


def _bad_item(place: str, rest: str, cause: str) -> SourceError:
    if len(rest) > LONGEST_ROW:
        cause = f"{cause}, within the {LONGEST_ROW:,} characters that an item may have"
    elif rest.startswith("]"):
        cause = "a comma stands before the closing ]"
    return SourceError(f"{place} is not JSON, or is cut short: {cause}. Correct the file, or export it again.")


class _Window:
    """The unread text that is at hand."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self.text, self.start = "", 0

    def widen(self) -> bool:
        piece = next(self._pieces, None) if len(self.text) - self.start <= LONGEST_ROW else None
        if piece is not None:
            self.text, self.start = self.text[self.start :] + piece, 0
        return piece is not None

    def past_space(self) -> int:
        space = _SPACE.match(self.text, self.start)
        self.start = space.end() if space else self.start
        return self.start

    def take_sign(self, only: str = "") -> bool:
        """Pass the next character that is no space, if there is one and it is the one asked for."""
        while self.past_space() == len(self.text):
            if not self.widen():
                return False
        is_taken = self.text.startswith(only, self.start)
        self.start += is_taken
        return is_taken

    def check_over(self, name: str) -> None:
        if self.take_sign():
            raise SourceError(f"{name} goes on after its array ends. Give one array, or one object a line.")
