"""A list file's bytes, unpacked, and its text in blocks of whole lines."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from ....domain.errors import SourceError
from ....domain.rows.normaliser import Rows

LONGEST_LINE = 4 << 20
"""A row is held whole. This leaves room for 1,000 images with the longest URLs."""
_BLOCK_CHARACTERS = 1 << 18
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Block:
    first_line: int
    text: str
    """With no newline at its end."""

    def lines(self) -> list[str]:
        return self.text.split("\n")

    def numbers(self) -> range:
        return range(self.first_line, self.first_line + self.text.count("\n") + 1)

    def as_urls(self, place: str) -> Rows:
        lines = self.lines()
        return Rows(place, range(self.first_line, self.first_line + len(lines)), {"loc": lines})


def unpacked(file: BinaryIO, name: str) -> tuple[bytes, BinaryIO]:
    """The first bytes, and a stream that still begins with them."""
    stream = _Previewed(file, name)
    if stream.start.startswith(b"\x1f\x8b"):
        stream = _Previewed(gzip.GzipFile(fileobj=stream), name)
    if stream.start.startswith(_WORKBOOK_MAGIC):
        raise SourceError(f"{name} is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive.")
    return stream.start, io.BufferedReader(stream)


class _Previewed(io.RawIOBase):
    """A pipe can neither seek nor promise how much `peek` shows."""

    def __init__(self, source: Any, name: str) -> None:
        self._source, self._name = source, name
        self.start = self._unread = self._read(4096)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread[: len(buffer)] or self._read(len(buffer))
        self._unread = self._unread[len(data) :]
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        try:
            return self._source.read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SourceError(f"{self._name} is damaged or cut short ({error}). Export it again.") from None


def text_blocks(stream: BinaryIO, name: str, encoding: str) -> Iterator[Block]:
    # Undecodable bytes are let through as surrogates, so that the message can name their line.
    file = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    line = 1
    try:
        while text := file.read(_BLOCK_CHARACTERS):
            end = file.readline(LONGEST_LINE)
            text = (text + end).removesuffix("\n")
            if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
                raise _not_text(name, line + text.count("\n", 0, found.start()), encoding)
            after = line + text.count("\n") + 1
            if len(end) == LONGEST_LINE:
                raise SourceError(f"{name}, line {after - 1} is over {LONGEST_LINE:,} characters. Give one row a line.")
            # Files that were joined with `cat` have a byte-order mark in the middle too.
            yield Block(line, text.replace("\ufeff", ""))
            line = after
    except UnicodeError:
        raise _not_text(name, line, encoding) from None


def _not_text(name: str, line: int, encoding: str) -> SourceError:
    return SourceError(
        f"{name}, line {line} is not {encoding.upper()} text. Save the file as UTF-8, or name its encoding under "
        '[[site.list]], such as encoding = "cp1252" or "utf-16".'
    )
