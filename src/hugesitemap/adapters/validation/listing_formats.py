"""Entries as text that a terminal, a spreadsheet and our own list source all take for what it is."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from ...domain.rows.columns import COLUMNS, EXTENSION_COLUMNS
from ...domain.sitemap.extension_rules import row_values
from ...domain.validation.raw import RawBatch

_FORMULA_STARTS = tuple("=+-@")
_readable_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def as_txt(batches: Iterable[RawBatch]) -> Iterator[str]:
    for batch in batches:
        yield "\n".join([*filter(None, _printable(batch.locs)), ""])


def as_csv(batches: Iterable[RawBatch]) -> Iterator[str]:
    header = [COLUMNS]
    for batch in batches:
        columns = [cells(column) for column in (batch.locs, batch.lastmods, batch.changefreqs, batch.priorities)]
        if any(batch.extensions):
            values = list(map(row_values, batch.extensions))
            columns += [[_json(row[name]) if name in row else "" for row in values] for name in EXTENSION_COLUMNS]
        else:
            columns += [[""] * len(batch)] * len(EXTENSION_COLUMNS)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [*header, *(row for row in zip(*columns, strict=True) if row[0])]
        )
        header = []
        yield text.getvalue()


def as_jsonl(batches: Iterable[RawBatch]) -> Iterator[str]:
    for batch in batches:
        priorities = {text: _number(text) for text in set(batch.priorities)}
        lines: list[str] = []
        for loc, lastmod, changefreq, priority, nodes in zip(
            batch.locs, batch.lastmods, batch.changefreqs, batch.priorities, batch.extensions, strict=True
        ):
            row: dict[str, Any] = {"loc": loc}
            if lastmod:
                row["lastmod"] = lastmod
            if changefreq:
                row["changefreq"] = changefreq
            if priority:
                row["priority"] = priorities[priority]
            if loc:
                lines.append(_json(row | row_values(nodes) if nodes else row))
        yield "\n".join([*lines, ""])


FORMATS = {"txt": as_txt, "csv": as_csv, "jsonl": as_jsonl}


def _printable(column: list[str]) -> list[str]:
    """Percent-encoding disarms a control character and leaves a URL the same URL."""
    if "".join(column).isprintable():
        return column
    return ["".join(each if each.isprintable() else quote(each) for each in text) for text in column]


def cells(column: list[str]) -> list[str]:
    return ["'" + text if text.startswith(_FORMULA_STARTS) else text for text in _printable(column)]


def _json(value: object) -> str:
    text = _readable_json(value)
    return text if text.isprintable() else json.dumps(value)


def _number(text: str) -> float | str:
    try:
        return float(text) if 0 <= float(text) <= 1 else text
    except ValueError:
        return text
