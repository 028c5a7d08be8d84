"""The bytes of a sitemap, unpacked if they are gzip, in chunks and under a cap."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO

from ....domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES, MAX_ENTRY_BYTES
from ....domain.validation.raw import RefusedFileError
from ...unpacking import DamagedGzipError, Unpacked

_CHUNK_BYTES = 1 << 18
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|h1|div|br|p)[\s/>]", re.IGNORECASE)
_FEED = re.compile(rb"<(?:rss|feed|rdf:RDF)\b")
_MOST_UNPACKED_BYTES = 2 * MAX_BYTES
_MOST_UNPACKED_ENTRIES = 10 * MAX_ENTRIES
_MOST_RATIO = 700
"""Even the most repetitive valid sitemaps shrink only about 500 times; a bomb nears gzip's limit of 1,032."""


class SitemapBytes:
    """Only gzip is capped: a plain file costs no more than its size."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        with self._reading():
            self._stream = Unpacked(stream)
            self.head = self._stream.read(_CHUNK_BYTES)
        self.size = len(self.head)
        """Bytes read so far, after unpacking."""

    def chunks(self) -> Iterator[bytes]:
        chunk = self.head
        while chunk:
            yield chunk
            with self._reading():
                chunk = self._stream.read(_CHUNK_BYTES)
            self.size += len(chunk)
            packed = self._stream.packed_bytes
            most = min(_MOST_UNPACKED_BYTES, MAX_ENTRY_BYTES + _MOST_RATIO * packed)
            if self._stream.compressed and self.size > most:
                raise self.refusal("oversized", f"{packed:,} bytes of gzip unpack to more than {most:,}")

    def admit(self, entries_so_far: int) -> None:
        if self._stream.compressed and entries_so_far > _MOST_UNPACKED_ENTRIES:
            raise self.refusal("oversized", f"it unpacks to more than {_MOST_UNPACKED_ENTRIES:,} entries")

    def refusal(self, code: str, cause: str, line: int = 0) -> RefusedFileError:
        return RefusedFileError(self.name, code, cause, line)

    def html_or(self, otherwise: RefusedFileError) -> RefusedFileError:
        start = self.head[:2048]
        if _HTML.search(start) and not _FEED.search(start):
            return self.refusal("html-page", "it is an HTML page")
        return otherwise

    @contextmanager
    def _reading(self) -> Generator[None]:
        try:
            yield
        except DamagedGzipError as error:
            raise self.refusal("gzip-damaged", str(error)) from None
        except OSError as error:
            raise self.refusal("unreadable", error.strerror or str(error)) from error
