"""The pipeline: sources, merge, shards, guard, deltas, publish, notify."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ..domain.errors import ConfigurationError
from ..domain.publishing.changes import ADDED, CHANGED, REMOVED
from ..domain.publishing.guard import check_not_empty, check_shrink
from ..domain.publishing.screening import within_length_limits
from ..domain.sitemap.batch import Batch
from ..domain.urls import folder_url, host_of, spell
from .ordering import merge, overlay
from .ports import Announcer, Source, Workspace
from .publishing.change_log import ChangeLog
from .publishing.deltas import add_deltas
from .publishing.draft import Draft
from .publishing.publication import Publication, prepare
from .publishing.sharding import Sharding
from .request import DirectoryRequest, GenerateRequest, StrPath
from .result import FileSummary, GenerateResult

if TYPE_CHECKING:
    from ..domain.filters import FilterSpec
    from .publishing.output import Output, WriteSitemap

__all__ = ["ContentSource", "DirectoryRequest", "GenerateRequest", "GenerateResult", "generate_sitemap"]


class ContentSource(Protocol):
    def __call__(
        self,
        *,
        root: StrPath,
        url_prefix: str,
        filter_spec: FilterSpec,
        default_priority: float | None,
        directory_urls: bool,
    ) -> Source | Iterable[object]:
        """A directory's other options are passed as keywords too, but only those that it sets."""
        ...


def generate_sitemap(
    request: GenerateRequest,
    *,
    content_source: ContentSource,
    write_sitemap: WriteSitemap,
    announcer_for: Callable[[Output], Announcer] | None = None,
    watch: Callable[[Batch], object] | None = None,
) -> GenerateResult:
    """`watch` sees each batch of the new set as it passes."""
    started = time.perf_counter()
    if request.notify and announcer_for is None:
        raise ConfigurationError(
            "notify needs the announcer_for port. Call hugesitemap.generate_sitemap, which has it."
        )
    given = [*(_walk(content_source, request, directory) for directory in request.directories), *request.sources]
    sources = [_as_source(each) for each in given]
    request = replace(request, allowed_hosts=_named_hosts(request, sources))
    with write_sitemap(request=request) as output:
        workspace = output.workspace
        announcer = announcer_for(output) if announcer_for and request.notify else None
        if announcer and not request.dry_run:
            announcer.settle(workspace.published_entries)
        changes = ChangeLog(workspace)
        url_count, publication = _stage(output, sources, changes, watch)
        if not request.dry_run:
            if announcer and publication.changes_entries:
                announcer.stage(changes.batches() if output.published.is_adopted else ())
            output.commit(publication.phases, (each.file for each in publication.files))
            if announcer and publication.changes_entries:
                announcer.confirm()
        if request.changes_path is not None:
            output.record_changes(changes.batches())
        notification = announcer.deliver(output.sitemap_url) if announcer else None
    files = _summaries(request, publication)
    return GenerateResult(
        url_count,
        paths_written=() if request.dry_run else tuple(file.path for file in files),
        was_split=files[-1].kind == "index",
        status="dry-run" if request.dry_run else "published" if any(file.written for file in files) else "unchanged",
        files=files,
        sitemap_url=output.sitemap_url,
        added=changes.counts[ADDED],
        changed=changes.counts[CHANGED],
        removed=changes.counts[REMOVED],
        change_examples=changes.examples,
        tally=workspace.tally,
        notification=notification,
        seconds=time.perf_counter() - started,
    )


def _stage(
    output: Output, sources: list[Source], changes: ChangeLog, watch: Callable[[Batch], object] | None
) -> tuple[int, Publication]:
    workspace, request = output.workspace, output.workspace.request
    draft = Draft(output)
    sharding = Sharding(output, draft, changes)
    with ExitStack() as cleanup:
        for batch in _entries(sources, workspace, cleanup):
            if watch:
                watch(batch)
            sharding.add(batch)
    count = sharding.url_count
    check_not_empty(count, workspace.tally)
    only_shard = sharding.finish()
    if not request.allow_shrink:
        before = count - changes.counts[ADDED] + changes.counts[REMOVED]
        check_shrink(before, count, request.max_shrink, workspace.tally.empty_directories, changes.removed_locs)
    add_deltas(output, draft, changes)
    return count, prepare(output, draft, only_shard, changes)


def _entries(sources: list[Source], workspace: Workspace, cleanup: ExitStack) -> Iterator[Batch]:
    explicit = Batch()
    if workspace.request.explicit_entries:
        from .rows import explicit_batch

        explicit = explicit_batch(workspace.request.explicit_entries, workspace)
    streams = [source.batches(workspace) for source in sources]
    for stream in streams:
        # When the run fails, a source must let go of its connections while the workspace is still open.
        cleanup.callback(getattr(stream, "close", lambda: None))
    merged = overlay(explicit, merge(streams, workspace.tally))
    return filter(None, (within_length_limits(batch, workspace.tally) for batch in merged))


def _walk(content_source: ContentSource, request: GenerateRequest, directory: DirectoryRequest) -> object:
    plain = DirectoryRequest(directory.root, directory.url_prefix, directory.directory_urls)
    options: dict[str, Any] = {
        key: value for key, value in vars(directory).items() if value and value != vars(plain)[key]
    }
    return content_source(
        root=directory.root,
        url_prefix=directory.url_prefix,
        filter_spec=request.filter_spec,
        default_priority=request.default_priority,
        directory_urls=request.directory_urls if directory.directory_urls is None else directory.directory_urls,
        **options,
    )


def _as_source(given: Any) -> Source:
    if isinstance(given, Source):
        return given
    from .rows import IterableSource

    return IterableSource(given)


def _named_hosts(request: GenerateRequest, sources: list[Source]) -> tuple[str, ...]:
    urls = [folder_url(request.base_url, "base_url"), request.output_folder_url()]
    urls += [folder_url(directory.url_prefix, "url") for directory in request.directories]
    urls += filter(None, (spell(entry.loc) for entry in request.explicit_entries))
    of_sources: list[str] = [host for source in sources for host in getattr(source, "hosts", ())]
    return tuple(dict.fromkeys([*request.allowed_hosts, *map(host_of, urls), *of_sources]))


def _summaries(request: GenerateRequest, publication: Publication) -> tuple[FileSummary, ...]:
    output_path = Path(request.output_path).expanduser()
    return tuple(
        FileSummary(
            path=output_path.with_name(each.name),
            kind=each.part.kind if each.part else "index" if each.file.is_index else "urls",
            section=each.part.group if each.part and each.part.kind == "urls" else "",
            url_count=each.file.mark.count,
            xml_bytes=each.file.xml_bytes,
            written=each.staged,
        )
        for each in publication.files
    )
