"""Putting what pages link to, and what sitemaps name, in the frontier."""

from __future__ import annotations

from collections.abc import Iterable

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.records import DORMANT, NAMED, Link, Visit
from ...domain.crawl.seen import RecentLinks
from ...domain.crawl.traps import Trail, endless_chain, endless_link, mirrors_its_referrer
from ...domain.crawl.views import is_paging
from ...domain.web.page import Page
from ...domain.web.response import MAX_REDIRECTS
from .ports import Frontier


class Discovery:
    def __init__(self, addresses: Addresses, frontier: Frontier, max_depth: int | None, this_year: int) -> None:
        self._addresses = addresses
        self._frontier = frontier
        self._max_depth = max_depth
        self._this_year = this_year
        self._recent = RecentLinks()
        self._recent_nofollow = RecentLinks(slots=2**12)
        self._recalled = False

    def redirected(self, link: Link, target: str) -> Link:
        """The page to correct is still the one that links to the redirect."""
        return self._addresses.link(target, link.depth, link.referrer or link.url, link.trail.redirected())

    def follow(self, link: Link, visit: Visit) -> None:
        page = visit.record and visit.record.page
        if visit.target and link.trail.redirects < MAX_REDIRECTS:
            referred = link._replace(referrer=page.url) if page else link
            self._frontier.add([self.redirected(referred, visit.target)])
        if page:
            self._follow_links(link, page)
        if visit.outcome in ("kept", "failed"):
            self.recall()

    def recall(self) -> None:
        """Something that may lead to pages is failing, so try all that are published."""
        if not self._recalled:
            self._recalled = True
            self._add(self._frontier.published_urls(), "", DORMANT)

    def add_from_sitemap(self, urls: Iterable[str], sitemap_url: str, *, ours: bool) -> None:
        """Our own entries wait until the links are used up. Else each run would start where the last one stopped,
        and go further into a trap or past `max_depth`.
        """
        if not ours:
            self._add(urls, sitemap_url, None if self._max_depth is None else DORMANT, NAMED)
        elif self._max_depth is None:
            self._add(urls, sitemap_url, DORMANT)

    def _add(self, urls: Iterable[str], referrer: str, outcome: str | None, detail: str = "") -> None:
        depth = self._max_depth or 1
        self._frontier.add(self._addresses.link(url, depth, referrer, Trail(), outcome, detail) for url in urls)

    def _follow_links(self, link: Link, page: Page) -> None:
        urls = [*page.links, *page.alternates.values()] if page.alternates else page.links
        followed, shunned = ((), [*urls, *page.nofollow_links]) if page.nofollow else (urls, page.nofollow_links)
        followed, shunned = self._recent.admit(followed), self._recent_nofollow.admit(shunned)
        if not (followed or shunned or page.acting_links):
            return
        depth, trail = link.depth + 1, link.trail.through(page, followed, self._this_year)
        too_deep = "too_deep" if self._max_depth is not None and depth > self._max_depth else None
        found = [self._addresses.link(url, depth, page.url, trail, too_deep or "nofollow_link") for url in shunned]
        found += [self._addresses.link(url, depth, page.url, trail, "acting_link") for url in page.acting_links]
        view = self._addresses.view_pairs(page.url)
        chain = endless_chain(trail, depth) if self._max_depth is None else None
        mirror = mirrors_its_referrer(page, link.referrer, link.trail)
        for url in followed:
            new = self._addresses.link(url, depth, page.url, trail, too_deep)
            if new.outcome is None and (trap := chain or endless_link(new.url, page.url, mirror=mirror)):
                new = new._replace(outcome="trap", detail=trap)
                self._recent.forget(url)
            elif new.outcome is None and view and self._is_another_view(new.url, page.url, view):
                new = new._replace(outcome="view_of_a_view")
                self._recent.forget(url)
            found.append(new)
        self._frontier.add(found)

    def _is_another_view(self, url: str, page_url: str, view: set[str]) -> bool:
        """Sortings and filters multiply, and their combinations show nothing that each does not show alone."""
        own = {pair for pair in self._addresses.view_pairs(url) if not is_paging(pair)}
        is_filtered = not all(map(is_paging, view))
        return is_filtered and not own <= view and url.partition("?")[0] == page_url.partition("?")[0]
