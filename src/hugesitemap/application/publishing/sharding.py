"""From one sorted stream to the site's shards and news files, and to their differences from the live set."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from ...domain.publishing.naming import Part
from ...domain.publishing.published import Child
from ...domain.publishing.screening import split_off_news
from ...domain.publishing.shards import Shard, ShardCutter, ranges_of
from ...domain.sections import MAIN, Router
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.digests import entries_digest
from ...domain.sitemap.limits import MAX_BYTES, MAX_NEWS_ENTRIES
from .change_log import ChangeLog
from .comparer import Comparer
from .draft import Draft, DraftFile
from .output import Output
from .shelf import Shelf

_MOST_SECTIONS_AT_ONCE = 3
"""Each holds up to two shards in memory, so more than these wait on disk."""
_MOST_ENTRY_POINT_BYTES = MAX_BYTES - (1 << 20)
"""Its mark also holds what is remembered of each source."""


@dataclass(frozen=True)
class OnlyShard:
    """Not yet encoded: it is the entry point itself, unless deltas come to stand beside it."""

    part: Part
    entries: PackedBatch


class Sharding:
    def __init__(self, output: Output, draft: Draft, changes: ChangeLog) -> None:
        self._output, self._draft, self._changes = output, draft, changes
        self._published = output.published
        self._request = request = output.workspace.request
        self._max_urls = {MAIN: request.max_urls} | {
            section.name: section.max_urls or request.max_urls for section in request.sections
        }
        self.ranges = {name: ranges_of(self._shards_of(name), most) for name, most in self._max_urls.items()}
        """Each section's published shards in order; none where it is to be cut afresh."""
        self._cutters = {name: ShardCutter(most, self.ranges[name]) for name, most in self._max_urls.items()}
        self._router = Router(request.sections)
        self._news = ShardCutter(MAX_NEWS_ENTRIES)
        self._shelf = Shelf(output.workspace, self._router) if len(request.sections) > _MOST_SECTIONS_AT_ONCE else None
        self._comparer = Comparer(output, draft, changes)
        self.url_count = 0

    def add(self, batch: Batch, sections: list[str] | None = None) -> None:
        """`sections` holds the one that each entry's source chose, or ""."""
        workspace = self._output.workspace
        if not self._comparer.is_needed:
            self._changes.count_as_added(batch)
        batch, news = split_off_news(batch, workspace.now, workspace.tally)
        self.add_news(news)
        if self._shelf:
            self.url_count += len(batch)
            self._shelf.put(batch, sections)
        else:
            for section, share in self._router.route(batch, sections):
                self.add_to(section, share)

    def add_to(self, section: str, batch: Batch) -> None:
        """Entries as they are to be published: with the section's defaults, and without news."""
        self.url_count += len(batch)
        self._add_shards(section, self._cutters[section].add(batch))

    def add_news(self, articles: Batch) -> None:
        if articles:
            self._add_news(self._news.add(articles))

    def keep(self, child: Child) -> None:
        """A file stays, unread. A shard must come in its turn among its section's entries, and be among `ranges`."""
        assert child.part
        if child.part.kind == "urls":
            self._add_shards(child.part.group, self._cutters[child.part.group].pass_over(child))
            self.url_count += child.file.mark.count
            self._comparer.pass_over(child)
        self._draft.append(DraftFile(child.part, child.file.name, False, child.file))

    def finish(self) -> OnlyShard | None:
        self._add_news(self._news.finish())
        for section, shares in groupby(self._shelf.by_section() if self._shelf else (), itemgetter(0)):
            for _, share in shares:
                self._add_shards(section, self._cutters[section].add(share))
            if section != MAIN:
                self._add_shards(section, self._cutters[section].finish())
        for section in self._request.sections:
            self._add_shards(section.name, self._cutters[section.name].finish())
        last, only = list(self._cutters[MAIN].finish()), None
        if not self._draft.children and len(last) == 1 and last[0].xml_bytes < _MOST_ENTRY_POINT_BYTES:
            only = OnlyShard(self._part_for(MAIN, last[0]), last[0].entries)
            self._comparer.compare(only.part, last.pop(), entries_digest(only.entries))
        self._add_shards(MAIN, last)
        self._comparer.finish()
        self._draft.tasks.finish()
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

    def _add_shards(self, section: str, shards: Iterable[Shard]) -> None:
        for shard in shards:
            part = self._part_for(section, shard)
            self._comparer.write_and_compare(
                self._draft.plan_child(part, shard.entries, self._max_urls[section]), shard
            )

    def _add_news(self, shards: Iterable[Shard]) -> None:
        for shard in shards:
            part = self._draft.new_part(Part("news", "", 1), may_take_live_names=True)
            self._draft.add_child(part, shard.entries, MAX_NEWS_ENTRIES)
