"""Finding the changed rows, and sending the updated set the way of every run."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from ...domain.errors import PublishError
from ...domain.publishing.memory import Memory, key_of
from ..generate import completed, reading_of
from ..publishing.run import AnnouncerFor, publish
from ..sources import ChangeFeed, RowChanges
from .edits import Edits, Given
from .overlay import Overlay

if TYPE_CHECKING:
    from ...domain.publishing.published import PublishedSet
    from ...domain.sitemap.batch import Batch
    from ..gathering import Reading
    from ..ports import Workspace
    from ..publishing.output import Output, WriteSitemap
    from ..publishing.sharding import Sharding
    from ..request import GenerateRequest
    from ..result import GenerateResult

_THE_BEGINNING = "1970-01-03T00:00:00Z"
"""In any zone, within the range of MySQL's TIMESTAMP."""


@runtime_checkable
class _MarksDeletions(Protocol):
    def row_changes(self, workspace: Workspace) -> RowChanges: ...


def update_sitemap(
    request: GenerateRequest,
    rows: Sequence[object],
    removed: Sequence[object],
    *,
    write_sitemap: WriteSitemap,
    announcer_for: AnnouncerFor | None,
    watch: Callable[[Batch], object] | None = None,
) -> GenerateResult:
    """`rows` and `removed` hold sources. With neither, the site's own sources are asked what has changed."""
    started = time.perf_counter()
    own, saving, removing = (
        [reading_of(each, number) for number, each in enumerate(sources, 1)]
        for sources in (request.sources, rows, removed)
    )
    facts = [reading.facts for reading in (*own, *saving)]
    with write_sitemap(request=completed(request, facts)) as output:
        workspace, published = output.workspace, output.published
        _check_can_be_updated(output)

        def fill(sharding: Sharding) -> Memory:
            given = [Given(reading.facts, _changes_in(reading, workspace)) for reading in saving]
            given += [Given(reading.facts, _as_deletions(_changes_in(reading, workspace))) for reading in removing]
            feeds = [] if given else own
            given += filter(None, (_changes_since(reading, published, workspace) for reading in feeds))
            overlay = Overlay(output, sharding, sources_choose=any(each.section for each in facts))
            overlay.lay(Edits(workspace, given, watch))
            return _memory_after(published, feeds, given, sharding.url_count)

        return publish(output, fill, announcer_for=announcer_for, started=started)


def _check_can_be_updated(output: Output) -> None:
    published, place = output.published, output.workspace.request.output_path
    if not (published.is_adopted and published.children):
        raise PublishError(f"we have published nothing at {place} to update. Run `hugesitemap generate` first.")
    for child in published.children:
        if child.file.condition == "unreadable" and not (child.part and child.part.kind == "delta"):
            raise PublishError(
                f"{child.file.name}, a part of {place}, is missing or damaged, and an update cannot restore it. "
                "Nothing was changed. Run `hugesitemap generate`."
            )


def _changes_in(reading: Reading, workspace: Workspace) -> RowChanges:
    if isinstance(reading.source, _MarksDeletions):
        return reading.source.row_changes(workspace)
    return RowChanges(reading.source.batches(workspace), iter(()))


def _as_deletions(changes: RowChanges) -> RowChanges:
    locs: Iterator[list[str]] = chain((batch.locs for batch in changes.saved), changes.deleted, changes.named)
    return RowChanges(iter(()), locs)


def _changes_since(reading: Reading, published: PublishedSet, workspace: Workspace) -> Given | None:
    feed, key = reading.source, key_of(reading.facts.identity)
    if not isinstance(feed, ChangeFeed):
        return None
    # After an interrupted run, the entry point may speak of rows that some shard never got.
    times = [record.read_up_to for record in published.memory if record.key == key and published.is_orderly]
    since = min(filter(None, times), default=_THE_BEGINNING)
    changes = feed.changes(workspace, since)
    if feed.read_up_to and feed.read_up_to < since:  # The database's clock was wrong then, or is another's now.
        changes = feed.changes(workspace, _THE_BEGINNING)
    return changes and Given(reading.facts, changes)


def _memory_after(published: PublishedSet, feeds: Sequence[Reading], given: Sequence[Given], url_count: int) -> Memory:
    """A source's count follows the update if it is plain whose rows those were."""
    times = {key_of(each.facts.identity): each.record.read_up_to for each in reversed(feeds) if each.record.read_up_to}
    memory = [record._replace(read_up_to=times.get(record.key, record.read_up_to)) for record in published.memory]
    givers = {key_of(each.facts.identity) for each in given}
    places = [at for at, record in enumerate(memory) if len(memory) == 1 or givers == {record.key}]
    if len(places) == 1:
        growth = url_count - sum(child.file.mark.count for child in published.children if child.holds_site_urls)
        memory[places[0]] = memory[places[0]]._replace(urls=max(1, memory[places[0]].urls + growth))
    return memory
