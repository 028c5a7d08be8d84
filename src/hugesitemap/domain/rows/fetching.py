"""Taking rows from an iterable or a cursor, some at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from ..tally import Tally
from .columns import find_columns
from .records import no_url_column, table_of_records, table_of_tuples
from .table import PendingRows, RowTable

_FIRST_ROWS = 100
_MOST_ROWS = 5_000
_MOST_CHARACTERS = 1_000_000


def pending_items(source: Any, tally: Tally) -> Iterator[PendingRows]:
    if hasattr(source, "fetchmany"):
        return pending_cursor_rows(source, "the cursor", tally)
    return pending_records(source, "item")


def pending_records(
    records: Iterable[object], place: str, renamed: Mapping[str, str] | None = None
) -> Iterator[PendingRows]:
    rest = iter(records)
    return _fetched(lambda size: list(islice(rest, size)), partial(table_of_records, place=place, renamed=renamed))


def pending_cursor_rows(cursor: Any, name: str, tally: Tally) -> Iterator[PendingRows]:
    positions: dict[str, int] = {}

    def as_table(records: Sequence[Any], numbers: range) -> RowTable:
        if isinstance(records[0], Mapping) or not hasattr(cursor, "description"):
            return table_of_records(records, numbers, f"{name}, row")
        if not positions:  # A server-side cursor may describe its columns only once it has fetched.
            positions.update(_cursor_columns([column[0] for column in cursor.description], name, tally))
        return table_of_tuples(records, positions, f"{name}, row", numbers)

    return _fetched(cursor.fetchmany, as_table)


def _cursor_columns(names: list[str], source: str, tally: Tally) -> dict[str, int]:
    positions = find_columns(names)
    if "loc" not in positions:
        if len(names) > 1 or positions:
            raise no_url_column(source, names)
        return {"loc": 0}
    unused = [name for position, name in enumerate(names) if position not in positions.values()]
    if unused and "lastmod" not in positions:
        tally.warnings.append(
            f"{source} has no lastmod column, and does not use {', '.join(unused)}. Name a date with AS lastmod."
        )
    return positions


def _fetched(
    fetch: Callable[[int], Sequence[Any]], as_table: Callable[[Sequence[Any], range], RowTable]
) -> Iterator[PendingRows]:
    """Takes fewer rows at a time when they are large, as those with many images are."""
    first, size = 1, _FIRST_ROWS
    while records := fetch(size):
        pending = as_table(records, range(first, first + len(records))).packed()
        first += len(records)
        size = min(_MOST_ROWS, 1 + len(records) * _MOST_CHARACTERS // (1 + pending.characters))
        yield pending
