"""Finding a table's header among its opening rows. No guess made here may cost a URL."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import SourceError
from ..settings import nearest_hint
from ..tally import Tally
from .cells import cell_texts
from .columns import COLUMNS, find_columns, plain_name
from .locs import URL_START
from .records import no_url_column, table_of_tuples
from .table import RowTable, described

OPENING_ROWS = 50
"""The header is looked for in this many filled rows."""
HEADING = "heading"

Opening = Sequence[tuple[int, list[str]]]
"""The first filled rows, each with its number."""

_ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Header:
    number: int
    """Of its row; 0 if the table has none of its own."""
    names: list[str]
    positions: Mapping[str, int]
    """Where each of our columns is."""
    is_guessed: bool = False

    @property
    def weight(self) -> tuple[bool, int, int]:
        """How sure it is, beside other ways to split the same lines."""
        return not self.is_guessed, len(self.positions), len(self.names)


def find_header(opening: Opening, renamed: Mapping[str, str], place: str) -> Header | None:
    """Of a table with several columns."""
    named = _named(opening, renamed)
    if "loc" in renamed or (named and not _names_streets(named, opening)):
        return named
    return _guessed(opening, renamed, place) or named


def lone_header(opening: Opening, renamed: Mapping[str, str], place: str, tally: Tally) -> Header:
    """For one column. Its name must open it: further down, "path" may be a page, and so may any other word."""
    for number, (first, *_) in opening:
        # Above absolute URLs it is a bare word, and left out as such.
        is_page = first == "address" and not renamed
        if "loc" in find_columns([first], renamed) and not URL_START.match(first) and not is_page:
            return Header(number, [first], {"loc": 0})
        if "/" in first or not re.search(r"\w [^.]*$|^sep=", first.strip()):
            break
    values = [cells[0] for _, cells in opening]
    if values[1:] and values[0].isidentifier() and all(value.startswith("/") for value in values[1:]):
        tally.notes.append(
            f"{place} {opening[0][0]}: {values[0][:40]!r} is listed as a page. If it is a heading, say so with "
            f"--column loc={values[0][:40]} (columns in [[site.list]])."
        )
    return Header(0, [], {"loc": 0})


def given_header(opening: Opening, names: Sequence[str]) -> Header:
    """A header that the table has after all is passed over."""
    own = _named(opening, {})
    return Header(own.number if own else 0, list(names), find_columns(names))


def no_header(opening: Opening, renamed: Mapping[str, str], place: str) -> SourceError:
    first_url = next((index for index, (_, cells) in enumerate(opening) if _has_url(cells)), len(opening))
    number, names = max(opening[: first_url or 1], key=lambda row: len(list(filter(None, row[1]))))
    if not first_url or any(map(_ISO_DATE.match, names)):
        return SourceError(
            f"{place} {number} holds a URL or a date, so there is no header row. Add one, such as loc,lastmod, or "
            'name the columns in order with --columns loc,lastmod (columns = ["loc", "lastmod"] in [[site.list]]).'
        )
    _check_renamed(names, renamed, f"{place} {number}")
    return no_url_column(f"{place} {number}", names)


def account_for(header: Header, opening: Opening, renamed: Mapping[str, str], place: str, tally: Tally) -> None:
    """Count the titles above the header, and point out columns that seem meant for us."""
    name = f"{place} {header.number}"
    _check_renamed(header.names, renamed, name)
    below = [cells for number, cells in opening if number > header.number]
    # Above paths, a header with none of our names might have been a page.
    may_be_row = header.is_guessed and not any("://" in cell for cells in below for cell in cells)
    for number, cells in opening:
        if number < header.number + may_be_row and any(map(str.strip, cells)):
            tally.skip(HEADING, described(place, number, " ".join(filter(None, cells))))
    lacking = [column for column in COLUMNS[1:4] if column not in header.positions]
    for position, theirs in enumerate(header.names[:200]):
        if position in header.positions.values():
            continue
        if hint := nearest_hint(theirs.strip()[:40], lacking):
            tally.warnings.append(f"{name}: the column {theirs[:40]!r} is not used.{hint}")
        elif theirs and "lastmod" in lacking and _mostly(_ISO_DATE, below, position):
            tally.notes.append(
                f"{name}: the dates under {theirs[:40]!r} are not used. If they say when each page changed, "
                "name them with --column lastmod=NAME (columns in [[site.list]])."
            )


def _named(opening: Opening, renamed: Mapping[str, str]) -> Header | None:
    """Of the rows above the first URL, the one that names most of our columns, the URL's among them."""
    found: list[Header] = []
    for number, cells in opening:
        if _has_url(cells):
            # A title may name the site, but not in its first cell.
            if found or URL_START.match(cells[0]):
                break
        elif len(cells) > 1 and "loc" in (positions := find_columns(cells, renamed)):
            found.append(Header(number, cells, positions))
    return max(found, key=lambda header: header.weight, default=None)


def _names_streets(header: Header, opening: Opening) -> bool:
    """Crawlers call the URL "Address", but so do directories the street."""
    position, below = header.positions["loc"], [cells for number, cells in opening if number > header.number]
    return plain_name(header.names[position]) == "address" and not _mostly(URL_START, below, position)


def _guessed(opening: Opening, renamed: Mapping[str, str], place: str) -> Header | None:
    """A row of labels, as wide as the rows below it, which have URLs in one column."""
    for index, (number, names) in enumerate(opening):
        if URL_START.match(names[0]):
            break
        below = [cells for _, cells in opening[index + 1 :]]
        are_labels = not _has_url(names) and not any(map(_ISO_DATE.match, names)) and len([*filter(None, names)]) > 1
        if not (are_labels and below and _has_url(below[0]) and 1 < len(below[0]) <= len(names)):
            continue
        with_urls = [position for position in range(len(names[:200])) if _mostly(URL_START, below, position)]
        positions = find_columns(names, renamed)
        with_urls = [position for position in with_urls if position not in positions.values()]
        if len(with_urls) > 1:
            shown = " and ".join(repr(names[position][:40]) for position in with_urls[:5])
            raise SourceError(
                f"{place} {number}: {shown} hold URLs. Say which to list with --column loc=NAME "
                '(columns = { loc = "NAME" } in [[site.list]]).'
            )
        if with_urls and 2 * sum(len(cells) > 1 for cells in below) > len(below):
            return Header(number, names, {**positions, "loc": with_urls[0]}, is_guessed=True)
    return None


def _has_url(cells: list[str]) -> bool:
    return any(map(URL_START.match, cells))


def _mostly(pattern: re.Pattern[str], rows: list[list[str]], position: int) -> bool:
    filled = [cells[position] for cells in rows if position < len(cells) and cells[position].strip()]
    return 2 * len(list(filter(pattern.match, filled))) > len(filled)


def _check_renamed(names: list[str], renamed: Mapping[str, str], name: str) -> None:
    for ours, theirs in renamed.items():
        if ours not in find_columns(names, renamed):
            hint = nearest_hint(theirs, names[:200])
            raise SourceError(f"{name} has no column {theirs!r}. Correct --column, or columns in [[site.list]].{hint}")


def table_below(header: Header, records: list[list[str]], numbers: Sequence[int], place: str, tally: Tally) -> RowTable:
    """Short rows are filled up. In a longer one a separator lacks its quotes, so no cell can be trusted."""
    width = len(header.names)
    if set(map(len, records)) == {width} and header.names not in records:
        table = table_of_tuples(records, header.positions, place, numbers)
        if all(map(str.strip, cell_texts(table.columns["loc"]))):
            return table
    kept: list[list[str]] = []
    kept_numbers: list[int] = []
    for record, number in zip(records, numbers, strict=True):
        if record == header.names:
            tally.skip(HEADING, described(place, number, "the header again"))
        elif "".join(record[width:]).strip():
            tally.skip("too_many_cells", described(place, number, ",".join(record)))
        elif "".join(record).strip():
            kept.append(record + [""] * (width - len(record)))
            kept_numbers.append(number)
    return table_of_tuples(kept, header.positions, place, kept_numbers)
