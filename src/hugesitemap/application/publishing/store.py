"""The port to wherever a published set lives: one folder, on a disk, in a bucket or on a web server.

Every failure is a `SitemapError` that names the place, the cause and the remedy.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import IO, TYPE_CHECKING, BinaryIO, NamedTuple, Protocol

from ...domain.urls import path_spelled_as

if TYPE_CHECKING:
    from ...domain.publishing.commit import Step
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import SitemapFile

_LONGEST_NAME = 255


class Version(NamedTuple):
    tag: str
    """Differs whenever the content does."""
    size: int
    modified: float


class StoredFile(Protocol):
    """Can be sent to any worker. `str()` gives its place, for messages."""

    @property
    def name(self) -> str: ...

    def open(self) -> BinaryIO:
        """Seekable, and one whole version of the file. Raises `FileNotFoundError` if there is none."""
        ...


class Stage(Protocol):
    """Can be sent to any worker."""

    def __call__(self, content: IO[bytes], file: SitemapFile | None, /) -> None:
        """Keep the bytes where no reader looks. `file` says what they are, if that is worth recalling."""


class ReadableStore(Protocol):
    def file(self, name: str) -> StoredFile: ...

    def name_for(self, url: str) -> str | None:
        """Of the file that an index lists at `url`. None if it cannot be here."""
        return last_segment(url)

    def version(self, name: str) -> Version | None:
        """None if there is no such file."""
        ...

    def list(self, naming: Naming) -> dict[str, Version | None]:
        """The names that fit. One that is taken by something other than a file has no version."""
        ...

    def recall(self, names: Sequence[str]) -> Mapping[str, SitemapFile]:
        """What these files were staged as, for those of which the store can tell that without reading them."""
        ...


class Store(ReadableStore, Protocol):
    def read(self, name: str) -> bytes | None:
        """A small file, whole. None if there is none."""
        ...

    def names_ending(self, ending: str) -> Iterator[str]:
        """Looks at every name in the folder."""
        ...

    def write(self, name: str, content: bytes) -> None:
        """A small file that is no part of the set. A reader meets the old content or the new."""

    def delete(self, name: str) -> None:
        """The file need not exist."""

    def lock(self, naming: Naming, *, wait: float = 0, dry_run: bool = False) -> AbstractContextManager[Staging]:
        """One run for each set, or `TryAgainError` after `wait` seconds. A dry run only looks.

        A killed run does not keep the lock for long, and the next clears away what it staged. Once the lock is lost,
        every change through this store raises `TryAgainError`.
        """
        ...


class Staging(Protocol):
    """What is staged and not promoted goes when the lock does."""

    def stage(self, name: str, staged_as: str) -> Stage:
        """For a file that is to be promoted to `name`."""
        ...

    def staged(self, staged_as: str) -> StoredFile: ...

    def check(self, staged: Sequence[str]) -> None:
        """Raise if any of these files has gone missing, or the lock is lost."""

    def apply(self, steps: Sequence[Step]) -> Mapping[str, Version]:
        """Promote and delete, each file atomically and in any order. All is durable when this returns."""
        ...

    def refresh(self, files: Sequence[SitemapFile]) -> Mapping[str, Version]:
        """Bring up to date what the store keeps beside these live files, such as a bucket's headers."""
        ...


class FileMemory(Protocol):
    """What an earlier run on this machine knew of each file. Only ever a shortcut."""

    def get(self, name: str, version: Version) -> SitemapFile | None: ...

    def replace_all(self, files: Sequence[tuple[SitemapFile, Version]]) -> None: ...


def last_segment(url: str) -> str | None:
    """None unless it is safe as the name of a file."""
    name = path_spelled_as(url.rpartition("/")[2])
    is_plain = name not in ("", ".", "..") and not any(each in "/\\" or each < " " for each in name)
    return name if is_plain and len(os.fsencode(name)) <= _LONGEST_NAME else None
