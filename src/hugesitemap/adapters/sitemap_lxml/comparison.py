"""Finding where two of our own files differ without parsing them: both are sorted, with one entry to a line."""

from __future__ import annotations

import io
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from ...application.publishing.differences import Stretch
from ...application.publishing.store import StoredFile
from ..unpacking import Unpacked
from .inspection import entries_in, loc_at

_BLOCK_BYTES = 8 << 10
_STRETCH_BYTES = 512 << 10
_END = b"</urlset>\n"


def differing_stretches(content: IO[bytes], stored: StoredFile, after: str) -> Iterator[Stretch]:
    with stored.open() as file:
        new, old = _Lines(content), _Lines(file)
        while old.take_through(after):
            pass
        last, size, differing = after, 0, bytearray()
        for block in chain(iter(new.take_block, b""), [b""]):
            is_shared = not block or old.take_if_next(block)
            if not is_shared:
                last, size = _last_loc(block), size + len(block)
                differing += b"".join(iter(partial(old.take_through, last), b""))
            if size and (is_shared or size > _STRETCH_BYTES):
                yield Stretch(after, last, entries_in(io.BytesIO(old.head + differing + _END), str(stored)))
                after, size, differing = last, 0, bytearray()
            if block and is_shared:
                after = _last_loc(block)


class _Lines:
    """One pass over a file's entries."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = io.BufferedReader(Unpacked(file), _STRETCH_BYTES)
        self.head = b""
        while (line := self._file.readline()) and not line.startswith(b"<url>"):
            self.head += line
        self._unread = line

    def take_block(self) -> bytes:
        self._fill(_BLOCK_BYTES)
        return self._take(len(self._unread))

    def take_if_next(self, lines: bytes) -> bool:
        self._fill(len(lines))
        return self._unread.startswith(lines) and bool(self._take(len(lines)))

    def take_through(self, loc: str) -> bytes:
        """Some of the lines up to that URL's; none once all are taken."""
        self._fill(_BLOCK_BYTES)
        unread = self._unread

        def loc_of_line_at(offset: int) -> str:
            return loc_at(unread, unread.index(b"<loc>", unread.rfind(b"\n", 0, offset) + 1))

        if not unread or _last_loc(unread) <= loc:
            return self._take(len(unread))
        return self._take(bisect_right(range(len(unread)), loc, key=loc_of_line_at))

    def _fill(self, size: int) -> None:
        if len(self._unread) < size:
            more = self._file.read(size - len(self._unread))
            self._unread += more if more.endswith(b"\n") else more + self._file.readline()
            self._unread = self._unread.removesuffix(_END)

    def _take(self, size: int) -> bytes:
        taken, self._unread = self._unread[:size], self._unread[size:]
        return taken


def _last_loc(lines: bytes) -> str:
    return loc_at(lines, lines.rindex(b"<loc>"))
