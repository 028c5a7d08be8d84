"""Delta sitemaps: each run's new and changed URLs once more, in small files that crawlers can fetch first."""

from __future__ import annotations

import calendar
import time
from collections.abc import Iterator
from itertools import groupby

from ...domain.publishing.changes import ADDED, CHANGED
from ...domain.publishing.naming import Part
from ...domain.publishing.published import Child
from ...domain.publishing.shards import Shard, ShardCutter
from ...domain.sitemap.batch import Batch
from ...domain.sitemap.dates import DAY
from .change_log import ChangeLog
from .draft import Draft, DraftFile
from .output import Output

_STAMP = "%Y%m%d-%H%M%S"


def add_deltas(output: Output, draft: Draft, changes: ChangeLog) -> None:
    published, request = output.published, output.workspace.request
    if request.delta_keep is None or not published.is_adopted:
        return
    # A delta from a clock that was ahead would stay the newest for good.
    latest = time.strftime(_STAMP, time.gmtime(output.workspace.now + DAY))
    earlier = sorted(each for each in published.by_part.items() if each[0].kind == "delta" and each[0].group < latest)
    stamps = sorted({part.group for part, _ in earlier})
    if changes.counts[ADDED] or changes.counts[CHANGED]:
        stamps.append(_next_stamp(output.workspace.now, stamps))
        for shard in _cut(changes, request.max_urls):
            part = draft.new_part(Part("delta", stamps[-1], 1), may_take_live_names=False)
            draft.add_child(part, shard.entries, request.max_urls)
    retained = [(part, child) for part, child in earlier if part.group in stamps[-request.delta_keep :]]
    # The files of one run follow each other in order, so one pass over the changes serves them all.
    for _, files in groupby(retained, lambda each: each[0].group if published.is_orderly else each[0]):
        superseded = _Superseded(changes.superseded_locs())
        for part, child in files:
            _retain(output, draft, part, child, superseded)


def _next_stamp(now: int, stamps: list[str]) -> str:
    stamp = time.strftime(_STAMP, time.gmtime(now))
    if stamps and stamp <= stamps[-1]:
        return time.strftime(_STAMP, time.gmtime(calendar.timegm(time.strptime(stamps[-1], _STAMP)) + 1))
    return stamp


def _cut(changes: ChangeLog, max_urls: int) -> Iterator[Shard]:
    cutter = ShardCutter(max_urls)
    for batch in changes.batches(ADDED, CHANGED):
        yield from cutter.add(batch.entries)
    yield from cutter.finish()


class _Superseded:
    def __init__(self, chunks: Iterator[list[str]]) -> None:
        self._chunks = chunks
        self._chunk = next(chunks, None)

    def reaches(self, first: str, last: str) -> bool:
        while self._chunk and self._chunk[-1] < first:
            self._chunk = next(self._chunks, None)
        return self._chunk is not None and self._chunk[0] <= last

    def strike_from(self, lines: dict[str, str], last: str) -> None:
        while self._chunk:
            for loc in lines.keys() & self._chunk:
                del lines[loc]
            if self._chunk[-1] >= last:
                return
            self._chunk = next(self._chunks, None)


def _retain(output: Output, draft: Draft, part: Part, child: Child, superseded: _Superseded) -> None:
    file = child.file
    is_sound = file.condition == "intact" and file.name == output.naming.child(part)
    if is_sound and not superseded.reaches(file.first, file.last):
        draft.append(DraftFile(part, file.name, False, file))
        return
    lines = {loc: line for batch in output.reader(file)() for loc, line in zip(batch.locs, batch.lines(), strict=True)}
    superseded.strike_from(lines, file.last)
    if lines:
        draft.add_child(part, Batch.from_lines(sorted(lines.values())).packed(), file.mark.max_urls)
