"""`lastmod = "content"`: each page is set against its digest and date in the published set."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...application.ports import Workspace
from ...domain.content_dates import Version, content_date
from ...domain.errors import UnreadableSitemapError
from ...domain.rows.dates import read_lone_date
from ...domain.settings import zone_named
from ...domain.sitemap.dates import plausible_seconds, seconds_of, utc_text
from ...domain.urls import origin_of, spell_all
from ..state.pages import Format1Dates, VersionLookup
from .page_reading import NO_BYTES
from .tree import Tree

_BUILDERS_SITEMAPS = ("sitemap.xml", "sitemap-index.xml", "sitemap_index.xml", "sitemap.xml.gz")
_WAYS_TO_END = re.compile(r"(?:/index)?\.html?$|/$")


class Renamed(NamedTuple):
    """An entry under the URL that it is listed by. It is sorted as a line of these texts."""

    url: str
    rank: str
    """Of two files with one URL, the lower stays."""
    loc: str
    """As walked."""
    lastmod: str
    digest: str
    format_1_digest: str
    modified: str
    """The page's own date."""
    extensions: str


class ContentDates:
    def __init__(self, tree: Tree, workspace: Workspace) -> None:
        self._tree = tree
        self._workspace = workspace
        self._plausible = plausible_seconds(workspace.now)
        self._zone = zone_named(workspace.request.timezone)
        self._published = VersionLookup(self._published_versions)
        self._builders = VersionLookup(self._builders_dates)
        self._format_1 = Format1Dates(workspace, tree.directory)
        if self._format_1 and any(digest for _, digest, _ in self._published_versions()):
            self._format_1.forget()
        self.migrates = bool(self._format_1)

    def digests_and_dates(self, entries: list[Renamed]) -> tuple[list[str], list[str]]:
        """One with no content, such as a folder without an index page, gets no date."""
        published = self._published.among([each.url for each in entries])
        dates, now = [""] * len(entries), utc_text(self._workspace.now)
        digests = [each.digest for each in entries]
        undecided: list[tuple[int, Renamed, Version | None]] = []
        for at, entry in enumerate(entries):
            earlier = published.get(entry.url)
            if earlier and earlier.digest and entry.digest == NO_BYTES:
                digests[at] = earlier.digest  # A build that ran out of disk has not edited the page.
            if earlier and earlier.digest == digests[at] and "" < earlier.lastmod <= now:
                dates[at] = entry.digest and earlier.lastmod
            elif entry.digest:
                undecided.append((at, entry, earlier))
        keys = {at: _page_key(entry.url) for at, entry, _ in undecided} if undecided and self._builders else {}
        builders = self._builders.among(list(keys.values()))
        for at, entry, earlier in undecided:
            dates[at] = self._date(entry, earlier, builders.get(keys.get(at, "")))
        return digests, dates

    def _date(self, entry: Renamed, earlier: Version | None, builders: Version | None) -> str:
        digest, given = entry.digest, [entry.modified, builders.lastmod if builders else ""]
        if earlier and not self._workspace.published_format:
            # Another program's date is only one more claim.
            given.insert(1, earlier.lastmod)
            earlier = None
        if self.migrates and (version := self._format_1.live_version(entry.loc, earlier and earlier.lastmod)):
            digest, earlier = entry.format_1_digest, version
        claims = [date for date in given if date and seconds_of(date) in self._plausible]
        return content_date(digest, earlier, [*claims, entry.lastmod], self._workspace.now)

    def close(self) -> None:
        self._published.close()
        self._builders.close()

    def _published_versions(self) -> Iterator[tuple[str, str, str]]:
        for batch in self._workspace.published_entries():
            rows = zip(batch.locs, batch.digests, batch.lastmods, strict=True)
            yield from (row for row in rows if row[0].startswith(self._tree.url_prefix))

    def _builders_dates(self) -> Iterator[tuple[str, str, str]]:
        for path in filter(os.path.isfile, (str(self._tree.root / name) for name in _BUILDERS_SITEMAPS)):
            try:
                yield from self._dates_in(path)
            except UnreadableSitemapError as error:
                self._workspace.tally.notes.append(f"The builder's sitemap may hold dates that were not read: {error}")

    def _dates_in(self, path: str) -> Iterator[tuple[str, str, str]]:
        from ..validation.entries import listed_entries, open_file

        with open_file(path, path) as sitemap:
            if sitemap.is_ours:
                return
        for batch in listed_entries(path, warn=lambda _: None):
            for url, text in zip(spell_all(batch.locs, self._tree.url_prefix), batch.lastmods, strict=True):
                if url and text and (date := read_lone_date(text, self._zone)):
                    yield _page_key(url), "", date


def _page_key(url: str) -> str:
    """A builder may spell a page in another way than we do, and may have been given another host."""
    return _WAYS_TO_END.sub("", url[len(origin_of(url)) - 1 :])
