"""From one sorted stream to the site's shards and news files, and to their differences from the live set."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...domain.publishing.naming import Part
from ...domain.publishing.published import Child
from ...domain.publishing.screening import split_off_news
from ...domain.publishing.shards import Shard, ShardCutter, ranges_of
from ...domain.sections import MAIN, Router
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.digests import entries_digest
from ...domain.sitemap.limits import MAX_NEWS_ENTRIES
from .change_log import DELTA, NEW, OLD, ChangeLog, differences
from .draft import Draft, DraftFile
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
        self.ranges = {name: ranges_of(self._shards_of(name), most) for name, most in self._max_urls.items()}
        """Each section's published shards in order; none where it is to be cut afresh."""
        self._cutters = {name: ShardCutter(most, self.ranges[name]) for name, most in self._max_urls.items()}
        self._router = Router(request.sections)
        self._news = ShardCutter(MAX_NEWS_ENTRIES)
        self._uncompared = {child.file.name: child for child in published.children if child.holds_site_urls}
        self._lists_changes = bool(published.children or request.changes_path)
        self.url_count = 0

    def add(self, batch: Batch, sections: list[str] | None = None) -> None:
        """`sections` holds the one that each entry's source chose, or ""."""
        workspace = self._output.workspace
        if not self._lists_changes:
            self._changes.count_as_added(batch)
        batch, news = split_off_news(batch, workspace.now, workspace.tally)
        self.add_news(news)
        for section, share in self._router.route(batch, sections):
            self.add_to(section, share)

    def add_to(self, section: str, batch: Batch) -> None:
        """Entries as they are to be published: with the section's defaults, and without news."""
        self.url_count += len(batch)
        for shard in self._cutters[section].add(batch):
            self._add_shard(section, shard)

    def add_news(self, articles: Batch) -> None:
        if articles:
            self._add_news(self._news.add(articles))

    def keep(self, child: Child) -> None:
        """A file stays, unread. A shard must come in its turn among its section's entries, and be among `ranges`."""
        assert child.part
        if child.part.kind == "urls":
            for shard in self._cutters[child.part.group].pass_over(child):
                self._add_shard(child.part.group, shard)
            self.url_count += child.file.mark.count
            del self._uncompared[child.file.name]
        self._draft.append(DraftFile(child.part, child.file.name, False, child.file))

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
