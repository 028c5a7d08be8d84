"""Entries as text that a terminal, a spreadsheet and our own list source all take for what it is."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import compress
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from ...domain.rows.columns import COLUMNS, EXTENSION_COLUMNS
from ...domain.sitemap.extension_rules import row_values
from ...domain.validation.fields import is_priority
from ...domain.validation.raw import RawBatch

_FORMULA_STARTS = frozenset("=+-@")
_FIRST_CHARACTER = itemgetter(slice(1))
_readable_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def as_txt(batches: Iterable[RawBatch]) -> Iterator[str]:
    for batch in batches:
        yield "\n".join([*filter(None, _printable(batch.locs)), ""])


def as_csv(batches: Iterable[RawBatch]) -> Iterator[str]:
    header = ",".join(COLUMNS) + "\n"
    for batch in batches:
        columns = [batch.locs, batch.lastmods, batch.changefreqs, batch.priorities]
        if any(batch.extensions):
            values = list(map(row_values, batch.extensions))
            columns += [[as_json(row[name]) if name in row else "" for row in values] for name in EXTENSION_COLUMNS]
        if not all(batch.locs):
            columns = [list(compress(column, batch.locs)) for column in columns]
        yield header + csv_rows(columns, empty_columns=len(COLUMNS) - len(columns))
        header = ""


def csv_rows(columns: list[list[str]], *, empty_columns: int = 0) -> str:
    """Screening whole columns for what needs quotes is four times as fast as `csv.writer`."""
    rows = map(",".join, zip(*map(_cells, columns), strict=True))
    return ("," * empty_columns + "\n").join([*rows, ""])


def as_jsonl(batches: Iterable[RawBatch]) -> Iterator[str]:
    for batch in batches:
        priorities = {text: float(text) if is_priority(text) else text for text in set(batch.priorities)}
        lines: list[str] = []
        for loc, lastmod, changefreq, priority, nodes in batch.rows():
            row: dict[str, Any] = {"loc": loc}
            if lastmod:
                row["lastmod"] = lastmod
            if changefreq:
                row["changefreq"] = changefreq
            if priority:
                row["priority"] = priorities[priority]
            if loc:
                lines.append(as_json(row | row_values(nodes) if nodes else row))
        yield "\n".join([*lines, ""])


FORMATS = {"txt": as_txt, "csv": as_csv, "jsonl": as_jsonl}


def _printable(column: list[str]) -> list[str]:
    """Percent-encoding disarms a control character and leaves a URL the same URL."""
    if "".join(column).isprintable():
        return column
    return ["".join(each if each.isprintable() else quote(each) for each in text) for text in column]


def _cells(column: list[str]) -> list[str]:
    whole = "".join(column)
    if not whole.isprintable():
        column = _printable(column)
    if whole and not _FORMULA_STARTS.isdisjoint(map(_FIRST_CHARACTER, column)):
        column = ["'" + text if text[:1] in _FORMULA_STARTS else text for text in column]
    if "," in whole or '"' in whole:
        column = ['"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text for text in column]
    return column


def as_json(value: object) -> str:
    text = _readable_json(value)
    return text if text.isprintable() else json.dumps(value)
