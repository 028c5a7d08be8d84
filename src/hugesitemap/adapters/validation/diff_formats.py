"""Differences as text, for people, spreadsheets and programs."""

from __future__ import annotations

from ...application.diff import Difference
from ...domain.publishing.changes import ADDED, CHANGED, REMOVED
from .listing_formats import as_json, csv_rows

CSV_HEADER = "change,loc,fields,old,new\n"
_SIGNS = {ADDED: "+", REMOVED: "-", CHANGED: "~"}


def as_lines(differences: list[Difference]) -> str:
    lines: list[str] = []
    for change, loc, values in differences:
        changes = "".join(f"  {name}: {_text(old) or 'none'} -> {_text(new) or 'none'}" for name, old, new in values)
        lines.append(f"{_SIGNS[change]} {loc}{changes}\n")
    return "".join(lines)


def as_csv(differences: list[Difference]) -> str:
    columns = [[row.change for row in differences], [row.loc for row in differences]]
    columns += [["; ".join(_text(each[part]) for each in row.values) for row in differences] for part in range(3)]
    return csv_rows(columns)


def as_jsonl(differences: list[Difference]) -> str:
    lines: list[str] = []
    for change, loc, values in differences:
        record: dict[str, object] = {"change": change, "loc": loc}
        if values:
            record["old"] = {name: old for name, old, _ in values}
            record["new"] = {name: new for name, _, new in values}
        lines.append(as_json(record) + "\n")
    return "".join(lines)


FORMATS = {"human": as_lines, "csv": as_csv, "jsonl": as_jsonl}


def _text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else as_json(value)
