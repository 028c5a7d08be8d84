"""The port to wherever a published set lives."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO, Protocol

if TYPE_CHECKING:
    from ...domain.publishing.published import SitemapFile


class StoredFile(Protocol):
    """Can be sent to any worker. `str()` gives its place, for messages."""

    @property
    def name(self) -> str: ...

    def open(self) -> BinaryIO:
        """Seekable. Raises `FileNotFoundError` if there is no such file, else `SitemapError`."""
        ...


class Stage(Protocol):
    """Can be sent to any worker."""

    def __call__(self, content: bytes | bytearray, file: SitemapFile, /) -> None:
        """Store the bytes durably, where no reader looks."""
