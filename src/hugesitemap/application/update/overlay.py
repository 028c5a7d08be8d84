"""Laying edits over the published set. A shard that no edit falls in is not even read."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING

from ...domain.publishing.screening import split_off_news
from ...domain.publishing.shards import may_join
from ...domain.sections import MAIN, Router
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.tally import Tally
from ..ordering import LineCursor, in_order, merge
from ..tasks import results_in_order

if TYPE_CHECKING:
    from ...domain.publishing.published import Child, SitemapFile
    from ..publishing.output import Output
    from ..publishing.sharding import Sharding
    from .edits import Edited, Edits

_NEWS = "~news"
"""Stands for the news files among the names of sections, after all of which it sorts."""
_BEYOND_ANY_URL = "\x7f"


class Overlay:
    def __init__(self, output: Output, sharding: Sharding, *, sources_choose: bool) -> None:
        self._output, self._sharding, self._workspace = output, sharding, output.workspace
        sections = output.workspace.request.sections
        self._router = Router(sections)
        self._sources_choose = sources_choose or any(section.match is None for section in sections)
        """If so, a URL does not tell which section it is in."""
        self._shards = [child for child in output.published.children if child.holds_site_urls]
        self._news = [child for child in output.published.children if child.part and child.part.kind == "news"]
        keeps_ranges = self._boundaries_hold()
        self._ranges = {name: ranges if keeps_ranges else ranges[:0] for name, ranges in sharding.ranges.items()}
        self._saved, self._struck = self._workspace.new_sorter(), self._workspace.new_sorter()
        """Lines that start with a section: entries to add to it, and URLs to take out of its files."""
        self._touched: set[str] = set()
        self._most_lost: Counter[str] = Counter()
        """Both are by the name of a file."""

    def lay(self, edits: Edits) -> None:
        for child in () if any(self._ranges.values()) else self._shards:
            section = _section_of(child) if self._sources_choose and _section_of(child) in self._ranges else ""
            for batch in self._output.reader(child.file)():
                edits.add_published(batch, section)
        for edited in edits:
            self._sort_by_section(edited)
        kept = self._kept()
        rewritten = [each.owner for name in sorted(self._ranges) for each in self._ranges[name]]
        tasks = (((self._output.reader(c.file),), c.file.mark.count) for c in rewritten if c.file.name not in kept)
        contents = results_in_order(self._workspace.workers, _packed, tasks)
        saved, struck = LineCursor(self._saved), LineCursor(self._struck)
        for section, ranges in sorted(self._ranges.items()):
            ends = [each.start for each in ranges[1:]] + [_BEYOND_ANY_URL]
            for owner, end in zip([each.owner for each in ranges] or [None], ends, strict=True):
                if owner and owner.file.name in kept:
                    self._sharding.keep(owner)
                    continue
                for batch in _laid_over(next(contents).batches() if owner else (), section, end, saved, struck):
                    self._sharding.add_to(section, batch)
        for batch in _laid_over(self._recent_news(), _NEWS, _BEYOND_ANY_URL, saved, struck):
            self._sharding.add_news(batch)

    def _boundaries_hold(self) -> bool:
        """If not, as after an interrupted run or a change of settings, every entry is read and placed afresh."""
        owners = {each.owner.file.name for ranges in self._sharding.ranges.values() for each in ranges}
        if not self._output.published.is_orderly or any(child.file.name not in owners for child in self._shards):
            return False
        return self._sources_choose or all(
            section == _section_of(child)
            for child in self._shards
            for section, _ in self._router.route(Batch([child.file.first, child.file.last]))
        )

    def _sort_by_section(self, edited: Edited) -> None:
        entries, articles = split_off_news(edited.entries, self._workspace.now, self._workspace.tally)
        self._saved.add([f"{_NEWS}\t{line}" for line in articles.lines()])
        self._struck.add([f"{_NEWS}\t{loc}" for loc in edited.superseded if self._news])
        section_of: dict[str, str] = {}
        for section, share in self._router.route(entries, edited.sections) if entries else ():
            self._saved.add([f"{section}\t{line}" for line in share.lines_with_digests()])
            section_of |= dict.fromkeys(share.locs, section)
            self._touched.update(file.name for _, file in self._files(section, share.locs))
        for section, locs in self._places_to_look(edited.superseded):
            found = [(loc, file) for loc, file in self._files(section, locs) if file.first <= loc <= file.last]
            self._struck.add([f"{section}\t{loc}" for loc, _ in found])
            self._most_lost.update(file.name for loc, file in found if section_of.get(loc) != section)

    def _places_to_look(self, locs: list[str]) -> Iterable[tuple[str, list[str]]]:
        if self._sources_choose or not locs:
            return [(section, locs) for section in self._ranges]
        return [(section, share.locs) for section, share in self._router.route(Batch(locs))]

    def _files(self, section: str, locs: list[str]) -> list[tuple[str, SitemapFile]]:
        """The published file whose range each URL falls in."""
        ranges, start = self._ranges[section], attrgetter("start")
        return [(loc, ranges[bisect_right(ranges, loc, key=start) - 1].owner.file) for loc in locs if ranges]

    def _kept(self) -> set[str]:
        """The files that stay unread. Those that a shrinking neighbour could join are read, for the cutter to judge."""
        naming, request = self._output.naming, self._workspace.request
        read = self._touched | self._most_lost.keys()
        for ranges in self._ranges.values():
            read |= may_join(ranges, self._most_lost)
        kept = [
            child
            for child in self._shards
            if child.part
            and child.file.name not in read
            and child.file.name == naming.child(child.part)
            and (not naming.gzip or child.file.mark.level == request.gzip_level)
        ]
        if len(kept) == 1 and _section_of(kept[0]) == MAIN and len(self._ranges[MAIN]) == 1:
            return set()  # If no other file is left, it becomes the entry point.
        return {child.file.name for child in kept}

    def _recent_news(self) -> Iterator[Batch]:
        published = (batch for child in self._news for batch in self._output.reader(child.file)())
        for batch in in_order(published, self._workspace):
            yield split_off_news(batch, self._workspace.now, Tally())[1]


def _section_of(child: Child) -> str:
    return child.part.group if child.part else MAIN


def _packed(read: Callable[[], Iterator[Batch]]) -> PackedBatch:
    """A task."""
    return PackedBatch.joined([batch.packed() for batch in read()])


def _laid_over(
    published: Iterable[Batch], section: str, end: str, saved: LineCursor, struck: LineCursor
) -> Iterator[Batch]:
    """One range of a section, which ends before the URL `end`."""
    prefix = f"{section}\t"

    def surviving() -> Iterator[Batch]:
        for batch in filter(None, published):
            for lines in struck.before(f"{prefix}{batch.locs[-1]}\0"):
                gone = {line.removeprefix(prefix) for line in lines if line.startswith(prefix)}
                batch = batch.where([loc not in gone for loc in batch.locs])
            yield batch

    added = (Batch.from_lines([line.removeprefix(prefix) for line in lines]) for lines in saved.before(prefix + end))
    # An entry that was only named meets its published self here, which outweighs it.
    return merge([surviving(), added], Tally())
