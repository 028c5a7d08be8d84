"""A directory as a source: scans run side by side on the workers, and their batches are put in order here."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from ...application.ports import LineSorter, Workers, Workspace
from ...application.request import DirectoryRequest, GenerateRequest, absolute
from ...application.tasks import results_in_order
from ...domain.errors import ConfigurationError, SourceError
from ...domain.filters import BUILT_IN, OWN, FilterSpec
from ...domain.model import SitemapEntry
from ...domain.sitemap.batch import Batch, default_priority_text
from ...domain.sitemap.dates import moment_of, utc_text
from ...domain.tally import Tally
from ...domain.urls import folder_url, path_spelled_as
from ..filter_rules import root_filter
from ..workers.disk_sort import DiskSorter
from ..workers.pool import open_workers
from .folders import Folder, FolderReader, WalkSettings, mtime_of, unreadable
from .own_files import OwnFiles, identity_of
from .scan import FolderKeys, Remainder, Scanned, dated_batch, newest_entries, scan

if TYPE_CHECKING:
    from concurrent.futures import Future
    from pathlib import Path

URLS_PER_TASK = 12_000


class TreeWalk:
    def __init__(self, directory: DirectoryRequest, filter_spec: FilterSpec, default_priority: float | None) -> None:
        if not os.fspath(directory.root):
            raise ConfigurationError("the path of a directory is empty. Name the folder to list.")
        self.root = absolute(directory.root)
        self.url_prefix = folder_url(directory.url_prefix, "url")
        self._directory = directory
        self._filter_spec = filter_spec
        self._default_priority = default_priority
        # Now, because preparing the output would create a missing root that holds it.
        self._check_root()

    def path_of(self, loc: str) -> str:
        return os.path.join(self.root, path_spelled_as(loc[len(self.url_prefix) :]))

    def start(self, request: GenerateRequest | None, state: Path | None, now: int) -> tuple[WalkSettings, Folder]:
        own = OwnFiles.of(self._filter_spec, request, state)
        directory_urls = self._directory.directory_urls is not False
        settings = WalkSettings(
            str(self.root), self._filter_spec, own, self._directory.follow_symlinks, directory_urls, now
        )
        return settings, Folder(
            os.path.join(self.root, ""), self.url_prefix, root_filter(self._filter_spec, own.patterns)
        )

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        settings, root = self.start(workspace.request, workspace.state.path, workspace.now)
        if self._holds_nothing(settings, root):
            workspace.tally.empty_directories[self.url_prefix] = str(self.root)
        priority = default_priority_text(self._default_priority)
        for batch in _Walker(settings, root, workspace.workers, workspace.new_sorter, workspace.tally).batches(root):
            batch.priorities = [priority] * len(batch)
            yield batch
        self._check_root()

    def __iter__(self) -> Iterator[SitemapEntry]:
        settings, root = self.start(None, None, int(time.time()))
        with open_workers(1) as workers:
            for batch in _Walker(settings, root, workers, DiskSorter, Tally()).batches(root):
                for loc, lastmod in zip(batch.locs, batch.lastmods, strict=True):
                    yield SitemapEntry(loc, moment_of(lastmod) if lastmod else None, self._default_priority)

    def _check_root(self) -> None:
        if not os.path.isdir(self.root):
            raise SourceError(
                f"{self.root} is not a directory, so the published sitemap was left as it is. "
                "Mount it, or correct its path."
            )

    def _holds_nothing(self, settings: WalkSettings, root: Folder) -> bool:
        try:
            own_names = settings.own.by_folder().get(identity_of(self.root.stat()))

            def is_no_content(name: str) -> bool:
                match = root.filter.ignored([name], folders=True).get(name)
                is_output = own_names and re.fullmatch(own_names.regex, name)
                return bool(is_output or (match and match.rule.source in (BUILT_IN, OWN)))

            with os.scandir(root.path) as entries:
                return all(is_no_content(entry.name) for entry in entries)
        except OSError as error:
            raise unreadable(root.path, error) from error


@dataclass
class _Walker:
    settings: WalkSettings
    root: Folder | None
    workers: Workers
    new_sorter: Callable[[], LineSorter]
    tally: Tally

    def batches(self, start: Folder) -> Generator[Batch]:
        """A doubtful folder stays if the next certain entry lies in it."""
        waiting = Batch()
        for scanned in self._scans(start):
            self.tally.add_skips(scanned.tally)
            if waiting or scanned.doubtful:
                doubtful = [*range(len(waiting)), *(len(waiting) + at for at in scanned.doubtful)]
                waiting.extend(scanned.entries.unpacked())
                batch, waiting = self._settled(waiting, doubtful)
                yield from filter(None, [batch])
            else:
                yield from scanned.entries.batches()
        self.tally.skip_all("nothing_kept_inside", waiting.locs)

    def _settled(self, batch: Batch, doubtful: list[int]) -> tuple[Batch, Batch]:
        stays = [True] * len(batch)
        waits = [False] * len(batch)
        following, last, undecided = batch.locs[-1], len(batch), True
        for at in reversed(doubtful):
            if at + 1 != last:
                following, undecided = batch.locs[at + 1], False
            last = at
            holds_following = following.startswith(batch.locs[at])
            stays[at], waits[at] = holds_following and not undecided, holds_following and undecided
        self.tally.skip_all("nothing_kept_inside", [batch.locs[at] for at in doubtful if not stays[at] | waits[at]])
        return batch.where(stays), batch.where(waits) if any(waits) else Batch()

    def _scans(self, start: Folder) -> Iterator[Scanned]:
        """`agenda` is the rest of the walk, next item last. Only the next few tasks run, which bounds memory."""
        agenda: list[Future[Scanned] | Iterator[FolderKeys] | Folder] = [start]
        while agenda:
            self._start_next_tasks(agenda)
            item = agenda.pop() if agenda else None
            if isinstance(item, Folder):
                own_entry, listings = self._open(item)
                agenda.append(listings)
                yield own_entry
            elif item and not isinstance(item, Iterator):
                scanned = item.result()
                agenda += [_pieces(rest) if isinstance(rest, Remainder) else rest for rest in reversed(scanned.rest)]
                self._start_next_tasks(agenda)
                yield scanned

    def _start_next_tasks(self, agenda: list[Future[Scanned] | Iterator[FolderKeys] | Folder]) -> None:
        at, ahead = len(agenda) - 1, 2 * self.workers.jobs
        while at >= 0 and ahead:
            item = agenda[at]
            if isinstance(item, Folder):
                return
            if not isinstance(item, Iterator):
                at, ahead = at - 1, ahead - 1
            elif listing := next(item, None):
                agenda.insert(
                    at + 1, self.workers.submit(scan, self.settings, listing, URLS_PER_TASK, urls=URLS_PER_TASK)
                )
                ahead -= 1
            else:
                del agenda[at]
                at -= 1

    def _open(self, unopened: Folder) -> tuple[Scanned, Iterator[FolderKeys]]:
        """Open a folder of any size, by sorting its names on disk."""
        own_entry = Scanned()
        is_root = unopened is self.root
        sorter = self.new_sorter()
        with closing(FolderReader(self.settings, own_entry.tally)) as reader:
            entered = reader.enter(unopened)
            if entered is None:
                if is_root and self.settings.directory_urls:
                    own_entry.entries = Batch([unopened.url]).packed()
                return own_entry, iter(())
            folder, status = entered
            for keys in reader.keys(folder, status):
                sorter.add(keys)

        def listings() -> Iterator[FolderKeys]:
            return (FolderKeys(folder, keys) for keys in sorter.sorted_chunks())

        if self.settings.directory_urls:
            holds_output = reader.holds_output(status)
            if holds_output:
                newest = self._newest_time(listings())
                own_entry.entries = Batch([folder.url], [utc_text(newest) if newest else ""]).packed()
            else:
                own_entry.entries = dated_batch([folder.url], [mtime_of(status)], self.settings.now, own_entry.tally)
            if not is_root and (holds_output or not folder.filter.kept_whole):
                own_entry.doubtful.append(0)
        return own_entry, listings()

    def _newest_time(self, listings: Iterable[FolderKeys]) -> int:
        listings = iter(listings)
        first = next(listings, None)
        if first is None:
            return 0
        newest = 0
        tasks = (((self.settings, listing), len(listing.keys)) for listing in chain([first], listings))
        for newest_file, folders in results_in_order(self.workers, newest_entries, tasks):
            newest = max(newest, newest_file)
            listed = (time for time, key in folders if time > newest and self._has_own_date(first.folder.child(key)))
            newest = next(listed, newest)
        return newest

    def _has_own_date(self, folder: Folder) -> bool:
        with closing(FolderReader(self.settings, Tally())) as reader:
            entered = reader.enter(folder)
        if entered is None or reader.holds_output(entered[1]):
            return False
        return folder.filter.kept_whole or has_entries(self.settings, folder)


def has_entries(settings: WalkSettings, folder: Folder) -> bool:
    """Whether a walk would list the folder or anything in it."""
    with open_workers(1) as workers:
        return any(_Walker(settings, None, workers, DiskSorter, Tally()).batches(folder))


def _pieces(rest: Remainder) -> Iterator[FolderKeys]:
    (folder, keys), size = rest
    return (FolderKeys(folder, keys[start : start + size]) for start in range(0, len(keys), size))
