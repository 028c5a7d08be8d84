"""An object in a bucket as a stream of bytes."""

from __future__ import annotations

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from ...domain.errors import SourceError
from ...domain.locations import bucket_place
from .bucket_client import DEFAULT_SILENCE, Bucket
from .bucket_failures import BucketError


def open_object(url: str, silence: float = DEFAULT_SILENCE) -> BinaryIO:
    """Not seekable. Raises `FileNotFoundError`; any other failure, now or while reading, is a `SourceError`."""
    place = bucket_place(url)
    assert place
    if not place.key or place.key.endswith("/"):
        raise SourceError(f"{place} names no file. End it with one, such as sitemap.xml.")
    with failing_as_a_source():
        return io.BufferedReader(_Chunks(Bucket(place, silence).get(place.key).chunks))


@contextmanager
def failing_as_a_source() -> Generator[None]:
    try:
        yield
    except BucketError as error:
        raise SourceError(str(error)) from None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        if count := self._chunk.readinto(buffer):
            return count
        with failing_as_a_source():
            self._chunk = io.BytesIO(next(self._chunks, b""))
        return self._chunk.readinto(buffer)
