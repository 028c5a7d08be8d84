"""Rows that come one by one, as URLs, mappings, tuples or objects, turned into columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from operator import attrgetter, itemgetter
from os import PathLike
from typing import Any, cast

from ..errors import SourceError
from ..model import SitemapEntry
from .columns import COLUMNS, EXTENSION_COLUMNS, find_columns
from .table import RowTable

_ATTRIBUTES = ("url", "path", *COLUMNS, "deleted")
_LACKING = object()


def table_of_records(
    records: Sequence[Any], numbers: Sequence[int], place: str, renamed: Mapping[str, str] | None = None
) -> RowTable:
    kinds = set(map(type, records))
    if kinds <= {str}:
        return RowTable(place, numbers, {"loc": records})
    if kinds == {SitemapEntry}:
        columns = {name: list(map(attrgetter(name), records)) for name in COLUMNS}
        return RowTable(place, numbers, {name: column for name, column in columns.items() if _is_used(name, column)})
    if "loc" in (positions := find_columns(_shared_fields(records, kinds))):
        return table_of_tuples(records, positions, place, numbers)
    if kinds != {dict}:
        records = [_mapping(record, place, number) for record, number in zip(records, numbers, strict=True)]
    shapes: list[tuple[object, ...]] = list(map(tuple, records))
    keys = {shape: _keys(shape, renamed) for shape in set(shapes)}
    if lacking := {shape for shape, found in keys.items() if shape and "loc" not in found}:
        index = next(index for index, shape in enumerate(shapes) if shape in lacking)
        raise no_url_column(f"{place} {numbers[index]}", shapes[index])
    columns: dict[str, list[Any]] = {"loc": [None] * len(records)}
    for name in {name for each in keys.values() for name in each}:
        spellings = {each[name] for each in keys.values() if name in each}
        if len(spellings) == 1:
            columns[name] = list(map(dict[object, object].get, records, [*spellings] * len(records)))
        else:
            columns[name] = [record.get(keys[shape].get(name)) for record, shape in zip(records, shapes, strict=True)]
    return RowTable(place, numbers, columns)


def table_of_tuples(
    records: Sequence[Sequence[object]], positions: Mapping[str, int], place: str, numbers: Sequence[int]
) -> RowTable:
    columns = {name: list(map(itemgetter(position), records)) for name, position in positions.items()}
    return RowTable(place, numbers, columns)


def no_url_column(place: str, names: Sequence[object]) -> SourceError:
    shown = ", ".join(repr(str(name)[:40]) for name in names[:12])
    return SourceError(
        f"{place} has no column named loc, url or path, only {shown}. Say which one holds the URL: in SQL with "
        'AS loc, and for a list with --column loc=NAME (columns = { loc = "NAME" } in [[site.list]]).'
    )


def _shared_fields(records: Sequence[Any], kinds: set[type]) -> tuple[object, ...]:
    """The names of named tuples, if all have the same. An ORM's rows have one type for every query."""
    if not all(hasattr(kind, "_fields") and issubclass(kind, Sequence) for kind in kinds):
        return ()
    first, *others = set(map(attrgetter("_fields"), records))
    return () if others else first


def _is_used(name: str, column: list[Any]) -> bool:
    return name == "loc" or any(column) or (name == "priority" and 0 in column)


def _keys(shape: tuple[object, ...], renamed: Mapping[str, str] | None) -> dict[str, object]:
    return {name: shape[position] for name, position in find_columns(shape, renamed).items()}


def _mapping(record: Any, place: str, number: int) -> dict[Any, Any]:
    if record is None or isinstance(record, str | bytes):
        return {"loc": record}
    if hasattr(record, "keys"):
        return _unwrapped(dict(record))
    if hasattr(record, "_asdict"):
        is_lone_text = len(record) == 1 and isinstance(record[0], str | None)
        return {"loc": record[0]} if is_lone_text else _unwrapped(record._asdict())
    if hasattr(record, "__getitem__") and hasattr(record, "__len__") and 1 <= len(record) <= 2:
        return dict(zip(COLUMNS, record, strict=False))
    if fields := _attributes(record):
        return fields
    raise SourceError(
        f"{place} {number} has the type {type(record).__name__}. Give a URL, a (URL, lastmod) pair, "
        "or an object with loc, url or path. In Python, a model with get_absolute_url() works too."
    )


def _unwrapped(fields: dict[Any, Any]) -> dict[Any, Any]:
    """An ORM's row may hold a whole model, as `select(Model)` gives it."""
    if not fields or _has_loc(tuple(fields)):
        return fields
    return _attributes(next(iter(fields.values()))) | fields


@lru_cache(maxsize=64)
def _has_loc(names: tuple[object, ...]) -> bool:
    return "loc" in find_columns(names)


def _attributes(record: Any) -> dict[str, Any]:
    """Empty for an object with no URL."""
    if isinstance(record, PathLike):
        return {}  # Its `path` is on the disk.
    found = {name: getattr(record, name, _LACKING) for name in _ATTRIBUTES}
    fields = {name: value for name, value in found.items() if value is not _LACKING and not callable(value)}
    if "loc" not in fields:
        # A model that was not made for sitemaps has its own meanings for these names.
        fields = {name: value for name, value in fields.items() if _suits(name, value)}
    if hasattr(record, "get_absolute_url"):
        fields["loc"] = record.get_absolute_url()
    return fields if fields.keys() & {"loc", "url", "path"} else {}


def _suits(name: str, value: object) -> bool:
    if name == "priority":
        return not isinstance(value, Integral | str)  # A rank or a label, where a sitemap has a fraction.
    if name in EXTENSION_COLUMNS:
        items = cast("Sequence[object]", value) if isinstance(value, list | tuple) else [value]
        return all(isinstance(item, str | Mapping) for item in items)  # Related models are none of ours.
    return True
