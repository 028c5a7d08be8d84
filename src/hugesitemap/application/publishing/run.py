"""From drafted shards to a live set: the guard, deltas, the commit and the announcement. Every command ends here."""

from __future__ import annotations

import time
from collections.abc import Callable

from ...domain.publishing.changes import ADDED, CHANGED, REMOVED, UNLISTED, WITHHELD
from ...domain.publishing.guard import check_not_empty
from ...domain.publishing.memory import Memory
from ..gathering import Gathering
from ..ports import Announcer
from ..request import GenerateRequest
from ..result import FileSummary, GenerateResult, place_beside
from .change_log import ChangeLog
from .deltas import add_deltas
from .draft import Draft, DraftFile
from .judging import Judge
from .output import Output
from .publication import Publication, prepare
from .sharding import Sharding

AnnouncerFor = Callable[[Output], Announcer]


def publish(
    output: Output,
    fill: Callable[[Sharding], Memory],
    *,
    announcer_for: AnnouncerFor | None,
    started: float,
    gathering: Gathering | None = None,
) -> GenerateResult:
    """`fill` hands over the new set, and returns what to remember of the sources. `started` is by `perf_counter`."""
    workspace, request, published = output.workspace, output.workspace.request, output.published
    announcer = announcer_for(output) if announcer_for and request.notify else None
    if announcer and not request.dry_run:
        announcer.settle(workspace.published_entries)
    changes = ChangeLog(workspace, gathering.fates if gathering else None)
    url_count, publication = _stage(output, fill, changes, gathering)
    if not request.dry_run:
        if announcer and publication.changes_entries:
            announcer.stage(changes.batches() if published.is_adopted else ())
        output.commit(publication.phases, (each.file for each in publication.files))
        if announcer and publication.changes_entries:
            announcer.confirm()
        output.record_run(url_count)
    if request.changes_path is not None:
        output.record_changes(changes.batches())
    notification = announcer.deliver(output.sitemap_url) if announcer else None
    files = tuple(_summary(request, each) for each in publication.files)
    return GenerateResult(
        url_count,
        paths_written=() if request.dry_run else tuple(file.path for file in files),
        was_split=files[-1].kind == "index",
        status="dry-run" if request.dry_run else "published" if any(file.written for file in files) else "unchanged",
        files=files,
        sitemap_url=output.sitemap_url,
        added=changes.counts[ADDED],
        changed=changes.counts[CHANGED],
        removed=changes.counts[REMOVED] + changes.counts[UNLISTED] + changes.counts[WITHHELD],
        change_examples=changes.examples,
        tally=workspace.tally,
        notification=notification,
        seconds=time.perf_counter() - started,
    )


def _stage(
    output: Output, fill: Callable[[Sharding], Memory], changes: ChangeLog, gathering: Gathering | None
) -> tuple[int, Publication]:
    draft = Draft(output)
    sharding = Sharding(output, draft, changes)
    memory = fill(sharding)
    labels = [reading.facts.label for reading in gathering.readings] if gathering else []
    check_not_empty(sharding.url_count, output.workspace.tally, labels)
    only_shard = sharding.finish()
    if not output.workspace.request.allow_shrink:
        Judge(output, changes, sharding.url_count).check(gathering)
    add_deltas(output, draft, changes)
    return sharding.url_count, prepare(output, draft, only_shard, changes, memory)


def _summary(request: GenerateRequest, each: DraftFile) -> FileSummary:
    return FileSummary(
        place_beside(request.output_path, each.name),
        kind=each.part.kind if each.part else "index" if each.file.is_index else "urls",
        section=each.part.group if each.part and each.part.kind == "urls" else "",
        url_count=each.file.mark.count,
        xml_bytes=each.file.xml_bytes,
        written=each.staged,
    )
