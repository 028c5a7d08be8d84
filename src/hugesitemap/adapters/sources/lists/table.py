"""Text with one URL a line, and CSV and TSV as spreadsheets and SEO tools export them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import util
from itertools import chain, islice
from typing import Any

from ....domain.errors import SourceError
from ....domain.rows.header import (
    OPENING_ROWS,
    Header,
    Opening,
    account_for,
    find_header,
    given_header,
    lone_header,
    no_header,
    table_below,
)
from ....domain.rows.locs import URL_START
from ....domain.rows.settings import ListSettings
from ....domain.rows.table import PendingRows, RowTable
from ....domain.tally import Tally
from .text import LONGEST_ROW, TextBlock

_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 100_000
_SURELY_CELLS = r'\S\t+\S|[,;|] *"?\d{4}-\d\d-\d\d'
"""Taken for a URL, such a line would have its date published as a part of it."""
_BAR_OR_EMPTY_CELL = r"^[^?]*\||[,;]\s*$"
"""One URL may be like this, but not line after line. The shells of SQLite and PostgreSQL put bars between cells."""
_URL_AND_DATE = r"\s*\S+ +\d{4}-\d\d-\d\d(?:[T +][-+\d:.Z ]*)?"


def text_rows(
    blocks: Iterator[TextBlock], name: str, kind: str | None, settings: ListSettings, tally: Tally
) -> Iterator[PendingRows]:
    """`kind` is "txt", "csv", or None to go by the content."""
    opened, lines = _opening_lines(blocks)
    blocks, place = chain(opened, blocks), f"{name}, line"
    openings = {each: [(number, _cells(line, each)) for number, line in lines] for each in _SEPARATORS}
    found = None if kind == "txt" else _header(openings, place, settings)
    if found:
        header, separator = found
        account_for(header, openings[separator], settings.renamed, place, tally)
        table = _Csv(place, header, separator)
        whole = table.whole_records(block.below(header.number) for block in blocks)
        return (PendingRows(partial(table.rows, block), len(block.text)) for block in whole)
    header = lone_header(
        [(number, [line.strip().strip('"')]) for number, line in lines], settings.renamed, place, tally
    )
    widest = [max(splits, key=lambda row: len(row[1])) for splits in zip(*openings.values(), strict=True)]
    if not (header.number or kind == "txt" or settings.in_order) and (
        settings.renamed or _is_table(lines, widest, kind)
    ):
        raise no_header(widest, settings.renamed, place)
    rows = [(number, line) for number, line in lines if URL_START.match(line)]
    if kind != "txt" and rows and all(re.fullmatch(_URL_AND_DATE, line) for _, line in rows):
        raise SourceError(
            f"{place} {rows[0][0]} has a date after its URL, with only a space between. Put a tab or a comma there, "
            "and give --columns loc,lastmod. If the date is a part of the URL, give --list-format txt."
        )
    return (PendingRows(partial(block.as_urls, place, header.number), len(block.text)) for block in blocks)


def _opening_lines(blocks: Iterator[TextBlock]) -> tuple[list[TextBlock], list[tuple[int, str]]]:
    """The blocks that were taken for them, and the first filled lines."""
    opened: list[TextBlock] = []
    lines: list[tuple[int, str]] = []
    for block in blocks:
        if opened or block.text.strip():
            opened.append(block)
            filled = (each for each in enumerate(block.lines(), block.first_line) if each[1].strip())
            lines += ((number, line[:_LONGEST_HEADER]) for number, line in islice(filled, OPENING_ROWS - len(lines)))
        if len(lines) == OPENING_ROWS or sum(len(each.text) for each in opened) > LONGEST_ROW:
            break
    return opened, lines


def _header(
    openings: dict[str, list[tuple[int, list[str]]]], place: str, settings: ListSettings
) -> tuple[Header, str] | None:
    """And its separator."""
    filled = {each: [row for row in opening if any(map(str.strip, row[1]))] for each, opening in openings.items()}
    if names := settings.in_order:
        separator = max(filled, key=lambda each: sum(len(cells) == len(names) for _, cells in filled[each]))
        return (given_header(filled[separator], names), separator) if len(names) > 1 else None
    found = [(header, each) for each in filled if (header := find_header(filled[each], settings.renamed, place))]
    return max(found, key=lambda pair: pair[0].weight, default=None)


def _is_table(lines: list[tuple[int, str]], widest: Opening, kind: str | None) -> bool:
    """A URL may hold commas, so one line with no separator shows that there is only one column."""
    with_urls = [at for at, (_, cells) in enumerate(widest) if any(map(URL_START.match, cells))]
    if len(lines) > 1 and all(re.search(_BAR_OR_EMPTY_CELL, line) for _, line in lines[: max(2, len(lines) - 1)]):
        return True
    if kind != "csv":
        return any(re.search(_SURELY_CELLS, lines[at][1]) for at in with_urls[:1] or range(len(lines[:2])))
    if with_urls:
        return all(len(widest[at][1]) > 1 for at in with_urls)
    return 2 * sum(len(cells) > 1 for _, cells in widest) > len(widest)


def _cells(line: str, separator: str) -> list[str]:
    return next(_csv().reader([line], delimiter=separator, skipinitialspace=True))


@cache
def _csv() -> Any:
    """Our own instance of the standard parser. Its limit on a cell is per instance, and the host program keeps its."""
    spec = util.find_spec("_csv")
    assert spec
    assert spec.loader
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2 * LONGEST_ROW)
    return module


@dataclass(frozen=True)
class _Csv:
    place: str
    header: Header
    separator: str

    def whole_records(self, blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
        """Cut anew where a block ends inside quotes, so that workers can parse each on its own."""
        rest: TextBlock | None = None
        for block in blocks:
            if rest:
                block, rest = TextBlock(rest.first_line, f"{rest.text}\n{block.text}"), None
            if '"' in block.text and (cut := self._unfinished_from(block, lines := block.lines())) is not None:
                rest = TextBlock(block.first_line + cut, "\n".join(lines[cut:]))
                block = TextBlock(block.first_line, "\n".join(lines[:cut]))
                if len(rest.text) > LONGEST_ROW:
                    break
            yield block
        if rest:
            raise self._stray_quote(rest.first_line)

    def rows(self, block: TextBlock, tally: Tally) -> RowTable:
        if table := self._plain_rows(block):
            return table
        lines = block.lines()
        records = list(self._reader(lines))
        numbers: Any = range(block.first_line, block.first_line + len(lines))
        if len(records) < len(lines):
            reader, records, numbers = self._reader([line + "\n" for line in lines]), list[list[str]](), [numbers[0]]
            for record in reader:
                records.append(record)
                numbers.append(block.first_line + reader.line_num)
            numbers.pop()
        return table_below(self.header, records, numbers, self.place, tally)

    def _plain_rows(self, block: TextBlock) -> RowTable | None:
        """With no quotes, and each line as wide as the header, one split is three times as fast as the parser."""
        text, width, separator = block.text, len(self.header.names), self.separator
        if '"' in text or separator.join(self.header.names) in text:
            return None
        count = text.count("\n") + 1
        others = bytes(byte for byte in range(256) if chr(byte) not in (separator, "\n"))
        if text.encode().translate(None, others) != "\n".join([separator * (width - 1)] * count).encode():
            return None
        cells = text.replace("\n", separator).split(separator)
        columns = {name: cells[position::width] for name, position in self.header.positions.items()}
        numbers = range(block.first_line, block.first_line + count)
        return RowTable(self.place, numbers, columns) if all(map(str.strip, columns["loc"])) else None

    def _unfinished_from(self, block: TextBlock, lines: list[str]) -> int | None:
        """The line on which the last record starts, if that is not over. Only lines with quotes can tell."""
        quoted = [index for index, line in enumerate(lines) if '"' in line]
        reader, finished = self._reader(map(lines.__getitem__, quoted)), 0
        try:
            for _ in reader:
                finished = reader.line_num
        except _csv().Error:
            if reader.line_num < len(quoted):
                raise self._stray_quote(block.first_line + quoted[finished]) from None
            return quoted[finished]
        return None

    def _reader(self, lines: Iterable[str]) -> Any:
        # Strict, or one unclosed quote would swallow the rest of the file without a word.
        return _csv().reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def _stray_quote(self, line: int) -> SourceError:
        return SourceError(
            f"{self.place} {line} has a quote that is stray or never closed. "
            'Put such a cell in quotes, and double the quotes inside it: "a ""b"" c".'
        )
