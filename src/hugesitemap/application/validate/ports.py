"""What validating and listing a set of sitemaps need from the outside."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from ...domain.validation.file_check import FileCheck, Listed
    from ...domain.validation.findings import Findings
    from ...domain.validation.places import Place
    from ...domain.validation.raw import RawBatch


class SitemapStore(Protocol):
    """A disk or the web, never both: a sitemap on the one cannot make us read the other."""

    def entry_points(self, findings: Findings) -> list[Place]: ...

    def name_of(self, url: str, index: Place) -> str:
        """Of the file that an index means by a spelled URL."""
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


class OpenSitemap(Protocol):
    is_index: bool
    is_ours: bool
    batches: Iterator[RawBatch]
