"""Whether the last crawl goes on, how far this run may go, and when the crawl is over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.records import PAGES, Entry
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import ConfigurationError, SourceError, TryAgainError
from ...domain.settings import MAX_SILENCE
from ...domain.sitemap.batch import Batch
from ...domain.sitemap.dates import DAY, utc_text
from ...domain.tally import EXAMPLES, Tally
from ...domain.urls import spell_all
from ...domain.wording import counted
from .findings import conclude
from .ports import Frontier, Monitor

Start: TypeAlias = Literal["auto", "resume", "fresh"]

_PROGRESS_KEPT_SECONDS = 2 * DAY
"""Older progress describes another site, and is taken up only on request."""


@dataclass
class Session:
    """One run's part of a crawl. Its methods are called in the order in which they stand."""

    settings: CrawlSettings
    start: Start = "auto"
    save_every: int = 25
    page_budget: int | None = None
    """A limit on this run alone, after which the crawl counts as unfinished. `max_pages` replaces it."""
    monitor: Monitor = field(default_factory=Monitor)
    max_shrink: float | None = None
    """As for the guard: when more pages than this fare alike, the site counts as sick. None allows any number."""
    jobs: int | None = None
    max_silence: float = MAX_SILENCE
    takes_shells: bool = False
    """Go on from a start page that is empty without its scripts."""
    has_output: bool = False
    """There is an earlier result, which an unfinished crawl must not replace."""
    shortfall: str = ""
    """How the budget cut the crawl short, if it did."""

    def continues(self, frontier: Frontier, now: int) -> bool:
        if self.start == "fresh" or frontier.origin is None:
            return False
        same_settings = frontier.fingerprint == self.settings.fingerprint()
        if self.start == "auto":
            return same_settings and not frontier.ended and now - frontier.fetched_at < _PROGRESS_KEPT_SECONDS
        unfinished = not frontier.ended or frontier.count_queued() > 0
        if unfinished and not same_settings:
            raise ConfigurationError(
                "the saved crawl had other rules for what is listed. Resume it without new ones, or use --fresh."
            )
        return unfinished

    def open(self, frontier: Frontier, published: Iterable[Batch], tally: Tally, continues: bool) -> None:
        self.monitor.log(f"{'resuming the' if continues else 'starting a'} crawl of {self.settings.url}")
        frontier.compare_with(_entries_in_scope(published, Addresses(self.settings)))
        if not continues:
            frontier.begin(self.settings.fingerprint(), refetch=self.start == "fresh")
        elif self.start == "auto":
            tally.warnings.append(
                f"This run took up the unfinished crawl of {utc_text(frontier.fetched_at)}, and did not fetch its "
                "pages again. The next run will."
            )
        frontier.ended = False

    def page_limit(self, frontier: Frontier) -> int | None:
        """Counted over all the runs of the crawl."""
        if self.settings.max_pages or not self.page_budget:
            return self.settings.max_pages
        return self.page_budget + sum(count for outcome, count in frontier.counts().items() if outcome in PAGES)

    def conclude(self, frontier: Frontier, tally: Tally) -> None:
        """Raises unless what was found may be written."""
        try:
            conclude(self.settings, frontier, tally)
        except SourceError:
            frontier.end()
            raise
        left = frontier.count_queued()
        if left and self.settings.max_pages:
            tally.skip_all("max_pages", [link.url for link in frontier.queued(EXAMPLES)], left)
        elif left:
            cause = f"the default limit of {self.page_budget:,} pages cut the crawl short"
            cause += f", with {counted(left, 'URL')} queued"
            if self.has_output:
                raise TryAgainError(f"{cause}, so the output was left as it is. --max-pages sets another limit.")
            self.shortfall = f"{cause}, so the output is incomplete. --max-pages sets another limit."

    def close(self, frontier: Frontier) -> None:
        """Until then, the next run can take up this one."""
        if not self.shortfall:
            frontier.end()
            for url in frontier.never_fetched() if self.monitor.write_log else ():
                self.monitor.log(f"{url.outcome or 'max_pages'} {url.url}{url.referrer and f' (on {url.referrer})'}")
        self.monitor.log(f"the crawl is {'unfinished' if self.shortfall else 'finished'}")


def _entries_in_scope(published: Iterable[Batch], addresses: Addresses) -> Iterator[tuple[str, Entry]]:
    for batch in published:
        for entry in map(Entry, spell_all(batch.locs), batch.lastmods, batch.extensions, batch.digests):
            if entry.url and addresses.in_scope(addresses.from_public(entry.url)):
                yield addresses.key(entry.url), entry
