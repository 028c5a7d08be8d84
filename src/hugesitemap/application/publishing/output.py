"""A site's store for the length of one run: how the run reads the live set, and replaces it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from ...domain.errors import SitemapError
from ...domain.tally import EXAMPLES
from ...domain.urls import path_spelled_as, spell_path
from .commit_copies import KeptCopy, stage_copies
from .previous import Baseline, Previous, elsewhere
from .store import last_segment

if TYPE_CHECKING:
    from ...domain.publishing.changes import ChangeBatch
    from ...domain.publishing.commit import Phases
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import PublishedSet, SitemapFile
    from ...domain.sitemap.batch import Batch, PackedBatch
    from ...domain.sitemap.mark import Mark
    from ..ports import Workspace
    from ..request import GenerateRequest
    from .store import Staging, Store, StoredFile
    from .survey import Survey


@dataclass
class Output:
    """Nothing goes live before `commit`. On a dry run, files are encoded and checked, and never stored."""

    workspace: Workspace
    store: Store
    staging: Staging
    survey: Survey
    previous: Previous | None
    kept_copy: KeptCopy | None
    name_in_robots_txt: Callable[[str], None]
    record_changes: Callable[[Iterable[ChangeBatch]], None]
    """Appends to the request's `changes_path`."""
    record_run: Callable[[int], None]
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
        return self._baseline.published

    def published_entries(self) -> Iterator[Batch]:
        for child in self.published.children:
            if child.holds_site_urls:
                yield from self.reader(child.file)()

    def stored(self, file: SitemapFile) -> StoredFile:
        """A file of `published`, which need not lie at the output."""
        return self._baseline.survey.store.file(file.name)

    def reader(self, file: SitemapFile) -> Callable[[], Iterator[Batch]]:
        """A function for any worker."""
        return partial(self.survey.codec.read_entries, self.stored(file), file)

    def writer(self, name: str, staged_as: str | None = None) -> Callable[[Mark, PackedBatch], SitemapFile]:
        """A function for any worker, to encode, validate and stage a file. A mark with children makes an index."""
        stage = None if self.workspace.request.dry_run else self.staging.stage(name, staged_as or name)
        return partial(self.survey.codec.write_file, name, stage)

    def copy_staged(self, name: str, copy: str) -> None:
        if not self.workspace.request.dry_run:
            self.staging.check([name])
            with self.staging.staged(name).open() as original:
                self.staging.stage(copy, copy)(original, None)

    def commit(self, phases: Phases, files: Iterable[SitemapFile]) -> None:
        """`files` are the new set."""
        files, versions = list(files), dict(self.survey.listing)
        if self.published is not self.survey.published:
            staged = {step.name for phase in phases for step in phase}
            phases = stage_copies(files, self._baseline.survey.store, self.survey, self.staging, staged)
            self.workspace.tally.restored_files = any(phases)
        self.staging.check([step.staged_as for phase in phases for step in phase if step.staged_as])
        try:
            for phase in filter(None, phases):
                versions.update(self.staging.apply(phase))
            versions.update(self.staging.refresh(files))
        except SitemapError as error:
            raise type(error)(f"{error} The published sitemap is whole, and the next run will update it.") from error
        if self.survey.memory:
            self.survey.memory.replace_all([(file, version) for file in files if (version := versions.get(file.name))])
        try:
            if self.kept_copy:
                self.kept_copy.update(files, self.survey)
        except SitemapError as error:
            self.workspace.tally.warnings.append(f"No copy of the sitemap was kept for the next build: {error}")
        self.name_in_robots_txt(self.sitemap_url)

    @cached_property
    def _baseline(self) -> Baseline:
        if leftovers := self._leftovers():
            more = f" and {len(leftovers) - EXAMPLES:,} more" if len(leftovers) > EXAMPLES else ""
            self.workspace.tally.warnings.append(
                f"Another program's sitemap index was in our place, and the files that it named are still there: "
                f"{', '.join(leftovers[:EXAMPLES])}{more}. Switch that program's sitemap off, or delete them."
            )
        if self.previous:
            return self.previous.baseline(self.survey, self.workspace.tally)
        if self.kept_copy and self.kept_copy.stands_in_for(self.survey):
            return elsewhere(self.kept_copy.survey, self.survey)
        return Baseline(self.survey.published, self.survey)

    def _leftovers(self) -> list[str]:
        """Named by another program's index at the output, and not ours to delete."""
        paths = (
            url.removeprefix(self.folder_url) if url.startswith(self.folder_url) else url.rpartition("/")[2]
            for url in self.survey.foreign_children()
        )
        ours = self.survey.published.ours.union(self.survey.published.entry_points)
        plain = (path for path in dict.fromkeys(paths) if all(map(last_segment, path.split("/"))))
        return [path for path in plain if (name := path_spelled_as(path)) not in ours and self.store.version(name)]


class WriteSitemap(Protocol):
    def __call__(self, *, request: GenerateRequest) -> AbstractContextManager[Output]:
        """Hold the lock. Any way out but `commit` leaves the published set as it was."""
        ...
