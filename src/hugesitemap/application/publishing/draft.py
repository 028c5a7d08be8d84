"""The new set as it takes shape: each shard gets its name, and is kept as it is or handed to a worker."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from ...domain.errors import PublishError
from ...domain.publishing.naming import Part
from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.batch import PackedBatch
from ...domain.sitemap.digests import contents_digest, entries_digest
from ...domain.sitemap.limits import MAX_ENTRIES
from ...domain.sitemap.mark import DEFAULT_LEVEL, Mark
from .output import Output

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")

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


class Draft:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._workers = output.workspace.workers
        self._running: deque[tuple[Future[Any], Callable[[Any], object]]] = deque()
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

    def add_child(self, part: Part, entries: PackedBatch, max_urls: int) -> Mark:
        name = self._output.naming.child(part)
        mark = self.mark_for(name, part, entries, max_urls)
        before = self._output.published.by_part.get(part)
        self.append(self.file(name, part, mark, entries, before and before.file))
        return mark

    def append(self, child: DraftFile) -> None:
        if len(self.children) == MAX_ENTRIES:
            raise PublishError(
                f"the site needs more than {MAX_ENTRIES:,} files, the most that a sitemap index can list. The "
                "published sitemap was left as it is. Raise max_urls, or divide the URLs among several sites."
            )
        self.children.append(child)

    def file(
        self, name: str, part: Part | None, mark: Mark, entries: PackedBatch, before: SitemapFile | None
    ) -> DraftFile:
        if before and before.name == name and before.holds(mark):
            return DraftFile(part, name, False, before)
        draft = DraftFile(part, name, True, SitemapFile(name, "unreadable"))
        urls = entries.count * (_GZIP_WEIGHT if name.endswith(".gz") and part else 1)
        self.run(self._output.writer(name), mark, entries, urls=urls, then=lambda file: setattr(draft, "file", file))
        return draft

    def run(self, function: Callable[..., T], *arguments: object, urls: int, then: Callable[[T], object]) -> None:
        """Waits while the workers are all busy, so that shards do not pile up in memory."""
        self._running.append((self._workers.submit(function, *arguments, urls=urls), then))
        self.wait(self._workers.jobs)

    def wait(self, still_running: int = 0) -> None:
        while self._running and (len(self._running) > still_running or self._running[0][0].done()):
            future, then = self._running.popleft()
            then(future.result())
