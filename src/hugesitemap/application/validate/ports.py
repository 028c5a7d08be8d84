"""What validating and listing a set of sitemaps need from the outside."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    from ...domain.validation.file_check import FileCheck, Listed
    from ...domain.validation.findings import Findings
    from ...domain.validation.places import Place
    from ...domain.validation.raw import RawBatch

Progress: TypeAlias = Callable[[str], AbstractContextManager[Callable[[int], None]]]
"""Starts a named step, and gives a function that counts its URLs."""


def no_progress(_step: str) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _count: None)


class SitemapFiles(Protocol):
    """A disk, a bucket or the web, and only that one: a sitemap there cannot make us read the others."""

    def entry_points(self, findings: Findings) -> list[Place]: ...

    def name_of(self, url: str, index: Place) -> str:
        """Of the file that an index means by a spelled URL."""
        ...

    def rule_against(self, place: Place) -> str:
        """The line of robots.txt that keeps search engines from the file; "" if we know of none."""
        ...

    def fetch(self, place: Place) -> tuple[str, Place]:
        """A path to read, until it is released, and the place as it turned out. Raises `RefusedFileError`."""
        ...

    def release(self, path: str) -> None: ...


class FileChecker(Protocol):
    def check_all(self, places: Iterable[Place]) -> Iterator[FileCheck]:
        """In order. Files are numbered from 0, across calls."""
        ...

    def listed(self, number: int) -> Iterator[Listed]:
        """What a checked file holds, read back in flat memory."""
        ...


class PageInspector(Protocol):
    def __call__(self, urls: list[str]) -> Iterable[tuple[str, str] | None]:
        """For each URL, the code and detail of what keeps it out of a search index."""
        ...


class Sitemap(Protocol):
    @property
    def is_index(self) -> bool: ...

    @property
    def is_ours(self) -> bool: ...

    def batches(self) -> Iterator[RawBatch]: ...
