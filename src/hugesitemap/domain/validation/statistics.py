"""The shape of a set of URLs, by folder and by day, in bounded memory."""

from __future__ import annotations

import re
from collections import Counter
from operator import itemgetter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..sitemap.batch import Batch
    from .raw import RawBatch

_FOLDER = re.compile(r"\n(https?://[^/\n]{1,260}/(?:[^/?\n]{0,200}/){0,2})")
_DEEPEST = "https://host/one/two/".count("/")
_STRIDE = 200
"""Sorted URLs that begin and end in one deepest folder are counted at once."""
_DAY = itemgetter(slice(10))
_MOST_FOLDERS = 20_000
_MOST_DAYS = 50_000


class SiteStatistics:
    def __init__(self) -> None:
        self.url_count = 0
        self.folders: Counter[str] = Counter()
        """Each URL counts once, under its folder two levels below the host, or a shallower one."""
        self.days: Counter[str] = Counter()
        """The first ten characters of each lastmod, unchecked."""
        self.folded = False
        """Whether small folders were added to their parents to save memory, so that counts may be low."""

    def watch(self, batch: Batch | RawBatch) -> None:
        self.url_count += len(batch)
        locs = sorted(batch.locs)
        for start in range(0, len(locs), _STRIDE):
            part = locs[start : start + _STRIDE]
            first = _FOLDER.match("\n" + part[0])
            if first and first[1].count("/") == _DEEPEST and part[-1].startswith(first[1]):
                self.folders[first[1]] += len(part)
            else:
                self.folders.update(_FOLDER.findall("\n" + "\n".join(part)))
        if any(batch.lastmods):
            self.days.update(map(_DAY, batch.lastmods))
        self._shrink()

    def merge(self, other: SiteStatistics) -> None:
        self.url_count += other.url_count
        self.folders.update(other.folders)
        self.days.update(other.days)
        self.folded |= other.folded
        self._shrink()

    def _shrink(self) -> None:
        if len(self.days) > 2 * _MOST_DAYS:
            self.days = Counter(dict(self.days.most_common(_MOST_DAYS)))
        while len(self.folders) > _MOST_FOLDERS:
            self.folded = True
            ranked = self.folders.most_common()
            self.folders = Counter(dict(ranked[: _MOST_FOLDERS // 4]))
            for folder, count in ranked[_MOST_FOLDERS // 4 :]:
                if folder.count("/") > len("///"):
                    self.folders[folder[: folder.rindex("/", 0, -1) + 1]] += count
