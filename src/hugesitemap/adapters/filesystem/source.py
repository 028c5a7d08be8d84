"""A directory as a source: the walk, then what its options add."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...application.omissions import open_part
from ...application.ports import Workspace
from ...application.request import DirectoryRequest
from ...application.sources import Fate, SourceFacts
from ...domain.filters import FilterSpec, reason_for
from ...domain.model import SitemapEntry
from ...domain.sitemap.batch import Batch, default_priority_text
from ...domain.sitemap.dates import moment_of
from ...domain.tally import Tally
from ...domain.urls import host_of
from ..workers.disk_sort import DiskSorter
from ..workers.pool import open_workers
from .access import unreadable
from .advice import advice_on
from .folders import Folder, WalkSettings
from .own_files import identity_of
from .robots import TreeRobots
from .tree import Tree
from .walk import Walker


class DirectorySource:
    """Iterating it gives the walk alone: no page is read, and no robots.txt."""

    def __init__(self, directory: DirectoryRequest, filter_spec: FilterSpec, default_priority: float | None) -> None:
        self._tree = Tree(directory, filter_spec)
        self._default_priority = default_priority

    @property
    def facts(self) -> SourceFacts:
        """It is known by its URL, because builds and releases move from folder to folder."""
        tree = self._tree
        return SourceFacts(tree.url_prefix, str(tree.root), tree.directory.may_be_empty, (host_of(tree.url_prefix),))

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        tree, directory, tally = self._tree, self._tree.directory, Tally()
        robots = TreeRobots(tree, workspace.request).rules
        settings, root = tree.start(workspace.request, workspace.state.path, workspace.now)
        if self._holds_nothing(settings, root):
            workspace.tally.empty_directories[tree.url_prefix] = str(tree.root)
        batches = Walker(settings, root, workspace.workers, workspace.new_sorter, tally).batches(root)
        if directory.pages or directory.strip_extensions or directory.dating != "mtime":
            from .built_site import BuiltSite

            batches = BuiltSite(tree, replace(workspace, tally=tally)).entries(batches)
        priority, listed = default_priority_text(self._default_priority), 0
        for batch in filter(None, (open_part(batch, robots, tally) for batch in batches)):
            batch.priorities = [priority] * len(batch)
            listed += len(batch)
            yield batch
        tree.check_root()
        if directory.dating != "mtime":
            tally.skipped.pop("implausible_lastmod", None)
        workspace.tally.add_skips(tally)
        workspace.tally.warnings += tally.warnings
        workspace.tally.notes += [*tally.notes, *advice_on(tree, tally, listed)]

    def __iter__(self) -> Iterator[SitemapEntry]:
        settings, root = self._tree.start(None, None, int(time.time()))
        with open_workers(1) as workers:
            for batch in Walker(settings, root, workers, DiskSorter, Tally()).batches(root):
                for loc, lastmod in zip(batch.locs, batch.lastmods, strict=True):
                    yield SitemapEntry(loc, moment_of(lastmod) if lastmod else None, self._default_priority)

    def fates(self, locs: Sequence[str], workspace: Workspace) -> list[Fate]:
        from .fates import fates_of

        return fates_of(locs, self._tree, workspace)

    def standing_folder(self, url: str) -> str | None:
        if not url.startswith(self._tree.url_prefix):
            return None
        path = os.path.normpath(self._tree.path_of(url))
        # A link to a disk that is not mounted leads nowhere.
        return path if os.path.isdir(path) or os.path.islink(path) else None

    def _holds_nothing(self, settings: WalkSettings, root: Folder) -> bool:
        """As a mount point does whose disk is missing."""
        try:
            own_names = settings.own.by_folder().get(identity_of(os.stat(root.path)))

            def is_no_content(entry: os.DirEntry[str]) -> bool:
                cause = root.filter.ignored([entry.name], folders=entry.is_dir(follow_symlinks=False)).get(entry.name)
                is_output = own_names and re.fullmatch(own_names.regex, entry.name)
                return bool(is_output or (cause and reason_for(cause) in ("built_in_rule", "own_file")))

            with os.scandir(root.path) as entries:
                return all(map(is_no_content, entries))
        except OSError as error:
            raise unreadable(root.path, error) from error
