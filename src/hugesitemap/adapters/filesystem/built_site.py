"""A walked directory as a built site: its pages, their clean URLs, and dates that survive a rebuild."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from ...application.directory import LastmodMode
from ...application.ordering import in_order
from ...application.ports import Workspace
from ...application.request import DirectoryRequest, GenerateRequest
from ...domain.built_sites import INDEX_NAMES, UrlStyle, is_html, is_page
from ...domain.errors import ConfigurationError, SourceError
from ...domain.sitemap.batch import Batch
from ...domain.sitemap.dates import plausible_utc_texts
from ...domain.tally import Tally
from .content_dates import ContentDates
from .git_dates import GitDates
from .page_reading import FileReader, read_file
from .robots import TreeRobots

if TYPE_CHECKING:
    from .walk import TreeWalk

_FILES_AT_ONCE = 4_000
"""A page with many alternates takes kilobytes."""


def explain_page(
    walk: TreeWalk, directory: DirectoryRequest, loc: str, request: GenerateRequest
) -> tuple[str | None, str]:
    """For a URL that the walk lists: the URL that is published, or None and a clause that says why none is."""
    style = _style_of(walk, directory)
    if not directory.pages:
        return style.listed_url(loc), ""
    if loc.endswith("/") and not (loc := _index_of(walk, loc)):
        return None, "it has no index.html, and pages = true lists only pages"
    if not is_page(loc):
        return None, "it is neither HTML nor PDF, and pages = true lists only those"
    url, robots = style.listed_url(loc), TreeRobots(walk, request)
    if not robots.allows(url):
        return None, f"it is forbidden by {robots.rule_against(url)}"
    if is_html(loc) and (clause := read_file(loc, walk.path_of(loc), style).clause):
        return None, clause
    return url, ""


class BuiltSite:
    def __init__(self, walk: TreeWalk, directory: DirectoryRequest) -> None:
        if directory.lastmod not in get_args(LastmodMode):
            choices = ", ".join(get_args(LastmodMode))
            raise ConfigurationError(f"lastmod of a directory is {directory.lastmod!r}. Give one of {choices}.")
        self._walk = walk
        self._directory = directory
        self._style = _style_of(walk, directory)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        try:
            entries = self._entries(workspace)
            yield from in_order(entries, workspace) if self._style.renames else filter(None, entries)
        except sqlite3.Error as error:
            raise SourceError(
                f"cannot keep track of the files in {self._walk.root}: {error}. The published sitemap was left as "
                f"it is. Free some space for {workspace.state.path} and in the temporary folder."
            ) from error

    def _entries(self, workspace: Workspace) -> Iterator[Batch]:
        """Stages see each entry under the URL it was walked by, and so in order. Renaming comes last."""
        walk, directory, style, tally = self._walk, self._directory, self._style, workspace.tally
        with ExitStack() as cleanup:
            robots = TreeRobots(walk, workspace.request) if directory.pages else None
            git = content = None
            if directory.lastmod == "git":
                git = cleanup.enter_context(closing(GitDates(walk.root, workspace.now)))
            elif directory.lastmod == "content":
                content = cleanup.enter_context(closing(ContentDates(workspace, directory, style)))
            reader = FileReader(workspace, directory, style) if directory.pages or content else None
            for batch in self._walked(workspace):
                if robots:
                    batch = self._allowed_pages(batch, robots, tally)
                if reader:
                    batch, digests = self._read(batch, reader, tally)
                    if content:
                        batch.lastmods = content.dates(batch.locs, self._file_mtimes(batch, workspace.now), digests)
                if git:
                    paths = [self._file_of(loc)[len(walk.url_prefix) :] for loc in batch.locs]
                    batch.lastmods = git.dates(paths, tally)
                elif directory.lastmod == "none":
                    batch.lastmods = [""] * len(batch)
                if style.renames:
                    batch.locs = list(map(style.listed_url, batch.locs))
                yield batch
            for stage in filter(None, (reader, content)):
                stage.finish()
            if git:
                tally.warnings += git.warnings()

    def _walked(self, workspace: Workspace) -> Iterator[Batch]:
        tally = workspace.tally
        own = Tally(empty_directories=tally.empty_directories, warnings=tally.warnings)
        for batch in self._walk.batches(replace(workspace, tally=own)):
            yield from (batch[start : start + _FILES_AT_ONCE] for start in range(0, len(batch), _FILES_AT_ONCE))
        if self._directory.lastmod != "mtime":
            own.skipped.pop("implausible_lastmod", None)
        tally.add_skips(own)

    def _allowed_pages(self, batch: Batch, robots: TreeRobots, tally: Tally) -> Batch:
        keep = list(map(is_page, batch.locs))
        others = [loc for loc, kept in zip(batch.locs, keep, strict=True) if not kept]
        tally.skip_all("not_a_page", [loc for loc in others if loc[-1] != "/"])
        tally.skip_all("no_index_page", [loc for loc in others if loc[-1] == "/" and not _index_of(self._walk, loc)])
        batch = batch.where(keep)
        if robots.has_rules:
            keep = [robots.allows(self._style.listed_url(loc)) for loc in batch.locs]
            tally.skip_all("robots_txt", [loc for loc, kept in zip(batch.locs, keep, strict=True) if not kept])
            batch = batch.where(keep)
        return batch

    def _read(self, batch: Batch, reader: FileReader, tally: Tally) -> tuple[Batch, list[str]]:
        """The entries that stay, with their alternates, and the digest of each."""
        every_file, path_of = self._directory.lastmod == "content", self._walk.path_of
        files = [(loc, self._file_of(loc)) for loc in batch.locs if every_file or is_html(loc)]
        known = reader.facts([(loc, path_of(file)) for loc, file in files if file])
        keep, digests = [True] * len(batch), list[str]()
        for at, loc in enumerate(batch.locs):
            facts = known.get(loc)
            if facts is None:
                digests.append("")
            elif facts.reason:
                keep[at] = False
                tally.skip(facts.reason, f"{loc.removeprefix(self._walk.url_prefix)}: {facts.clause}")
            else:
                digests.append(facts.digest)
                batch.extensions[at] = facts.extensions
                if facts.invalid_alternates:
                    dropped = facts.invalid_alternates.split("\n")
                    tally.skip_all("invalid_hreflang", [f"{each} on {loc}" for each in dropped])
        return batch.where(keep), digests

    def _file_mtimes(self, batch: Batch, now: int) -> list[str]:
        mtimes = batch.lastmods.copy()
        for at, loc in enumerate(batch.locs):
            if loc[-1] == "/" and (index := _index_of(self._walk, loc)):
                with suppress(OSError):
                    [mtimes[at]] = plausible_utc_texts([int(os.path.getmtime(self._walk.path_of(index)))], now)
        return mtimes

    def _file_of(self, loc: str) -> str:
        """A folder has no content or commit of its own: its index page, if any, stands for it."""
        return _index_of(self._walk, loc) if loc[-1] == "/" else loc


def _style_of(walk: TreeWalk, directory: DirectoryRequest) -> UrlStyle:
    return UrlStyle(walk.url_prefix, pages=directory.pages, strip_extensions=directory.strip_extensions)


def _index_of(walk: TreeWalk, folder: str) -> str:
    return next((folder + name for name in INDEX_NAMES if os.path.isfile(walk.path_of(folder + name))), "")
