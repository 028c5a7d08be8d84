"""From one sorted stream to the site's shards and news files, and to their differences from the live set."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...domain.publishing.naming import Part
from ...domain.publishing.published import Child
from ...domain.publishing.screening import split_off_news
from ...domain.publishing.shards import Shard, ShardCutter, ranges_of
from ...domain.sections import MAIN, route
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.digests import entries_digest
from ...domain.sitemap.limits import MAX_NEWS_ENTRIES
from .change_log import DELTA, NEW, OLD, ChangeLog, differences
from .draft import Draft
from .output import Output


@dataclass(frozen=True)
class OnlyShard:
    """Not yet encoded: it is the entry point itself, unless deltas come to stand beside it."""

    part: Part
    entries: PackedBatch


class Sharding:
    def __init__(self, output: Output, draft: Draft, changes: ChangeLog) -> None:
        self._output, self._draft, self._changes = output, draft, changes
        self._published = published = output.published
        self._request = request = output.workspace.request
        self._max_urls = {MAIN: request.max_urls} | {
            section.name: section.max_urls or request.max_urls for section in request.sections
        }
        self._cutters = {
            section: ShardCutter(max_urls, ranges_of(self._shards_of(section), max_urls))
            for section, max_urls in self._max_urls.items()
        }
        self._news = ShardCutter(MAX_NEWS_ENTRIES)
        self._uncompared = {child.file.name: child for child in published.children if child.holds_site_urls}
        self._lists_changes = bool(published.children or request.changes_path)
        self.url_count = 0

    def add(self, batch: Batch) -> None:
        workspace = self._output.workspace
        self.url_count += len(batch)
        if not self._lists_changes:
            self._changes.count_as_added(batch)
        batch, news = split_off_news(batch, workspace.now, workspace.tally)
        if news:
            self._add_news(self._news.add(news))
        for section, share in route(batch, self._request.sections):
            for shard in self._cutters[section].add(share):
                self._add_shard(section, shard)

    def finish(self) -> OnlyShard | None:
        self._add_news(self._news.finish())
        last = [(section, shard) for section, cutter in self._cutters.items() for shard in cutter.finish()]
        only = None
        if not self._draft.children and [section for section, _ in last] == [MAIN]:
            shard = last.pop()[1]
            only = OnlyShard(self._part_for(MAIN, shard), shard.entries)
            self._compare(only.part, shard, entries_digest(shard.entries))
        for section, shard in last:
            self._add_shard(section, shard)
        for child in self._uncompared.values():
            self._run_comparison(None, child, OLD)
        if not self._published.is_orderly:
            for part, child in self._published.by_part.items():
                if part.kind == "delta":
                    self._run_comparison(None, child, DELTA)
        self._draft.wait()
        self._changes.settle()
        return only

    def _shards_of(self, section: str) -> Iterable[Child]:
        for child in self._published.children if self._published.is_adopted else ():
            is_entry_point = child.file.name in self._published.entry_points
            if (child.part and child.part[:2] == ("urls", section)) or (is_entry_point and section == MAIN):
                yield child

    def _part_for(self, section: str, shard: Shard) -> Part:
        if shard.owner and shard.owner.part:
            return shard.owner.part
        return self._draft.new_part(Part("urls", section, 1), may_take_live_names=self._cutters[section].is_first_cut)

    def _add_shard(self, section: str, shard: Shard) -> None:
        part = self._part_for(section, shard)
        self._compare(part, shard, self._draft.add_child(part, shard.entries, self._max_urls[section]).digest)

    def _add_news(self, shards: Iterable[Shard]) -> None:
        for shard in shards:
            part = self._draft.new_part(Part("news", "", 1), may_take_live_names=True)
            self._draft.add_child(part, shard.entries, MAX_NEWS_ENTRIES)

    def _compare(self, part: Part, shard: Shard, digest: str) -> None:
        before = shard.owner or self._published.by_part.get(part)
        if before:
            self._uncompared.pop(before.file.name, None)
        if self._lists_changes and not (before and self._published.is_orderly and before.file.mark.digest == digest):
            self._run_comparison((NEW + part.text, shard.entries), before, OLD)

    def _run_comparison(self, new: tuple[str, PackedBatch] | None, before: Child | None, side: str) -> None:
        # A name may hold any character; its place among the children is a safe label.
        old = before and (
            f"{side}{self._output.published.place_of[before.file.name]}",
            self._output.reader(before.file),
        )
        urls = (new[1].count if new else 0) + (before.file.mark.count if before else 0)
        # Where a URL may stand twice, an entry that one file lost proves nothing until all files are seen.
        cancel = self._published.is_orderly
        self._draft.run(differences, new, old, cancel, urls=urls, then=self._changes.add_differences)
