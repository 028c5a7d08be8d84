"""Finding where two of our own files differ without parsing them: both are sorted, with one entry to a line."""

from __future__ import annotations

import io
from bisect import bisect_right
from collections.abc import Iterator

from ...application.publishing.differences import Stretch
from ...application.publishing.store import StoredFile
from .inspection import entries_in, loc_at, unzipped, xml_of

_BLOCK_BYTES = 8 << 10
_STRETCH_BYTES = 512 << 10


def differing_stretches(content: bytes, stored: StoredFile, after: str) -> Iterator[Stretch]:
    new, old = _Lines(unzipped(content)[0]), _Lines(xml_of(stored))
    new_at, old_at = new.start, old.offset_after(after)
    while new_at < new.end:
        new_start, old_start = new_at, old_at
        while new_at < new.end and new_at - new_start < _STRETCH_BYTES:
            block = new.xml[new_at : new.line_start(new_at + _BLOCK_BYTES)]
            if old.xml.startswith(block, old_at):
                break
            new_at += len(block)
            old_at = old.offset_after(new.loc_before(new_at))
        if new_at > new_start:
            xml = old.xml[: old.start] + old.xml[old_start:old_at] + old.xml[old.end :]
            first = after if new_start == new.start else new.loc_before(new_start)
            yield Stretch(first, new.loc_before(new_at), entries_in(io.BytesIO(xml), str(stored)))
        else:
            size = new.line_start(new_at + _BLOCK_BYTES) - new_at
            new_at, old_at = new_at + size, old_at + size


class _Lines:
    def __init__(self, xml: bytes) -> None:
        self.xml = xml
        self.start, self.end = xml.index(b"\n<url>") + 1, xml.rindex(b"</urlset>")

    def line_start(self, offset: int) -> int:
        """Of the first entry that starts at `offset` or later."""
        return self.xml.find(b"\n<url>", offset - 1) + 1 or self.end

    def loc_before(self, line_start: int) -> str:
        return loc_at(self.xml, self.xml.rindex(b"<loc>", 0, line_start))

    def offset_after(self, loc: str) -> int:
        def loc_of_line(offset: int) -> str:
            return self.loc_before(self.line_start(offset + 1))

        return self.start + bisect_right(range(self.start, self.end), loc, key=loc_of_line)
