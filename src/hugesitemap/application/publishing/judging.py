"""Finding what the guard needs to know: how many URLs are gone, and which source or folder lost them."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ...domain.publishing import guard
from ...domain.publishing.changes import ADDED, REMOVED, UNLISTED
from ...domain.publishing.guard import FEW, HARMLESS_LOSS, SHOWN, Loss
from ...domain.publishing.memory import SourceRecord, earlier_selves
from ...domain.sitemap.batch import BEYOND_ANY_URL
from ...domain.urls import origin_of
from ..gathering import Gathering, Reading
from .change_log import ChangeLog
from .output import Output

_INDEX_PAGE = "index."


class Judge:
    """Counts may be out of date, so they decide alone only where the published URLs can no longer be read."""

    def __init__(self, output: Output, changes: ChangeLog, url_count: int) -> None:
        self._output, self._changes, self._url_count = output, changes, url_count
        self._published = output.published
        self._max_shrink = output.workspace.request.max_shrink
        self._notes = output.workspace.tally.notes if changes.counts[UNLISTED] else []
        self._gone = changes.counts[REMOVED] + changes.counts[UNLISTED]

    def check(self, gathering: Gathering | None) -> None:
        """With no `gathering`, as in an update, only the site as a whole is judged."""
        if gathering and self._published.has_lost_urls:
            self._check_counts(gathering)
        if gathering and not self._published.is_adopted:
            self._gone = self._gone_from({origin_of(each.first) for each in gathering.readings if each.first})
        if not self._gone:
            return
        excused: list[SourceRecord] = []
        if gathering:
            excused = self._check_sources(gathering)
            self._check_folders(gathering, excused)
        self._check_site(gathering, sum(record.urls for record in excused))

    def _check_counts(self, gathering: Gathering) -> None:
        for place, before in earlier_selves(self._published.memory, gathering.memory).items():
            reading = gathering.readings[place]
            if before.key == reading.record.key and before.urls > reading.urls:
                loss = Loss(before.urls, reading.urls, before.urls - reading.urls)
                if not reading.urls and not reading.facts.may_be_empty:
                    raise guard.empty_source(reading.facts.label, loss, ())
                least = HARMLESS_LOSS + 1 if reading.facts.may_be_empty else FEW
                if reading.urls and loss.is_accident(self._max_shrink, least):
                    raise guard.too_much_lost(reading.facts.label, loss, self._max_shrink, ())

    def _gone_from(self, origins: set[str]) -> int:
        """A site builder that was not told the site's address leaves a sitemap of some other site."""
        lost = chain.from_iterable(self._changes.locs(REMOVED, UNLISTED))
        return sum(loc.startswith((*origins, origin_of(self._output.folder_url))) for loc in lost)

    def _check_site(self, gathering: Gathering | None, excused: int) -> None:
        gone = max(0, self._gone - excused)
        loss = Loss(self._url_count - self._changes.counts[ADDED] + gone, self._url_count, gone)
        if loss.is_accident(self._max_shrink):
            readings = gathering.readings if gathering else ()
            subject = f"the sitemap of {readings[0].facts.label}" if len(readings) == 1 else "the sitemap"
            notes = list(self._notes)
            if readings and len(readings) < len(self._published.memory):
                notes.append("The site has fewer sources than when it was published.")
            raise guard.too_much_lost(subject, loss._replace(examples=self._examples("")), self._max_shrink, notes)

    def _check_sources(self, gathering: Gathering) -> list[SourceRecord]:
        """Returns what was published of the sources that are empty and may be."""
        readings, published = gathering.readings, self._published.memory
        if len(readings) == 1 and len(published) <= 1 and readings[0].urls:
            return []
        added: Counter[int] = gathering.shares_of(self._changes.locs(ADDED)) if self._gone >= FEW else Counter()
        earlier = earlier_selves(published, gathering.memory) if published else self._estimates(readings, added)
        # New URLs that another source has too, as with a list of the latest articles, are no sign of a fault.
        overlap = max(0, sum(reading.urls for reading in readings) - self._url_count)
        excused: list[SourceRecord] = []
        for place, before in earlier.items():
            reading = readings[place]
            count = before.urls - (gathering.withheld[place] if published else 0)
            if not reading.urls and reading.facts.may_be_empty:
                excused.append(before._replace(urls=min(count, self._lost_under(before.folder))))
            elif count > 0:
                self._check_source(reading, before._replace(urls=count), max(0, added[place] - overlap))
        return excused

    def _check_source(self, reading: Reading, before: SourceRecord, added: int) -> None:
        is_same_source = before.key == reading.record.key
        kept = reading.urls - added
        if reading.urls and not kept and not is_same_source:
            return
        # A source that may be empty, or that we only suppose to be the same, has too little say about a few URLs.
        least = FEW if is_same_source and not reading.facts.may_be_empty else HARMLESS_LOSS + 1

        def is_accident(loss: Loss) -> bool:
            return loss.is_accident(self._max_shrink, least) if reading.urls else loss.gone > 0

        at_most = Loss(before.urls, reading.urls, min(before.urls - kept, self._gone))
        if not is_accident(at_most):
            return
        # Its URLs may only have passed to another source.
        loss = at_most._replace(gone=min(at_most.gone, self._lost_under(before.folder)))
        if is_accident(loss):
            loss = loss._replace(examples=self._examples(before.folder))
            if reading.urls:
                raise guard.too_much_lost(reading.facts.label, loss, self._max_shrink, self._notes)
            raise guard.empty_source(reading.facts.label, loss if before.key else loss._replace(before=0), self._notes)

    def _estimates(self, readings: Sequence[Reading], added: Counter[int]) -> dict[int, SourceRecord]:
        """For a set that remembers no sources: a lost URL was that of the source whose folder is nearest around it."""
        records = [reading.record for reading in readings]
        folders = Counter(record.folder for record in records)
        nearest_first = sorted(folders, key=len, reverse=True)
        lost = Counter(next(filter(loc.startswith, nearest_first), None) for loc in self._lost(""))
        estimates: dict[int, SourceRecord] = {}
        for place, (_, urls, folder, _) in enumerate(records):
            if not urls and not readings[place].facts.may_be_empty:
                return {place: SourceRecord("", self._gone, folder)}
            if folders[folder] == 1 or not urls:
                estimates[place] = SourceRecord("", urls - added[place] + lost.pop(folder, 0), folder)
        return estimates

    def _check_folders(self, gathering: Gathering, excused: list[SourceRecord]) -> None:
        if self._changes.counts[REMOVED] < HARMLESS_LOSS or not gathering.has_folders:
            return
        spared = [record.folder for record in excused if record.urls]
        suspects = {
            url: lost
            for url, lost in _folders_of_many(chain.from_iterable(self._changes.locs(REMOVED)))
            if not any(url.startswith(folder) or folder.startswith(url) for folder in spared)
            and gathering.standing_folder(url)
        }
        survivors = self._published_under(list(suspects))
        for locs in self._changes.locs(REMOVED) if suspects else ():
            survivors.subtract({url: _pages_under(url, locs) for url in suspects})
        for url in sorted(suspects):
            if survivors[url] <= 0:
                loss = Loss(suspects[url], 0, suspects[url], self._examples(url))
                raise guard.emptied_folder(gathering.standing_folder(url) or "", url, loss)

    def _published_under(self, folders: list[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for file in (child.file for child in self._published.children if child.holds_site_urls):
            cut: list[str] = []
            for url in folders:
                if url + _INDEX_PAGE + BEYOND_ANY_URL < file.first and file.last < url + BEYOND_ANY_URL:
                    counts[url] += file.mark.count
                elif url < file.last and file.first < url + BEYOND_ANY_URL:
                    cut.append(url)
            for batch in self._output.reader(file)() if cut else ():
                locs = sorted(batch.locs)
                for url in cut:
                    counts[url] += _pages_under(url, locs)
        return counts

    def _lost(self, folder: str) -> Iterator[str]:
        return (loc for locs in self._changes.locs(REMOVED, UNLISTED) for loc in locs if loc.startswith(folder))

    def _lost_under(self, folder: str) -> int:
        return sum(1 for _ in self._lost(folder))

    def _examples(self, folder: str) -> list[str]:
        return list(islice(self._lost(folder), SHOWN))


def _pages_under(folder: str, locs: list[str]) -> int:
    """Among sorted URLs, and without the folder's own and its index page, which a bare mount point may have too."""

    def between(first: str, beyond: str) -> int:
        return bisect_left(locs, beyond) - bisect_left(locs, first)

    index_page = folder + _INDEX_PAGE
    return between(folder + "\0", folder + BEYOND_ANY_URL) - between(index_page, index_page + BEYOND_ANY_URL)


def _folders_of_many(locs: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Each folder that holds at least `HARMLESS_LOSS` of these sorted URLs, and how many."""
    opened: list[tuple[str, int]] = []
    for at, loc in enumerate(chain(locs, [""])):
        while opened and not loc.startswith(opened[-1][0]):
            folder, start = opened.pop()
            if at - start >= HARMLESS_LOSS:
                yield folder, at - start
        end = len(opened[-1][0]) if opened else len("https://")
        while end := loc.find("/", end) + 1:
            opened.append((loc[:end], at))
