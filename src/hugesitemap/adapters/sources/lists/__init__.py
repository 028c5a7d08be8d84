"""Lists of URLs in files: text, CSV, TSV, JSON Lines, and existing sitemaps."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime, timezone
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ....application.ports import Workspace
from ....application.request import StrPath, absolute
from ....application.rows import sorted_rows
from ....domain.errors import ConfigurationError, SourceError
from ....domain.rows.columns import COLUMNS, column_named
from ....domain.rows.normaliser import Chunk, Rows
from ....domain.settings import nearest_hint
from ....domain.sitemap.batch import Batch
from ....domain.tally import Tally
from .jsonl import jsonl_chunks
from .table import csv_rows, find_header, without_heading
from .text import Block, text_blocks, unpacked

FORMATS = {
    "txt": "txt",
    "text": "txt",
    "csv": "csv",
    "tsv": "csv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "xml": "xml",
    "sitemap": "xml",
}
"""Spellings of `format`, which are also the extensions. A table's separator is taken from its header."""


class ListSource:
    def __init__(
        self,
        path: StrPath,
        format: str | None = None,
        encoding: str | None = None,
        date_format: str | None = None,
        columns: Mapping[str, str] | Sequence[str] | None = None,
    ) -> None:
        """`columns` maps our names to the file's, or lists ours in order for a file with no header."""
        self.path = None if path == "-" else absolute(path)
        self._name = "standard input" if path == "-" else str(path)
        self._format = _checked_format(format) if format else _format_by_name(self._name)
        self._encoding = _checked_encoding(encoding or "utf-8")
        self._date_format = date_format and _checked_date_format(date_format)
        self._renamed: dict[str, str] = {}
        self._header: list[str] | None = None
        if isinstance(columns, Mapping):
            self._renamed = {_checked_column(ours): theirs for ours, theirs in columns.items()}
        elif columns:
            self._header = [name and _checked_column(name) for name in columns]
            if "loc" not in self._header:
                raise ConfigurationError("columns does not say where the URL is. Put 'loc' in its place in the list.")

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return sorted_rows(self._chunks(workspace.tally), workspace, self._date_format)

    def _chunks(self, tally: Tally) -> Iterator[Chunk]:
        try:
            with self.path.open("rb") if self.path else nullcontext(sys.stdin.buffer) as file:
                yield from self._read(file, tally)
        except OSError as error:
            raise SourceError(
                f"cannot read {self._name}: {error.strerror or error}. Correct the path, or the file's permissions."
            ) from error

    def _read(self, file: BinaryIO, tally: Tally) -> Iterator[Chunk]:
        start, stream = unpacked(file, self._name)
        if self._format == "xml" or (not self._format and start.lstrip(codecs.BOM_UTF8 + b" \t\r\n")[:1] == b"<"):
            from .sitemap import sitemap_rows

            return map(Rows.packed, sitemap_rows(stream, self._name, self.path, tally))
        rest = text_blocks(stream, self._name, self._encoding)
        first = next((block for block in rest if block.text.strip()), None)
        if first is None:
            tally.warnings.append(f"{self._name} is empty. If it should hold URLs, check what writes it.")
            return iter(())
        kind = self._format or self._format_by_content(first)
        if kind == "jsonl":
            return jsonl_chunks(chain([first], rest), self._name, self._renamed)
        if kind == "csv":
            return map(Rows.packed, csv_rows(first, rest, self._name, self._renamed, self._header, tally))
        blocks = chain([without_heading(first)], rest)
        return (Chunk(partial(block.as_urls, f"{self._name}, line"), len(block.text)) for block in blocks)

    def _format_by_content(self, first: Block) -> str:
        if first.text.lstrip()[0] in "{[":
            return "jsonl"
        # Taken for text, a table with no header would have its dates published as parts of its URLs.
        has_cells = re.search(r'\S\t+\S|[,;]"?\d{4}-\d\d-\d\d', first.text.lstrip().partition("\n")[0])
        return "csv" if has_cells or self._header or self._renamed or find_header(first, {}) else "txt"


def _format_by_name(name: str) -> str | None:
    """None leaves it to the content. So does `.txt`, which spreadsheets give to tables with tabs."""
    kind = FORMATS.get(Path(name.lower().removesuffix(".gz")).suffix[1:])
    return None if kind == "txt" else kind


def _checked_format(name: str) -> str:
    if name.lower() not in FORMATS:
        hint = nearest_hint(name, FORMATS)
        raise ConfigurationError(f"format is {name!r}. Give txt, csv, tsv, jsonl or xml.{hint}")
    return FORMATS[name.lower()]


def _checked_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ConfigurationError(f"encoding is {name!r}. Give a name such as utf-8, cp1252 or utf-16.") from None
    return name


def _checked_date_format(pattern: str) -> str:
    sample = datetime(2026, 3, 24, tzinfo=timezone.utc)
    try:
        if datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date():
            return pattern
    except (ValueError, re.error):
        pass
    raise ConfigurationError(
        f'date_format is {pattern!r}. Give strptime codes for a year, month and day, such as "%d/%m/%Y".'
    )


def _checked_column(name: str) -> str:
    column = column_named(name)
    if column is None:
        raise ConfigurationError(f"columns names {name!r}. Use {', '.join(COLUMNS)}.{nearest_hint(name, COLUMNS)}")
    return column
