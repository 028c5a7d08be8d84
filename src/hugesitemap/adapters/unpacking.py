"""Bytes that may be gzip, whatever their name says."""

from __future__ import annotations

import gzip
import io
import zlib
from typing import Any

_START_BYTES = 4_096


class DamagedGzipError(OSError):
    """The message is a bare cause."""


class Unpacked(io.RawIOBase):
    """Reads any stream from its first byte, through gzip if it is packed. There is no cap on its size."""

    def __init__(self, stream: Any) -> None:
        self._packed = _Previewed(stream)
        self.compressed = self._packed.start.startswith(b"\x1f\x8b")
        self._stream = _Previewed(gzip.GzipFile(fileobj=self._packed, mode="rb")) if self.compressed else self._packed
        self.start = self._stream.start
        """The first 4 kB, which are still to be read."""

    @property
    def packed_bytes(self) -> int:
        """How much of the underlying stream has been read."""
        return self._packed.size

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size) if size >= 0 else self.readall()

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Previewed:
    """A pipe can neither seek nor promise how much `peek` shows."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self._unread = b""
        self.size = 0
        self.start = self._unread = self.read(_START_BYTES)

    def read(self, size: int) -> bytes:
        taken, self._unread = self._unread[:size], self._unread[size:]
        try:
            more = self._source.read(size - len(taken))
        except EOFError:
            raise DamagedGzipError("the gzip data is cut short") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise DamagedGzipError(f"the gzip data is damaged ({error})") from None
        self.size += len(more)
        return taken + more

    def seek(self, _offset: int, /) -> int:
        raise io.UnsupportedOperation
