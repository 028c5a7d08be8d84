"""The bytes of a sitemap, unpacked if they are gzip, in chunks and under a cap."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from ....domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES, MAX_ENTRY_BYTES
from ....domain.validation.raw import RefusedFileError

_CHUNK_BYTES = 1 << 18
_GZIP_MAGIC = b"\x1f\x8b"
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|h1|div|br|p)[\s/>]", re.IGNORECASE)
_MOST_UNPACKED_BYTES = 2 * MAX_BYTES
_MOST_UNPACKED_ENTRIES = 10 * MAX_ENTRIES
_MOST_RATIO = 700
"""Even the most repetitive valid sitemaps shrink only about 500 times; a bomb nears gzip's limit of 1,032."""


class SitemapBytes:
    """Only gzip is capped: a plain file costs no more than its size."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self.size = 0
        """Bytes read so far, after unpacking."""
        self._stream: Any = stream
        self.head = self._read(len(_GZIP_MAGIC))
        self.compressed = self.head == _GZIP_MAGIC
        self._packed: Any = _Rewound(self.head, stream)
        if self.compressed:
            self._stream, self.head, self.size = gzip.GzipFile(fileobj=self._packed, mode="rb"), b"", 0
        self.head += self._read(_CHUNK_BYTES)

    def chunks(self) -> Iterator[bytes]:
        chunk = self.head
        while chunk:
            yield chunk
            chunk = self._read(_CHUNK_BYTES)
            most = min(_MOST_UNPACKED_BYTES, MAX_ENTRY_BYTES + _MOST_RATIO * self._packed.size)
            if self.compressed and self.size > most:
                raise self.refusal("oversized", f"{self._packed.size:,} bytes of gzip unpack to more than {most:,}")

    def admit(self, entries_so_far: int) -> None:
        if self.compressed and entries_so_far > _MOST_UNPACKED_ENTRIES:
            raise self.refusal("oversized", f"it unpacks to more than {_MOST_UNPACKED_ENTRIES:,} entries")

    def refusal(self, code: str, cause: str, line: int = 0) -> RefusedFileError:
        return RefusedFileError(self.name, code, cause, line)

    def html_or(self, otherwise: RefusedFileError) -> RefusedFileError:
        start = self.head[:2048]
        if _HTML.search(start) and b"<rss" not in start and b"<feed" not in start:
            return self.refusal("html-page", "it is an HTML page")
        return otherwise

    def _read(self, size: int) -> bytes:
        try:
            chunk = self._stream.read(size)
        except EOFError:
            raise self.refusal("gzip-damaged", "the gzip data is cut short") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise self.refusal("gzip-damaged", f"the gzip data is damaged ({error})") from None
        except OSError as error:
            raise self.refusal("unreadable", error.strerror or str(error)) from error
        self.size += len(chunk)
        return chunk


class _Rewound:
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, taken: bytes, rest: BinaryIO) -> None:
        self._taken, self._rest = taken, rest
        self.size = 0

    def read(self, size: int) -> bytes:
        taken, self._taken = self._taken[:size], self._taken[size:]
        data = taken + self._rest.read(size - len(taken))
        self.size += len(data)
        return data
