"""Rows that come one by one, as URLs, mappings, tuples or objects, turned into columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any

from ..errors import SourceError
from ..model import SitemapEntry
from .columns import COLUMNS, find_columns
from .normaliser import Rows


def rows_of(
    records: Sequence[Any], numbers: Sequence[int], place: str, renamed: Mapping[str, str] | None = None
) -> Rows:
    kinds = set(map(type, records))
    if kinds <= {str}:
        return Rows(place, numbers, {"loc": records})
    if kinds == {SitemapEntry}:
        columns = {name: list(map(attrgetter(name), records)) for name in COLUMNS}
        return Rows(place, numbers, {name: column for name, column in columns.items() if _is_used(name, column)})
    if kinds != {dict}:
        records = [_mapping(record, place, number) for record, number in zip(records, numbers, strict=True)]
    shapes: list[tuple[object, ...]] = [(*record,) for record in records]
    keys = {shape: _keys(shape, renamed) for shape in set(shapes)}
    if lacking := {shape for shape, found in keys.items() if shape and "loc" not in found}:
        index = next(index for index, shape in enumerate(shapes) if shape in lacking)
        raise no_url_column(f"{place} {numbers[index]}", shapes[index])
    columns: dict[str, list[Any]] = {"loc": [None] * len(records)}
    for name in {name for each in keys.values() for name in each}:
        spellings = {each.get(name) for each in keys.values()}
        if len(spellings) == 1:
            columns[name] = list(map(itemgetter(*spellings), records))
        else:
            columns[name] = [record.get(keys[shape].get(name)) for record, shape in zip(records, shapes, strict=True)]
    return Rows(place, numbers, columns)


def table_rows(
    records: Sequence[Sequence[object]], positions: Mapping[str, int], place: str, numbers: Sequence[int]
) -> Rows:
    columns = {name: list(map(itemgetter(position), records)) for name, position in positions.items()}
    return Rows(place, numbers, columns)


def no_url_column(place: str, names: Sequence[object]) -> SourceError:
    shown = ", ".join(repr(str(name)[:40]) for name in names[:12])
    return SourceError(
        f"{place} has no column named loc, url or path, only {shown}. Rename the one that holds the URL "
        '(in SQL: AS loc; under [[site.list]]: columns = { loc = "its name" }).'
    )


def _is_used(name: str, column: list[Any]) -> bool:
    return name == "loc" or any(column) or (name == "priority" and 0 in column)


def _keys(shape: tuple[object, ...], renamed: Mapping[str, str] | None) -> dict[str, object]:
    return {name: shape[position] for name, position in find_columns(shape, renamed).items()}


def _mapping(record: Any, place: str, number: int) -> Mapping[Any, Any]:
    if record is None or isinstance(record, str | bytes):
        return {"loc": record}
    if hasattr(record, "keys"):
        return dict(record)
    if hasattr(record, "_asdict"):
        return record._asdict()
    if hasattr(record, "__getitem__") and hasattr(record, "__len__") and 1 <= len(record) <= 2:
        return dict(zip(COLUMNS, record, strict=False))
    fields = {name: getattr(record, name) for name in ("url", *COLUMNS) if hasattr(record, name)}
    if hasattr(record, "get_absolute_url"):
        fields["loc"] = record.get_absolute_url()
    if "loc" in fields or "url" in fields:
        return {name: value for name, value in fields.items() if not callable(value)}
    raise SourceError(
        f"{place} {number} has the type {type(record).__name__}. Give a URL, a (URL, lastmod) pair, "
        "a mapping with 'loc', or a SitemapEntry."
    )
