"""A list's text, in pieces of any shape or in blocks of whole lines."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ....domain.errors import SourceError
from ....domain.rows.table import RowTable
from ....domain.tally import Tally

LONGEST_ROW = 4 << 20
"""Characters. A row is held whole. This leaves room for 1,000 images with the longest URLs."""
_PIECE_BYTES = 1 << 18
_NOT_TEXT = "[\0\udc80-\udcff]"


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
    """With newlines for every kind of line end. A byte-order mark overrules `encoding`."""
    from webencodings import Encoding, IncrementalDecoder

    # Undecodable bytes are let through as surrogates, so that the message can name their line.
    decoder: Any = IncrementalDecoder(Encoding(encoding, codecs.lookup(encoding)), "surrogateescape")
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    line, is_over = 1, False
    while not is_over:
        data = stream.read(_PIECE_BYTES)
        try:
            text = newlines.decode(data, is_over := not data)
        except UnicodeError:
            raise _not_text(name, line, decoder.encoding.name) from None
        if ("\0" in text or not text.isascii()) and (found := re.search(_NOT_TEXT, text)):
            line += text.count("\n", 0, found.start())
            raise _not_text(name, line, decoder.encoding.name, has_nul=found[0] == "\0")
        line += text.count("\n")
        yield text.replace("\ufeff", "")  # Files that were joined with `cat` have a mark in the middle too.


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


def _not_text(name: str, line: int, encoding: str, *, has_nul: bool = False) -> SourceError:
    cause = ": it has a NUL byte, as UTF-16 and damaged files do" if has_nul else ""
    return SourceError(
        f"{name}, line {line} is not {encoding.upper()} text{cause}. Save the file as UTF-8, or name its "
        "encoding, as in --encoding cp1252 (encoding in [[site.list]])."
    )
