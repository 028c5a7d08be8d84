"""Everything that can be told from one file, and the little that must be kept to compare it with others."""

from __future__ import annotations

import operator
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from ..sitemap.limits import MAX_BYTES, MAX_ENTRIES, MAX_NEWS_ENTRIES
from ..urls import origin_of
from .extension_faults import alternate_faults, alternates_of, extension_faults, link_targets
from .fields import Faults, changefreq_faults, lastmod_faults, loc_faults, priority_faults, spellings
from .findings import Findings
from .outcome import FileKind
from .places import MOST_FILES, Place
from .raw import RawBatch, RefusedFileError
from .statistics import SiteStatistics

_SUBJECTS = ("news:news", "video:video", "image:image")


class Listed(NamedTuple):
    """The usable URLs of a batch, spelled."""

    urls: list[str]
    lines: list[int]
    links: list[tuple[str, str, int]]
    """Page, alternate and line, for each hreflang link to another page."""


@dataclass
class FileCheck:
    place: Place
    now: int
    statistics: SiteStatistics | None = None
    is_index: bool = False
    is_feed: bool = False
    is_ours: bool = False
    refused: bool = False
    findings: Findings = field(default_factory=Findings)
    size: int = 0
    entries: int = 0
    entries_with: Counter[str] = field(default_factory=Counter[str])
    """By the tag of an extension."""
    usable: int = 0
    lowest: str = ""
    highest: str = ""
    ascending: bool = True
    """Strictly, which rules out duplicates within the file."""
    dated: int = 0
    some_dates: set[str] = field(default_factory=set[str])
    """Enough to tell whether all are the same."""
    has_links: bool = False
    children: list[tuple[str, int]] = field(default_factory=list[tuple[str, int]])
    _scopes: tuple[str, ...] = ()

    @property
    def kind(self) -> FileKind:
        if self.refused and not self.entries:
            return "unreadable"
        if self.is_index:
            return "index"
        if self.place.is_delta:
            return "delta"
        if self.is_feed:
            return "feed"
        return "news" if self.subject == "news:news" else "urls"

    @property
    def subject(self) -> str:
        """The extension that every entry has, as in a separate news, video or image sitemap."""
        return next((tag for tag in _SUBJECTS if self.entries_with[tag] == self.entries > 0), "")

    @property
    def adds_pages(self) -> bool:
        """Our deltas and news files only repeat what our shards list."""
        repeats = self.kind == "delta" or (self.kind == "news" and self.is_ours)
        return not self.is_index and not (repeats and self.place.parent)

    def note(self, code: str, line: int, detail: str, url: str = "") -> None:
        self.findings.add(code, self.place.name, line, detail, url)

    def refuse(self, refusal: RefusedFileError) -> None:
        self.refused = True
        if refusal.code == "unreadable" and self.place.parent:
            detail = f"{self.place.name}: {refusal.cause}"
            self.findings.add("child-missing", self.place.parent.name, self.place.line, detail, self.place.url)
        else:
            self.note(refusal.code, refusal.line, refusal.cause)

    def take(self, batch: RawBatch) -> Listed:
        for flaw in batch.flaws:
            self.note(*flaw)
        if not batch:
            return Listed([], [], [])
        if self.entries <= MAX_ENTRIES < self.entries + len(batch):
            self.note("too-many-entries", batch.lines[MAX_ENTRIES - self.entries], f"entry {MAX_ENTRIES + 1:,} is here")
        self.entries += len(batch)
        spelled = spellings(batch.locs)
        listed = Listed(list(filter(None, spelled)), list(compress(batch.lines, spelled)), [])
        for faults in (
            loc_faults(batch.locs, spelled),
            lastmod_faults(batch.lastmods, self.now),
            changefreq_faults(batch.changefreqs),
            priority_faults(batch.priorities),
            self._extension_faults(batch, spelled, listed) if any(batch.extensions) else (),
        ):
            for index, code, detail in faults:
                self.note(code, batch.lines[index], detail, batch.locs[index])
        if listed.urls:
            self._take_urls(listed)
        if self.is_index:
            self.children += list(zip(listed.urls, listed.lines, strict=True))[: MOST_FILES - len(self.children)]
        elif self.statistics:
            self.statistics.watch(RawBatch(spelled, batch.lastmods))
        self.dated += len(batch) - batch.lastmods.count("")
        if len(self.some_dates) < 2:
            self.some_dates.update(sorted(set(batch.lastmods) - {""})[:2])
        return listed

    def finish(self, size: int, *, declares_news: bool) -> None:
        self.size = size
        if size > MAX_BYTES:
            self.note("too-many-bytes", 0, f"{'at least ' if self.refused else ''}{size:,} bytes")
        if (articles := self.entries_with["news:news"]) > MAX_NEWS_ENTRIES:
            self.note("news-too-many", 0, f"{articles:,} articles")
        if not (self.entries or self.refused):
            self.note("news-empty" if declares_news else "empty-file", 0, "it has no entries")

    def _take_urls(self, listed: Listed) -> None:
        urls = listed.urls
        self.ascending = self.ascending and self.highest < urls[0] and all(map(operator.lt, urls, urls[1:]))
        lowest, highest = (urls[0], urls[-1]) if self.ascending else (min(urls), max(urls))
        self.lowest, self.highest = min(lowest, self.lowest or lowest), max(highest, self.highest)
        self.usable += len(urls)
        # Of a file on disk we know only that all its URLs must be on one site.
        scopes = self._scopes = self._scopes or self.place.scopes or (origin_of(urls[0]),)
        if self.is_feed:  # A feed at /blog/feed/ speaks for more than that folder.
            scopes = tuple(map(origin_of, scopes))
        if any(lowest.startswith(scope) and highest.startswith(scope) for scope in scopes):
            return
        for url, line in zip(urls, listed.lines, strict=True):
            if not url.startswith(scopes):
                self.note("loc-out-of-scope", line, f"{url} is not under {scopes[0]}", url)

    def _extension_faults(self, batch: RawBatch, spelled: list[str], listed: Listed) -> Faults:
        targets = link_targets(batch.extensions)
        for index, (nodes, url) in enumerate(zip(batch.extensions, spelled, strict=True)):
            for tag in {node[0] for node in nodes}.intersection(_SUBJECTS):
                self.entries_with[tag] += 1
            for code, detail in extension_faults(nodes, batch.locs[index], targets, self.now):
                yield index, code, detail
            if url and (alternates := alternates_of(nodes, targets)):
                for code, detail in alternate_faults(alternates, url):
                    yield index, code, detail
                self.has_links = True
                others = {target for _, target in alternates} - {url}
                listed.links.extend([(url, target, batch.lines[index]) for target in others])
