"""A site's store for the length of one run: how the run reads the live set, and replaces it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from ...domain.errors import SitemapError
from ...domain.urls import spell_path

if TYPE_CHECKING:
    from ...domain.publishing.changes import ChangeBatch
    from ...domain.publishing.commit import Phases
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import PublishedSet, SitemapFile
    from ...domain.sitemap.batch import Batch, PackedBatch
    from ...domain.sitemap.mark import Mark
    from ..ports import Workspace
    from ..request import GenerateRequest
    from .store import Staging, Store
    from .survey import Survey


@dataclass
class Output:
    """Nothing goes live before `commit`. On a dry run, files are encoded and checked, and never stored."""

    workspace: Workspace
    store: Store
    staging: Staging
    survey: Survey
    name_in_robots_txt: Callable[[str], None]
    record_changes: Callable[[Iterable[ChangeBatch]], None]
    """Appends to the request's `changes_path`."""
    record_run: Callable[[], None]
    """Notes, for `status`, that a run succeeded."""

    @property
    def naming(self) -> Naming:
        return self.survey.naming

    @cached_property
    def folder_url(self) -> str:
        return self.workspace.request.output_folder_url()

    @property
    def sitemap_url(self) -> str:
        return self.folder_url + spell_path(self.naming.entry_point)

    @property
    def published(self) -> PublishedSet:
        return self.survey.published

    def published_entries(self) -> Iterator[Batch]:
        for child in self.published.children:
            if child.holds_site_urls:
                yield from self.reader(child.file)()

    def reader(self, file: SitemapFile) -> Callable[[], Iterator[Batch]]:
        """A function for any worker."""
        return partial(self.survey.codec.read_entries, self.survey.store.file(file.name), file)

    def writer(self, name: str, staged_as: str | None = None) -> Callable[[Mark, PackedBatch], SitemapFile]:
        """A function for any worker, to encode, validate and stage a file. A mark with children makes an index."""
        stage = None if self.workspace.request.dry_run else self.staging.stage(name, staged_as or name)
        return partial(self.survey.codec.write_file, name, stage)

    def copy_staged(self, name: str, copy: str) -> None:
        if not self.workspace.request.dry_run:
            self.staging.check([name])
            with self.staging.staged(name).open() as original:
                self.staging.stage(copy, copy)(original.read(), None)

    def commit(self, phases: Phases, files: Iterable[SitemapFile]) -> None:
        """`files` are the new set."""
        files, versions = list(files), dict(self.survey.listing)
        self.staging.check([step.staged_as for phase in phases for step in phase if step.staged_as])
        try:
            for phase in filter(None, phases):
                versions.update(self.staging.apply(phase))
            versions.update(self.staging.refresh(files))
        except SitemapError as error:
            raise type(error)(f"{error} The published sitemap is whole, and the next run will update it.") from error
        if self.survey.memory:
            self.survey.memory.replace_all([(file, version) for file in files if (version := versions.get(file.name))])
        self.name_in_robots_txt(self.sitemap_url)


class WriteSitemap(Protocol):
    def __call__(self, *, request: GenerateRequest) -> AbstractContextManager[Output]:
        """Hold the lock. Any way out but `commit` leaves the published set as it was."""
        ...
