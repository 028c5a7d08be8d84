"""The new set as it takes shape: each shard gets its name, and is kept as it is or handed to a worker."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from ...domain.errors import PublishError
from ...domain.publishing.naming import Part
from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.batch import PackedBatch
from ...domain.sitemap.digests import contents_digest, entries_digest
from ...domain.sitemap.limits import MAX_ENTRIES
from ...domain.sitemap.mark import DEFAULT_LEVEL, Mark
from ..tasks import TaskWindow
from .output import Output

_GZIP_WEIGHT = 8
"""How much more work an entry is when it is compressed as well."""


@dataclass
class DraftFile:
    part: Part | None
    """None for an entry point."""
    name: str
    staged: bool
    file: SitemapFile
    """Until its task has finished, a stand-in."""

    @property
    def weight(self) -> int:
        return self.file.mark.count * (_GZIP_WEIGHT if self.name.endswith(".gz") and self.part else 1)

    def written(self, file: SitemapFile) -> None:
        self.file = file


class Draft:
    def __init__(self, output: Output) -> None:
        self._output = output
        self.tasks = TaskWindow(output.workspace.workers)
        self._last_number: dict[tuple[str, str], int] = {}
        self.children: list[DraftFile] = []

    def new_part(self, first: Part, *, may_take_live_names: bool) -> Part:
        """The lowest free number of `first`'s kind and group."""
        published = self._output.published
        for number in count(self._last_number.get(first[:2], 0) + 1):
            part = first._replace(number=number)
            if part not in published.reserved and (may_take_live_names or part not in published.by_part):
                self._last_number[first[:2]] = number
                return part
        raise AssertionError

    def mark_for(self, name: str, part: Part | None, entries: PackedBatch, max_urls: int) -> Mark:
        level = self._output.workspace.request.gzip_level if name.endswith(".gz") else DEFAULT_LEVEL
        return Mark(
            part.text if part else "",
            entries.count,
            entries_digest(entries),
            contents=contents_digest(entries),
            max_urls=max_urls,
            level=level,
        )

    def add_child(self, part: Part, entries: PackedBatch, max_urls: int) -> None:
        self.write(self.plan_child(part, entries, max_urls), entries)

    def plan_child(self, part: Part, entries: PackedBatch, max_urls: int) -> DraftFile:
        """The caller has it written."""
        name = self._output.naming.child(part)
        before = self._output.published.by_part.get(part)
        self.append(child := planned(name, part, self.mark_for(name, part, entries, max_urls), before and before.file))
        return child

    def append(self, child: DraftFile) -> None:
        if len(self.children) == MAX_ENTRIES:
            raise PublishError(
                f"the site needs more than {MAX_ENTRIES:,} files, the most that a sitemap index can list. The "
                "published sitemap was left as it is. Raise max_urls, or divide the URLs among several sites."
            )
        self.children.append(child)

    def write(self, draft: DraftFile, entries: PackedBatch) -> None:
        if draft.staged:
            writer = self._output.writer(draft.name)
            self.tasks.run(writer, draft.file.mark, entries, urls=draft.weight, then=draft.written)


def planned(name: str, part: Part | None, mark: Mark, before: SitemapFile | None) -> DraftFile:
    if before and before.name == name and before.holds(mark):
        return DraftFile(part, name, False, before)
    return DraftFile(part, name, True, SitemapFile(name, "unreadable", mark))
