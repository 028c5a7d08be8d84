"""The keys of `[[site.list]]` and `[[site.query]]`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone

from ..errors import ConfigurationError
from ..locations import check_readable_location
from ..settings import StrPath, nearest_hint
from .columns import KNOWN_COLUMNS, column_named
from .sql import check_reads_only, split_at_since

FORMATS = {
    "txt": "txt",
    "text": "txt",
    "csv": "csv",
    "tsv": "csv",
    "jsonl": "json",
    "ndjson": "json",
    "json": "json",
    "xlsx": "xlsx",
    "xml": "xml",
    "sitemap": "xml",
    "rss": "xml",
    "atom": "xml",
}
"""Spellings of `format`, which are also the extensions, to the reader that takes them."""

_LONGEST_OVERLAP = 366 * 86_400


@dataclass(frozen=True)
class ListSettings:
    path: StrPath | None = None
    format: str | None = None
    encoding: str | None = None
    date_format: str | None = None
    columns: Mapping[str, str] | Sequence[str] | None = None
    """Our names to the file's, or ours in order for a file with no header."""
    sheet: str | None = None
    command: Sequence[str] | None = field(default=None, repr=False)
    may_be_empty: bool = False

    def __post_init__(self) -> None:
        if (self.path is None) == (self.command is None):
            raise ConfigurationError("path or command says where a list comes from. Give one of the two.")
        if self.path is not None:
            check_readable_location(self.path, "path")
        elif isinstance(self.command, str) or not self.command or not self.command[0]:
            raise ConfigurationError('command must list a program and its arguments, as in ["export-urls", "--all"].')
        if self.format and self.format.lower() not in FORMATS:
            hint = nearest_hint(self.format, FORMATS)
            raise ConfigurationError(f"format is {self.format!r}. Give txt, csv, tsv, json, jsonl, xlsx or xml.{hint}")
        if self.encoding:
            _check_encoding(self.encoding)
        if self.date_format:
            _check_date_format(self.date_format)
        if not self.renamed and self.in_order and "loc" not in self.in_order:
            raise ConfigurationError("columns does not say where the URL is. Put 'loc' in its place in the list.")

    @property
    def renamed(self) -> dict[str, str]:
        given: Mapping[str, str] = self.columns if isinstance(self.columns, Mapping) else {}
        return {_our_column(ours): theirs for ours, theirs in given.items()}

    @property
    def in_order(self) -> list[str]:
        return [] if isinstance(self.columns, Mapping) else [name and _our_column(name) for name in self.columns or ()]


@dataclass(frozen=True)
class QuerySettings:
    sql: str
    dsn: str | None = field(default=None, repr=False)
    dsn_env: str | None = None
    changes_sql: str | None = None
    overlap: float = 300
    """Seconds that `:since` reaches further back, for transactions that commit late."""
    may_be_empty: bool = False

    def __post_init__(self) -> None:
        if (self.dsn is None) == (self.dsn_env is None):
            raise ConfigurationError("give either dsn, or dsn_env with the name of a variable that holds it.")
        check_reads_only(self.sql, "sql")
        if self.changes_sql is not None:
            check_reads_only(self.changes_sql, "changes_sql")
            if all(len(split_at_since(self.changes_sql, is_mysql=each)) == 1 for each in (False, True)):
                raise ConfigurationError(
                    "changes_sql does not use :since. Add a condition such as updated_at >= :since, with no quotes."
                )
        if not 0 <= self.overlap <= _LONGEST_OVERLAP:
            raise ConfigurationError(f"overlap is {self.overlap}. Give seconds, from 0 to {_LONGEST_OVERLAP:,}.")


def _check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ConfigurationError(f"encoding is {name!r}. Give a name such as utf-8 or cp1252.") from None


def _check_date_format(pattern: str) -> None:
    sample = datetime(2026, 3, 24, tzinfo=timezone.utc)
    try:
        if datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date():
            return
    except (ValueError, re.error):
        pass
    raise ConfigurationError(
        f'date_format is {pattern!r}. Give strptime codes for a year, month and day, such as "%d/%m/%Y".'
    )


def _our_column(name: str) -> str:
    column = column_named(name)
    if column is None:
        hint = nearest_hint(name, KNOWN_COLUMNS)
        raise ConfigurationError(f"columns names {name!r}. Use {', '.join(KNOWN_COLUMNS)}.{hint}")
    return column
