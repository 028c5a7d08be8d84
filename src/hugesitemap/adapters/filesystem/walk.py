"""Walking a tree: scans run side by side on the workers, and their batches are put in order here."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from ...application.ports import LineSorter, Workers
from ...application.tasks import results_in_order
from ...domain.sitemap.batch import Batch
from ...domain.sitemap.dates import utc_text
from ...domain.tally import Tally
from ..workers.disk_sort import DiskSorter
from ..workers.pool import open_workers
from .folders import Folder, FolderReader, WalkSettings, mtime_of
from .scan import FolderKeys, Remainder, Scanned, dated_batch, newest_entries, scan

URLS_PER_TASK = 12_000
_MOST_SMALL_RESULTS = 12
"""In the room of one task."""

_Item = Scanned | Future[Scanned] | Iterator[FolderKeys] | Folder


@dataclass
class Walker:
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
        """`agenda` is the rest of the walk, next item last."""
        agenda: list[_Item] = [start]
        while True:
            running = self._work_ahead(agenda)
            if not agenda:
                return
            item = agenda[-1]
            if isinstance(item, Scanned):
                agenda.pop()
                yield item
            elif isinstance(item, Folder):
                own_entry, listings = self._open(item)
                agenda[-1:] = [listings, own_entry]
            else:
                wait(running, return_when=FIRST_COMPLETED)

    def _work_ahead(self, agenda: list[_Item]) -> list[Future[Scanned]]:
        """Start the next few tasks, which bounds memory, and return those that still run.

        In an uneven tree most tasks turn out small, so a finished one takes up only the room of its entries.
        """
        running: list[Future[Scanned]] = []
        at, room = len(agenda) - 1, 2 * self.workers.jobs * URLS_PER_TASK
        while at >= 0 and room > 0:
            item = agenda[at]
            if isinstance(item, Folder):
                break
            if isinstance(item, Scanned):
                at, room = at - 1, room - item.entries.count - URLS_PER_TASK // _MOST_SMALL_RESULTS
            elif not isinstance(item, Future):
                if listing := next(item, None):
                    at += 1
                    agenda.insert(
                        at, self.workers.submit(scan, self.settings, listing, URLS_PER_TASK, urls=URLS_PER_TASK)
                    )
                else:
                    del agenda[at]
                    at -= 1
            elif item.done():
                scanned = item.result()
                rest = [_pieces(each) if isinstance(each, Remainder) else each for each in reversed(scanned.rest)]
                agenda[at : at + 1] = [*rest, scanned]
                at += len(rest)
            else:
                running.append(item)
                at, room = at - 1, room - URLS_PER_TASK
        return running

    def _open(self, unopened: Folder) -> tuple[Scanned, Iterator[FolderKeys]]:
        """Open a folder of any size, by sorting its names on disk."""
        own_entry = Scanned()
        is_root = unopened is self.root
        with closing(FolderReader(self.settings, own_entry.tally)) as reader:
            entered = reader.enter(unopened)
            if entered is None:
                if is_root and self.settings.directory_urls and "not_kept" in own_entry.tally.skipped:
                    own_entry.entries = Batch([unopened.url]).packed()
                return own_entry, iter(())
            folder, status = entered
            sorter, has_index = self.new_sorter(), False
            for keys in reader.keys(folder, status):
                has_index |= reader.take_index_script(folder, keys)
                sorter.add(keys)

        def listings() -> Iterator[FolderKeys]:
            return (FolderKeys(folder, keys) for keys in sorter.sorted_chunks())

        def last_listings() -> Iterator[FolderKeys]:
            with closing(sorter):
                yield from listings()

        if has_index or (self.settings.directory_urls and not folder.access.closed_by):
            holds_output = reader.holds_output(status)
            if holds_output:
                newest = self._newest_time(listings())
                own_entry.entries = Batch([folder.url], [utc_text(newest) if newest else ""]).packed()
            else:
                own_entry.entries = dated_batch([folder.url], [mtime_of(status)], self.settings.now, own_entry.tally)
            if not (is_root or has_index) and (holds_output or not folder.filter.listed_when_empty):
                own_entry.doubtful.append(0)
        return own_entry, last_listings()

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
        return folder.filter.listed_when_empty or has_entries(self.settings, folder)


def has_entries(settings: WalkSettings, folder: Folder) -> bool:
    """Whether a walk would list the folder or anything in it."""
    with open_workers(1) as workers:
        return any(Walker(settings, None, workers, DiskSorter, Tally()).batches(folder))


def _pieces(rest: Remainder) -> Iterator[FolderKeys]:
    (folder, keys), size = rest
    return (FolderKeys(folder, keys[start : start + size]) for start in range(0, len(keys), size))
