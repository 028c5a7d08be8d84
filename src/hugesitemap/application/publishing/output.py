"""The port through which a run reads the live set and replaces it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from ...domain.publishing.changes import ChangeBatch
    from ...domain.publishing.commit import Phases
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import PublishedSet, SitemapFile
    from ...domain.sitemap.batch import Batch, PackedBatch
    from ...domain.sitemap.mark import Mark
    from ..ports import Workspace
    from ..request import GenerateRequest


class Output(Protocol):
    """Nothing goes live before `commit`. On a dry run, files are encoded and checked, and never stored."""

    @property
    def workspace(self) -> Workspace: ...

    @property
    def naming(self) -> Naming: ...

    @property
    def folder_url(self) -> str: ...

    @property
    def sitemap_url(self) -> str: ...

    @property
    def published(self) -> PublishedSet: ...

    def reader(self, file: SitemapFile) -> Callable[[], Iterator[Batch]]:
        """A function for any worker."""
        ...

    def writer(self, name: str, staged_as: str | None = None) -> Callable[[Mark, PackedBatch], SitemapFile]:
        """A function for any worker, to encode, validate and stage a file. A mark with children makes an index."""
        ...

    def copy_staged(self, name: str, copy: str) -> None: ...

    def commit(self, phases: Phases, files: Iterable[SitemapFile]) -> None:
        """`files` are the new set."""

    def record_changes(self, changes: Iterable[ChangeBatch]) -> None:
        """Append to the request's `changes_path`."""


class WriteSitemap(Protocol):
    def __call__(self, *, request: GenerateRequest) -> AbstractContextManager[Output]:
        """Hold the lock. Any way out but `commit` leaves the published set as it was."""
        ...
