"""CSV and TSV as spreadsheets and SEO tools export them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from ....domain.errors import SourceError
from ....domain.rows.columns import COLUMNS, find_columns
from ....domain.rows.normaliser import Rows
from ....domain.rows.records import no_url_column, table_rows
from ....domain.secrets import mask
from ....domain.settings import nearest_hint
from ....domain.tally import Tally
from .text import LONGEST_LINE, Block

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_URL = re.compile(r'[\s"]*(https?:/)?/', re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    line: int
    """For a file with no header, the line before the first row."""
    separator: str
    names: list[str]


def find_header(first: Block, renamed: Mapping[str, str]) -> Header | None:
    """Of the lines above the first URL, the one that names most of our columns, the URL's among them."""
    best, most = None, (0, 0)
    opening = _opening_lines(first)
    for index, (number, line) in enumerate(opening):
        splits = [Header(number, separator, _cells(line, separator)) for separator in _SEPARATORS]
        if any(_URL.match(cell) for split in splits for cell in split.names):
            # A title may name the site, but not in its first cell.
            if best or _URL.match(line):
                break
            continue
        # Further down a list of relative paths, a lone "address" is a page.
        may_stand_alone = not index or any(_URL.match(below) for _, below in opening[index + 1 : index + 2])
        for split in splits:
            found = find_columns(split.names, renamed)
            if "loc" in found and (len(found), len(split.names)) > most and (may_stand_alone or split.names[1:]):
                best, most = split, (len(found), len(split.names))
    return best


def without_heading(first: Block) -> Block:
    """A first line such as "Links", above nothing but URLs, is no relative path."""
    (number, line), *below = _opening_lines(first)
    if re.search(r"[/.]", line) or not below or not all(_URL.match(each) for _, each in below):
        return first
    return Block(number + 1, first.text.split("\n", number + 1 - first.first_line)[-1])


def csv_rows(
    first: Block, rest: Iterable[Block], name: str, renamed: Mapping[str, str], names: list[str] | None, tally: Tally
) -> Iterator[Rows]:
    header = _given_header(first, names) if names else find_header(first, renamed)
    header = header or _lone_column(first, name, renamed)
    positions = find_columns(header.names, renamed)
    _check_names(header.names, positions, renamed, name, tally)
    place, width = f"{name}, line", len(header.names)
    for records, numbers in _records(chain([first], rest), header, place):
        if set(map(len, records)) != {width} or header.names in records:
            records, numbers = _squared(records, numbers, header, place, tally)
        yield table_rows(records, positions, place, numbers)


def _opening_lines(first: Block) -> list[tuple[int, str]]:
    filled = [(number, line) for number, line in enumerate(first.lines(), first.first_line) if line.strip()]
    return filled[:_TITLE_LINES]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))


def _widest_split(number: int, line: str) -> Header:
    splits = (Header(number, separator, _cells(line, separator)) for separator in reversed(_SEPARATORS))
    return max(splits, key=lambda split: len(split.names))


def _given_header(first: Block, names: list[str]) -> Header:
    """A header that the file has after all is passed over."""
    if own := find_header(first, {}):
        return Header(own.line, own.separator, names)
    lines = [line for _, line in _opening_lines(first)]
    separator = max(_SEPARATORS, key=lambda each: sum(len(_cells(line, each)) == len(names) for line in lines))
    return Header(0, separator, names)


def _lone_column(first: Block, name: str, renamed: Mapping[str, str]) -> Header:
    """A file with no header is clear only if it holds nothing but URLs."""
    splits = [_widest_split(number, line) for number, line in _opening_lines(first)]
    with_urls = [split for split in splits if any(map(_URL.match, split.names))]
    if with_urls and not renamed and any(len(split.names) == 1 for split in with_urls):
        return Header(without_heading(first).first_line - 1, ",", ["loc"])
    above = [split for split in splits if not with_urls or split.line < with_urls[0].line]
    if not above:
        raise SourceError(
            f"{name} has no header row. Add one, such as loc,lastmod, or name the columns in order under "
            '[[site.list]]: columns = ["loc", "lastmod"].'
        )
    likeliest = max(above, key=lambda split: len(list(filter(None, split.names))))
    _check_names(likeliest.names, {}, renamed, name, Tally())
    raise no_url_column(f"{name}, line {likeliest.line}", likeliest.names)


def _check_names(
    names: list[str], positions: Mapping[str, int], renamed: Mapping[str, str], name: str, tally: Tally
) -> None:
    for ours, theirs in renamed.items():
        if ours not in find_columns(names, renamed):
            hint = nearest_hint(theirs, names[:200])
            raise SourceError(f"{name} has no column {theirs!r}. Correct columns under [[site.list]].{hint}")
    lacking = [column for column in COLUMNS[1:4] if column not in positions]
    for position, theirs in enumerate(names[:200]):
        if position not in positions.values() and (hint := nearest_hint(theirs.strip()[:40], lacking)):
            tally.warnings.append(f"{name}: the column {theirs[:40]!r} is not used.{hint}")


def _records(blocks: Iterable[Block], header: Header, place: str) -> Iterator[tuple[list[list[str]], list[int]]]:
    """The rows below the header with the lines they start on, about a block at a time."""
    block_end, passed = 0, 0

    def blocks_of_lines() -> Iterator[list[str]]:
        nonlocal block_end, passed
        for block in blocks:
            lines = block.lines()[max(0, header.line + 1 - block.first_line) :]
            if not block_end:
                passed = max(header.line, block.first_line - 1)
            block_end = block.numbers()[-1]
            yield [line + "\n" for line in lines] if '"' in block.text else lines

    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    # Strict, or one unclosed quote would swallow the rest of the file without a word.
    reader = csv.reader(
        chain.from_iterable(blocks_of_lines()), delimiter=header.separator, skipinitialspace=True, strict=True
    )
    records: list[list[str]] = []
    numbers: list[int] = []
    lines_read, due = 0, 0
    try:
        for record in reader:
            records.append(record)
            numbers.append(passed + lines_read + 1)
            lines_read, due = reader.line_num, due or block_end
            if passed + lines_read >= due:
                yield records, numbers
                records, numbers, due = [], [], 0
    except csv.Error as error:
        raise SourceError(
            f"{place} {passed + lines_read + 1} has a quote that is stray or never closed ({error}). "
            'Put such a cell in quotes, and double the quotes inside it: "a ""b"" c".'
        ) from None
    if records:
        yield records, numbers


def _squared(
    records: list[list[str]], numbers: list[int], header: Header, place: str, tally: Tally
) -> tuple[list[list[str]], list[int]]:
    """Short rows are filled up. In a longer one a separator lacks its quotes, so no cell can be trusted."""
    width = len(header.names)
    kept: list[list[str]] = []
    kept_numbers: list[int] = []
    for record, number in zip(records, numbers, strict=True):
        if not record or record == header.names:
            continue
        if any(cell.strip() for cell in record[width:]):
            line = header.separator.join(record)
            if width > 1 or header.separator != ",":
                tally.skip("too_many_cells", f"{place} {number}: {mask(line[:200])}")
                continue
            record = [line]  # With one column, a comma can only be part of the URL.
        kept.append(record + [""] * (width - len(record)))
        kept_numbers.append(number)
    return kept, kept_numbers
