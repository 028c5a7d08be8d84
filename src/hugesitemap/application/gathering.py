"""Reading a site's sources as one sorted stream, and noting what each of them gave."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from operator import lt

from ..domain.publishing.guard import out_of_order
from ..domain.publishing.memory import Memory, SourceRecord, key_of
from ..domain.publishing.screening import within_length_limits
from ..domain.sitemap.batch import Batch
from .ordering import LineCursor, in_order, merge, overlay
from .ports import Source, Workspace
from .sources import ChangeFeed, Fate, SourceFacts, Witness

_MOST_AT_ONCE = 4
"""Each open source holds some megabytes, so more than these are read one after the other."""
_LONGEST_FOLDER = 300


@dataclass
class Reading:
    """One source, and what it has given so far."""

    source: Source
    facts: SourceFacts
    urls: int = 0
    first: str = ""
    last: str = ""

    @property
    def record(self) -> SourceRecord:
        folder = self.first[: self.first.rfind("/", 0, _LONGEST_FOLDER) + 1]
        while not self.last.startswith(folder):
            folder = folder[: folder.rfind("/", 0, -1) + 1]
        read_up_to = self.source.read_up_to if isinstance(self.source, ChangeFeed) else None
        return SourceRecord(key_of(self.facts.identity), self.urls, folder, read_up_to or "")

    def note(self, locs: list[str]) -> None:
        if self.last >= locs[0] or not all(map(lt, locs, islice(locs, 1, None))):
            raise out_of_order(self.facts.label, *next(pair for pair in pairwise([self.last, *locs]) if not lt(*pair)))
        self.urls, self.first, self.last = self.urls + len(locs), self.first or locs[0], locs[-1]


class Gathering:
    def __init__(self, readings: Sequence[Reading], workspace: Workspace) -> None:
        self.readings = readings
        self._workspace = workspace
        self._witnesses = [each.source for each in readings if isinstance(each.source, Witness)]
        self._origins = workspace.new_sorter()
        """Lines of a URL and the place of a source that gave it."""
        self._untraced: int | None = None
        self.withheld: Counter[int] = Counter()
        """By a source's place, how many published URLs it says should never have been public."""

    def batches(self, published: Memory | None) -> Generator[tuple[Batch, list[str] | None]]:
        """Each comes with the section that its source asks for each entry, if any source does.

        `published` is None when there is no live set, and so nothing to judge the sources against.
        """
        sections = [reading.facts.section for reading in self.readings]
        traced = set(range(len(sections)) if published is not None else ())
        if published is not None and sections:
            # Tracing the largest source would cost most, and its share follows from the others'.
            sizes = {record.key: record.urls for record in published}
            self._untraced = max(traced, key=lambda place: sizes.get(key_of(self.readings[place].facts.identity), 0))
            traced.remove(self._untraced)
        workspace = self._workspace
        explicit = self._explicit_entries()
        with ExitStack() as cleanup:
            streams = [
                cleanup.enter_context(closing(self._read(place, is_traced=place in traced or bool(section))))
                for place, section in enumerate(sections)
            ]
            if len(streams) > _MOST_AT_ONCE or any(sections):
                merged = cleanup.enter_context(closing(in_order(chain.from_iterable(streams), workspace)))
            else:
                merged = merge(streams, workspace.tally)
            origins = LineCursor(self._origins)
            for batch in overlay(explicit, merged):
                if not (batch := within_length_limits(batch, workspace.tally)):
                    continue
                if any(sections):
                    asked = {
                        loc: sections[at]
                        for loc, at in reversed([*_origins_up_to(batch.locs[-1], origins)])
                        if sections[at]
                    }
                    yield batch, [asked.get(loc, "") for loc in batch.locs]
                else:
                    yield batch, None

    @property
    def memory(self) -> Memory:
        return [reading.record for reading in self.readings]

    def fates(self, locs: list[str]) -> list[Fate]:
        """Of published URLs that no source gave. Ask once for each."""
        fates = [Fate.GONE] * len(locs)
        for place, reading in enumerate(self.readings):
            if isinstance(reading.source, Witness):
                said = reading.source.fates(locs, self._workspace)
                self.withheld[place] += said.count(Fate.WITHHELD)
                fates = [
                    old if new is Fate.GONE or old is Fate.WITHHELD else new
                    for old, new in zip(fates, said, strict=True)
                ]
        return fates

    @property
    def has_folders(self) -> bool:
        return bool(self._witnesses)

    def standing_folder(self, url: str) -> str | None:
        return next(filter(None, (witness.standing_folder(url) for witness in self._witnesses)), None)

    def shares_of(self, chunks: Iterable[list[str]]) -> Counter[int]:
        """By a source's place, how many of these sorted URLs it gave."""
        shares: Counter[int] = Counter()
        origins = LineCursor(self._origins)
        for locs in chunks:
            wanted, unclaimed = set(locs), set(locs)
            for loc, place in _origins_up_to(locs[-1], origins):
                if loc in wanted and place != self._untraced:
                    shares[place] += 1
                    unclaimed.discard(loc)
            if self._untraced is not None:
                shares[self._untraced] += len(unclaimed)
        return shares

    def _read(self, place: int, *, is_traced: bool) -> Generator[Batch]:
        """The source's connections and sorters are closed when it ends, or when the run fails."""
        reading, run = self.readings[place], self._workspace
        with ExitStack() as cleanup:
            workspace = replace(run, new_sorter=lambda: cleanup.enter_context(closing(run.new_sorter())))
            batches = reading.source.batches(workspace)
            try:
                for batch in filter(None, batches):
                    reading.note(batch.locs)
                    if is_traced:
                        self._origins.add_run(f"\t{place:06}\n".join([*batch.locs, ""]).encode("ascii", "replace"))
                    yield batch
            finally:
                if isinstance(batches, Generator):
                    batches.close()
        if reading.urls == 1 and reading.first in run.tally.empty_directories:
            reading.urls = 0  # A walk lists the URL of its root even when nothing is in it.

    def _explicit_entries(self) -> Batch:
        if not self._workspace.request.explicit_entries:
            return Batch()
        from .rows import explicit_batch

        return explicit_batch(self._workspace.request.explicit_entries, self._workspace)


def _origins_up_to(last: str, cursor: LineCursor) -> Iterator[tuple[str, int]]:
    for line in chain.from_iterable(cursor.before(last + "\n")):
        loc, _, place = line.partition("\t")
        yield loc, int(place)
