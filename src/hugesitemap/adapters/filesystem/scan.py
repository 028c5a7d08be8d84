"""The task of a walk: go depth first until a batch is full, then hand back what is left to do."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.dates import plausible_seconds, plausible_utc_texts
from ...domain.tally import Tally
from .folders import Folder, FolderReader, WalkSettings, check_still_there, mtime_of

_FOLDER_COST = 8
"""Opening a folder takes about as long as listing this many files."""


class FolderKeys(NamedTuple):
    folder: Folder
    keys: list[str]
    """Sorted."""


class Remainder(NamedTuple):
    listing: FolderKeys
    keys_per_task: int


@dataclass
class Scanned:
    entries: PackedBatch = field(default_factory=PackedBatch)
    doubtful: list[int] = field(default_factory=list[int])
    """Positions of folders that are listed only if something in them is."""
    tally: Tally = field(default_factory=Tally)
    rest: list[Remainder | Folder] = field(default_factory=list["Remainder | Folder"])
    """In order. A folder comes back unopened when it is huge or holds our output."""


class _Frame:
    __slots__ = ("cost_before", "folder", "keys", "position", "subfolders")

    def __init__(self, folder: Folder, keys: list[str], cost_before: int) -> None:
        self.folder, self.keys, self.cost_before = folder, keys, cost_before
        self.position = 0
        self.subfolders = (
            [at for at in range(len(keys) - 1, -1, -1) if keys[at][-1] == "/"] if "/" in "".join(keys) else []
        )


def scan(settings: WalkSettings, listing: FolderKeys, budget: int) -> Scanned:
    scanned = Scanned()
    locs: list[str] = []
    times: list[int] = []
    cost = 0
    stack = [_Frame(*listing, cost)]
    with closing(FolderReader(settings, scanned.tally)) as reader:
        while stack and cost < budget and not scanned.rest:
            frame = stack[-1]
            stop = frame.subfolders.pop() if frame.subfolders else len(frame.keys)
            if stop > frame.position:
                files, mtimes = reader.mtimes(frame.folder, frame.keys[frame.position : stop])
                url = frame.folder.url
                locs += [url + key for key in files]
                times += mtimes
                cost += len(files)
            frame.position = stop + 1
            if stop == len(frame.keys):
                stack.pop()
                continue
            cost += _FOLDER_COST
            unopened = frame.folder.child(frame.keys[stop])
            if entered := reader.read_whole(unopened):
                folder, status, keys = entered
                if keys is None:
                    scanned.rest.append(unopened)
                    continue
                has_index = reader.take_index_script(folder, keys)
                if has_index or (settings.directory_urls and not folder.access.closed_by):
                    if not (has_index or folder.filter.listed_when_empty):
                        scanned.doubtful.append(len(locs))
                    locs.append(folder.url)
                    times.append(mtime_of(status))
                stack.append(_Frame(folder, keys, cost))
    if "vanished" in scanned.tally.skipped:
        check_still_there(settings.root)
    for frame in reversed(stack):
        if keys := frame.keys[frame.position :]:
            # The keys done so far are the best guide to the size of those to come.
            per_task = budget * frame.position // (cost - frame.cost_before + 1) if frame.position else budget
            scanned.rest.append(Remainder(FolderKeys(frame.folder, keys), max(1, per_task * 9 // 10)))
    scanned.entries = dated_batch(locs, times, settings.now, scanned.tally)
    return scanned


def dated_batch(locs: list[str], times: list[int], now: int, tally: Tally) -> PackedBatch:
    lastmods = plausible_utc_texts(times, now)
    if not all(lastmods):
        tally.drop_all("implausible_lastmod", [loc for loc, lastmod in zip(locs, lastmods, strict=True) if not lastmod])
    return Batch(locs, lastmods).packed()


def newest_entries(settings: WalkSettings, listing: FolderKeys) -> tuple[int, list[tuple[int, str]]]:
    """The newest time among the files, and the folders that are newer still, newest first."""
    plausible = plausible_seconds(settings.now)
    with closing(FolderReader(settings, Tally())) as reader:
        dated = [(time, key) for key, time in zip(*reader.mtimes(*listing), strict=True) if time in plausible]
    newest = max((time for time, key in dated if key[-1] != "/"), default=0)
    return newest, sorted(((time, key) for time, key in dated if time > newest), reverse=True)
