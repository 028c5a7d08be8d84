"""A walked directory as a built site: its pages, their clean URLs, and dates that survive a rebuild."""

from __future__ import annotations

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress

from ...application.ports import Workspace
from ...domain.built_sites import INDEX_NAMES, is_html, is_page
from ...domain.errors import ConfigurationError, SourceError
from ...domain.sitemap.batch import Batch
from ...domain.sitemap.dates import plausible_utc_texts
from ...domain.urls import folder_url
from .changed_files import with_facts
from .content_dates import ContentDates, Renamed
from .git_dates import GitDates
from .page_reading import Facts, Reading
from .tree import Tree

_MOST_PREFIXES = 1_000


class BuiltSite:
    def __init__(self, tree: Tree, workspace: Workspace) -> None:
        self._tree = tree
        self._directory = tree.directory
        self._workspace = workspace
        self._tally = workspace.tally
        self._pages_listed = 0
        self._other_prefixes = Counter[str]()

    def entries(self, walked: Iterable[Batch]) -> Iterator[Batch]:
        try:
            yield from self._entries(walked)
        except sqlite3.Error as error:
            raise SourceError(
                f"cannot keep track of the files in {self._tree.root}: {error}. The published sitemap was left as "
                f"it is. Free some space for {self._workspace.state.path} and in the temporary folder."
            ) from error

    def _entries(self, walked: Iterable[Batch]) -> Iterator[Batch]:
        """Files are read in the walk's order. Renaming breaks that order, so they are sorted again before dating."""
        tree, workspace, dating = self._tree, self._workspace, self._directory.dating
        with ExitStack() as cleanup:
            sorter = cleanup.enter_context(closing(workspace.new_sorter()))
            content = cleanup.enter_context(closing(ContentDates(tree, workspace))) if dating == "content" else None
            git = cleanup.enter_context(closing(GitDates(tree.root, workspace))) if dating == "git" else None

            def is_read(loc: str) -> bool:
                return content is not None or (self._directory.pages and is_html(loc))

            reading = Reading(
                tree.style, workspace.request.timezone, content is not None, bool(content and content.migrates)
            )
            batches = map(self._pages_of, walked) if self._directory.pages else walked
            for batch, facts in with_facts(batches, tree, reading, workspace, is_read):
                entries = self._renamed(batch, facts)
                if git:
                    dates = git.dates([tree.file_for(each.loc)[len(tree.url_prefix) :] for each in entries])
                    entries = [each._replace(lastmod=date) for each, date in zip(entries, dates, strict=True)]
                sorter.add(list(map("\t".join, entries)))
            self._check_prefix()
            for entries in self._once_each(sorter.sorted_chunks()):
                batch = Batch([each.url for each in entries], extensions=[each.extensions for each in entries])
                if content:
                    batch.digests, batch.lastmods = content.digests_and_dates(entries)
                else:
                    batch.lastmods = [each.lastmod for each in entries]
                yield batch
            if git:
                self._tally.warnings += git.warnings()

    def _pages_of(self, batch: Batch) -> Batch:
        keep = list(map(is_page, batch.locs))
        others = [loc for loc, kept in zip(batch.locs, keep, strict=True) if not kept]
        self._tally.skip_all("not_a_page", [loc for loc in others if loc[-1] != "/"])
        walked = set(batch.locs)
        doubtful = [loc for loc in others if loc + INDEX_NAMES[0] not in walked]  # The others need no look at the disk.
        self._tally.skip_all("no_index_page", [loc for loc in doubtful if not self._tree.file_for(loc)])
        return batch.where(keep)

    def _renamed(self, batch: Batch, all_facts: list[Facts]) -> list[Renamed]:
        entries: list[Renamed] = []
        for loc, mtime, facts in zip(batch.locs, batch.lastmods, all_facts, strict=True):
            if facts.reason:
                self._tally.skip(facts.reason, f"{loc.removeprefix(self._tree.url_prefix)}: {facts.clause}")
                if facts.prefix_that_fits and len(self._other_prefixes) < _MOST_PREFIXES:
                    self._other_prefixes[facts.prefix_that_fits] += 1
                continue
            if facts.invalid_alternates:
                dropped = facts.invalid_alternates.split("\n")
                self._tally.drop_all("invalid_hreflang", [f"{each} on {loc}" for each in dropped])
            self._pages_listed += is_html(loc)
            url = facts.canonical or self._tree.style.listed_url(loc)
            rank = "2" if facts.canonical or loc[-1] == "/" else "1"
            lastmod = self._own_time(loc, mtime)
            entries.append(
                Renamed(url, rank, loc, lastmod, facts.digest, facts.format_1_digest, facts.modified, facts.extensions)
            )
        return entries

    def _own_time(self, loc: str, mtime: str) -> str:
        if self._directory.dating == "content" and loc[-1] == "/":
            with suppress(OSError):
                index = self._tree.path_of(self._tree.file_for(loc) or loc)
                return plausible_utc_texts([int(os.path.getmtime(index))], self._workspace.now)[0]
        return "" if self._directory.dating == "none" else mtime

    def _once_each(self, chunks: Iterable[list[str]]) -> Iterator[list[Renamed]]:
        """No date may decide between two files with one URL: they would take turns, and each run would be a change."""
        last = ""
        for lines in chunks:
            entries: list[Renamed] = []
            for line in lines:
                entry = Renamed._make(line.split("\t"))
                if entry.url == last:
                    self._tally.skip("duplicate", last)
                else:
                    entries.append(entry)
                    last = entry.url
            yield entries

    def _check_prefix(self) -> None:
        """An older version of a manual may rightly name the pages of another directory of the site."""
        configured = {folder_url(each.url_prefix, "url") for each in self._workspace.request.directories}
        for prefix, count in self._other_prefixes.most_common(1):
            if count > max(1, self._pages_listed) and prefix not in configured and not self._directory.may_be_empty:
                raise ConfigurationError(
                    f"most pages in {self._tree.root} name a canonical URL under {prefix}, not under "
                    f'{self._tree.url_prefix}. The published sitemap was left as it is. Set url = "{prefix}" '
                    f"(--base-url {prefix}), or build the site for {self._tree.url_prefix}."
                )
