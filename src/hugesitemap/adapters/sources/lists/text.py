"""A list's text, in pieces of any shape or in blocks of whole lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ....domain.errors import SourceError
from ....domain.rows.table import RowTable
from ....domain.tally import Tally
from ...decoding import NotTextError, decoded

LONGEST_ROW = 4 << 20
"""Characters. A row is held whole. This leaves room for 1,000 images with the longest URLs."""
_PIECE_BYTES = 1 << 18


@dataclass(frozen=True)
class TextBlock:
    first_line: int
    text: str
    """With no newline at its end."""

    def lines(self) -> list[str]:
        return self.text.split("\n")

    def below(self, line: int) -> TextBlock:
        passed = line + 1 - self.first_line
        return TextBlock(line + 1, "".join(self.text.split("\n", passed)[passed:])) if passed > 0 else self

    def as_urls(self, place: str, header_line: int, _: Tally) -> RowTable:
        """Each filled line but the header is a row. A spreadsheet puts some in quotes."""
        lines = self.lines()
        if 0 <= (header := header_line - self.first_line) < len(lines):
            lines[header] = ""
        if '"' in self.text:
            lines = [line[1:-1].replace('""', '"') if line[:1] == line[-1:] == '"' else line for line in lines]
        table = RowTable(place, range(self.first_line, self.first_line + len(lines)), {"loc": lines})
        return table if all(map(str.strip, lines)) else table.where(list(map(str.strip, lines)))


def text_pieces(stream: Any, name: str, encoding: str) -> Iterator[str]:
    try:
        for text in decoded(iter(partial(stream.read, _PIECE_BYTES), b""), encoding):
            if "\0" in text:
                raise _not_text(f"{name} has a NUL character, as damaged files and UTF-16 with no byte-order mark do")
            yield text
    except NotTextError as error:
        raise _not_text(f"{name}, line {error.line} is not {error.encoding} text") from None


def text_blocks(pieces: Iterable[str], name: str) -> Iterator[TextBlock]:
    line, rest = 1, ""
    for piece in pieces:
        text, newline, rest = (rest + piece).rpartition("\n")
        if newline:
            yield TextBlock(line, text)
            line += text.count("\n") + 1
        if len(rest) > LONGEST_ROW:
            raise SourceError(f"{name}, line {line} is over {LONGEST_ROW:,} characters. Give one row a line.")
    if rest:
        yield TextBlock(line, rest)


def _not_text(cause: str) -> SourceError:
    return SourceError(
        f"{cause}. Save the file as UTF-8, or name its encoding, as in --encoding cp1252 (encoding in [[site.list]])."
    )
