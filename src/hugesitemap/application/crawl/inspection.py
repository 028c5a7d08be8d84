"""A crawl that is only looked at: what became of each URL, and which pages link to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ...domain.crawl import canonicals
from ...domain.crawl.addresses import Addresses
from ...domain.crawl.records import FORWARDING, LISTED, NAMED, SHELL, Settled
from ...domain.crawl.traps import Trail
from ...domain.tally import Tally
from .findings import count_outcomes, overrule_senseless_targets
from .ports import Frontier
from .session import Session

_REMEMBERED_LINKS = 16_384


class UrlReport(NamedTuple):
    url: str
    """As a sitemap would list it."""
    outcome: str
    detail: str
    """A clause, such as "it answers 404"."""
    end: str
    """Where its redirects end, or the URL that it names as canonical."""
    end_outcome: str
    referrer: str
    """A page that links to it."""
    is_linked: bool
    """Links lead to it from the start page."""

    @property
    def is_indexable(self) -> bool:
        return self.outcome in LISTED


def inspect(
    session: Session, frontier: Frontier, fetch_queued: Callable[[], None], also: Iterable[list[str]]
) -> CrawledSite:
    addresses, tally = Addresses(session.settings), Tally()
    session.open(frontier, (), tally, continues=False)
    fetch_queued()
    linked, counts = frontier.count_met(), frontier.counts()
    has_gaps = frontier.count_queued() or frontier.count_details(SHELL) or counts.get("too_deep")
    addresses.served_origin = frontier.origin or addresses.served_origin
    for urls in also:
        frontier.add(addresses.link(url, session.settings.max_depth or 1, "", Trail(), detail=NAMED) for url in urls)
    fetch_queued()
    overrule_senseless_targets(session.settings, frontier)
    count_outcomes(frontier, tally)
    return CrawledSite(frontier, addresses, tally, linked, is_complete=not has_gaps)


class CrawledSite:
    """Takes spelled URLs, and reads the frontier as it is asked, so memory stays flat."""

    def __init__(self, frontier: Frontier, addresses: Addresses, tally: Tally, linked: int, is_complete: bool) -> None:
        """The first `linked` URLs that the frontier met were found by links."""
        self.tally = tally
        self.is_complete = is_complete
        """False when a limit or an empty shell left links unfollowed, so that `is_linked` may miss some."""
        self.key = addresses.key
        self._frontier = frontier
        self._linked = linked

    def find(self, url: str) -> UrlReport | None:
        found = self._frontier.find(self.key(url))
        return found and self._report(found)

    def urls(self) -> Iterator[UrlReport]:
        return map(self._report, self._frontier.met())

    def broken_links(self) -> Iterator[tuple[str, str, str]]:
        """The URL, what went wrong, and the page: once for each page that links to it."""
        if not self._frontier.problems(1):
            return
        problem_of = lru_cache(_REMEMBERED_LINKS)(self._problem)
        for page in self._frontier.pages():
            for url in dict.fromkeys([*page.links, *page.nofollow_links]):
                if problem := problem_of(url):
                    yield url, problem, page.url

    def _problem(self, url: str) -> str:
        found = self._frontier.find(self.key(url))
        if found is None or found.problem or found.outcome not in FORWARDING:
            return found.problem if found else ""
        end = canonicals.end_of(found, self._frontier.find)
        return f"it redirects to {end.url}, where {end.problem}" if end and end.problem else ""

    def _report(self, found: Settled) -> UrlReport:
        end = None if found.outcome in LISTED else canonicals.end_of(found, self._frontier.find)
        return UrlReport(
            found.url,
            found.outcome or "max_pages",
            "" if found.outcome in LISTED and found.detail != SHELL else found.problem or found.detail,
            end.url if end else "",
            (end.outcome or "max_pages") if end else "",
            found.referrer,
            is_linked=found.number <= self._linked,
        )
