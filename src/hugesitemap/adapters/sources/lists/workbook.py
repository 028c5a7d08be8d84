"""A sheet of an Excel workbook. The library holds a sheet whole, so its size is checked first."""

from __future__ import annotations

import re
import shutil
import tempfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ....domain.errors import SitemapError, SourceError
from ....domain.rows.cells import cell_text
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
from ....domain.settings import nearest_hint
from ....domain.tally import Tally

_MOST_BYTES = 1 << 30
"""Unpacked."""
_MOST_CELLS = 20_000_000
"""Of the rectangle from A1 to the last value: the library takes 32 bytes for each, filled or not."""
_ROWS_AT_ONCE = 2_000
_PIECE_BYTES = 1 << 20
_REFERENCE = re.compile(rb"""r(?<![\w:.-]r)\s*=\s*["']\$?([A-Za-z]{0,12})\$?([0-9]{1,20})""")
"""The attribute `r` of a cell or a row, and not the end of a longer name, such as a theme's `dir="5400000"`."""
_EMPTY_CELL = re.compile(rb"<c [^<>]*(?:/>|></c>)")
"""It has only a style, and the library passes over it."""
_EMPTY_ROW = re.compile(rb"<row [^<>]*(?:/>|></row>)")
_UNPLACED = re.compile(rb"<(?:\w+:)?(?:(row)|c)(?=[\s/>])(?![^<>]*\sr\s*=)|(</(?:\w+:)?row)")
"""A row or a cell with no `r` lies just after the one before. Also matches the end of a row."""
_CLAIMED_STRINGS = re.compile(rb"""uniqueCount\s*=\s*["']([0-9]{1,20})""")


class _Sheet(NamedTuple):
    title: str
    opening: Opening
    rest: Iterator[tuple[int, list[str]]]


def workbook_rows(stream: Any, name: str, settings: ListSettings, tally: Tally) -> Iterator[PendingRows]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list.xlsx")  # The library goes by the name, and only this format's size is checked.
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        with _refusing_damage(name):
            _check_size(path, name)
            with CalamineWorkbook.from_path(path) as book:  # pyright: ignore[reportUnknownMemberType]
                sheet = _chosen_sheet(book, name, settings, tally)
    place, rows = f"{name}, row", chain(sheet.opening, sheet.rest)
    if header := _header(sheet.opening, place, settings):
        account_for(header, sheet.opening, settings.renamed, place, tally)
        rows = (row for row in rows if row[0] > header.number)
    else:
        lone = lone_header(
            [(number, [_only_value(cells)]) for number, cells in sheet.opening], settings.renamed, place, tally
        )
        rows = (row for row in rows if row[0] != lone.number)
    with _refusing_damage(name):
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            numbers, records = [number for number, _ in some], [cells for _, cells in some]
            if header:
                yield table_below(header, records, numbers, place, tally).packed()
            else:
                yield RowTable(place, numbers, {"loc": list(map(_only_value, records))}).packed()


def _header(opening: Opening, place: str, settings: ListSettings) -> Header | None:
    """None for a sheet with one filled column."""
    if settings.in_order:
        return given_header(opening, settings.in_order)
    if len({position for _, cells in opening for position, cell in enumerate(cells) if cell}) < 2:
        return None
    if header := find_header(opening, settings.renamed, place):
        return header
    raise no_header(opening, settings.renamed, place)


def _only_value(cells: list[str]) -> str:
    """Several make an invalid URL, which is counted."""
    return "\t".join(filter(None, cells))


def _chosen_sheet(book: CalamineWorkbook, name: str, settings: ListSettings, tally: Tally) -> _Sheet:
    """The first visible one with URLs. Search Console's exports have theirs second."""
    if settings.sheet is not None:
        if settings.sheet not in book.sheet_names:
            hint = nearest_hint(settings.sheet, book.sheet_names)
            raise SourceError(
                f"{name} has no sheet {settings.sheet!r}. Correct --sheet, or sheet in [[site.list]].{hint}"
            )
        return _sheet(book, settings.sheet)
    chosen, has_urls = _Sheet("", [], iter(())), False
    for each in book.sheets_metadata:
        if each.typ != SheetTypeEnum.WorkSheet or each.visible != SheetVisibleEnum.Visible:
            continue
        sheet = _sheet(book, each.name)
        if not any(URL_START.match(cell) for _, cells in sheet.opening for cell in cells):
            chosen = chosen if chosen.opening else sheet
        elif not has_urls:
            chosen, has_urls = sheet, True
        else:
            tally.warnings.append(
                f"{name}: the sheet {chosen.title!r} was read, and {sheet.title!r}, which also has URLs, was not. "
                "Choose with --sheet (sheet in [[site.list]])."
            )
    return chosen


def _sheet(book: CalamineWorkbook, title: str) -> _Sheet:
    sheet = book.get_sheet_by_name(title)
    texts = (list(map(_text, row)) for row in (sheet.iter_rows() if sheet.start else ()))
    rows = ((number, cells) for number, cells in enumerate(texts, 1) if any(cells))
    return _Sheet(title, list(islice(rows, OPENING_ROWS)), rows)


def _text(value: object) -> str:
    """A workbook has no whole numbers, only floats."""
    if isinstance(value, str):
        return value.strip()
    return cell_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _check_size(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        is_too_large = sum(member.file_size for member in members) > _MOST_BYTES
        if is_too_large or any(_cells_in(archive, member) > _MOST_CELLS for member in members):
            raise SourceError(
                f"{name} unpacks to over {_MOST_BYTES >> 30} GiB, or has a sheet that spans over {_MOST_CELLS:,} "
                "cells. Save the sheet as CSV, which may have any size."
            )


def _cells_in(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """The most that the library may set aside for one part: the span of its cells, or the count that it claims."""
    columns, rows, claimed = 1, 1, 0
    more_rows = more_columns = in_this_row = 0
    with archive.open(member) as part:
        for piece in _whole_rows(part):
            references = _REFERENCE.findall(_EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", piece)))
            columns = max([columns, *map(_column_number, {letters for letters, _ in references})])
            rows = max([rows, *map(int, {digits for _, digits in references})])
            claimed = max([claimed, *map(int, _CLAIMED_STRINGS.findall(piece))])
            for is_row, ends_row in _UNPLACED.findall(piece):
                more_rows += bool(is_row)
                in_this_row = 0 if is_row or ends_row else in_this_row + 1
                more_columns = max(more_columns, in_this_row)
    return max((columns + more_columns) * (rows + more_rows), claimed)


def _whole_rows(part: IO[bytes]) -> Iterator[bytes]:
    """Pieces that end before a row, or else before a tag."""
    rest = b""
    while piece := part.read(_PIECE_BYTES):
        text = rest + piece
        end = next((at for at in (text.rfind(b"<row"), text.rfind(b"<")) if at > 0), len(text))
        yield text[:end]
        rest = text[end:]
    yield rest


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


@contextmanager
def _refusing_damage(name: str) -> Generator[None]:
    try:
        yield
    except BaseException as error:
        # A panic of the library's Rust code is no `Exception`, and has no name to import.
        is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not is_damage or isinstance(error, SitemapError | MemoryError):
            raise
        raise SourceError(
            f"{name} is no whole xlsx workbook ({error}). It may be cut short, have a password, or be of another "
            "format, such as xls or zip. Save the sheet as xlsx or CSV."
        ) from None
