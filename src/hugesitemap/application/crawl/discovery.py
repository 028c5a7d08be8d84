"""Putting what pages link to, and what sitemaps name, in the frontier."""

from __future__ import annotations

import asyncio
from collections import deque
from typing import IO

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.records import DORMANT, Link, Verdict
from ...domain.crawl.seen import RecentLinks
from ...domain.crawl.traps import MOST_REDIRECTS, Trail, endless_chain, endless_link, mirrors_its_referrer
from ...domain.errors import UnreadableSitemapError
from ...domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES
from ...domain.urls import spell_all
from ...domain.web.page import Page
from ...domain.web.response import FetchError
from .fetching import Fetcher
from .permission import Permission
from .ports import Frontier, Readers

_MOST_INDEX_LEVELS = 3


class Discovery:
    def __init__(self, addresses: Addresses, frontier: Frontier, max_depth: int | None, this_year: int) -> None:
        self._addresses = addresses
        self._frontier = frontier
        self._max_depth = max_depth
        self._this_year = this_year
        self._recent = RecentLinks()
        self._recent_nofollow = RecentLinks(slots=2**12)
        self._recalled = False

    def link(self, url: str, depth: int, referrer: str, trail: Trail, outcome: str | None = None) -> Link:
        wanted = self._addresses.to_fetch(url)
        outcome = self._addresses.why_not_fetched(wanted) or outcome
        return Link(self._addresses.key(wanted), wanted, depth, referrer, trail, outcome)

    def redirected(self, link: Link, target: str) -> Link:
        """The page to correct is still the one that links to the redirect."""
        return self.link(target, link.depth, link.referrer or link.url, link.trail.redirected())

    def follow(self, link: Link, verdict: Verdict) -> None:
        page = verdict.record and verdict.record.page
        if verdict.target and link.trail.redirects < MOST_REDIRECTS:
            referred = link._replace(referrer=page.url) if page else link
            self._frontier.add([self.redirected(referred, verdict.target)])
        if page:
            self._follow_links(link, page)
        elif verdict.problem and verdict.record:
            self.recall()

    def recall(self) -> None:
        """Something that led to pages is failing and its links are not known, so try all that were found before."""
        if not self._recalled:
            self._recalled = True
            depth = 1 if self._max_depth is None else self._max_depth
            self._frontier.add(self.link(url, depth, "", Trail(), DORMANT) for url in self._frontier.known_pages())

    def add_from_sitemap(self, urls: list[str], sitemap_url: str, *, ours: bool) -> None:
        """Our own entries wait until the links are used up. Else each run would start where the last one stopped,
        and go further into a trap or past `max_depth`.
        """
        if self._max_depth is None:
            self._frontier.add(self.link(url, 1, sitemap_url, Trail(), DORMANT if ours else None) for url in urls)
        elif not ours:
            self._frontier.add(self.link(url, self._max_depth, sitemap_url, Trail(), DORMANT) for url in urls)

    def _follow_links(self, link: Link, page: Page) -> None:
        urls = [*page.links, *page.alternates.values()] if page.alternates else page.links
        followed, shunned = ((), [*urls, *page.nofollow_links]) if page.nofollow else (urls, page.nofollow_links)
        followed, shunned = self._recent.admit(followed), self._recent_nofollow.admit(shunned)
        if not followed and not shunned:
            return
        depth, trail = link.depth + 1, link.trail.through(page, followed, self._this_year)
        too_deep = "too_deep" if self._max_depth is not None and depth > self._max_depth else None
        found = [self.link(url, depth, page.url, trail, too_deep or "nofollow_link") for url in shunned]
        chain = endless_chain(trail, depth) if self._max_depth is None else None
        mirror = mirrors_its_referrer(page, link.referrer, link.trail)
        for url in followed:
            new = self.link(url, depth, page.url, trail, too_deep)
            if new.outcome is None and (trap := chain or endless_link(new.url, page.url, mirror=mirror)):
                new = new._replace(outcome="trap", detail=trap)
                self._recent.forget(url)
            found.append(new)
        self._frontier.add(found)


class SitemapSeeding:
    def __init__(
        self,
        addresses: Addresses,
        fetcher: Fetcher,
        permission: Permission,
        readers: Readers,
        frontier: Frontier,
        discovery: Discovery,
    ) -> None:
        self._addresses = addresses
        self._fetcher = fetcher
        self._permission = permission
        self._readers = readers
        self._frontier = frontier
        self._discovery = discovery
        self._waiting: deque[tuple[str, int]] = deque()
        self._known: set[str] = set()

    async def seed(self) -> None:
        origin = self._addresses.served_origin
        try:
            named = (await self._permission.rules(f"{origin}/")).sitemaps(f"{origin}/robots.txt")
        except FetchError:
            named = []
        guess = f"{origin}/sitemap.xml"
        self._expect([*named, guess], level=0)
        while self._waiting:
            url, level = self._waiting.popleft()
            try:
                await self._read(url, level)
            except FetchError as error:
                self._discovery.recall()
                self._warn(url, str(error))
            except UnreadableSitemapError as error:
                if url != guess or guess in named:
                    self._warn(url, str(error))

    def _expect(self, urls: list[str], level: int) -> None:
        for url in urls:
            if url not in self._known and len(self._known) <= MAX_ENTRIES:
                self._known.add(url)
                self._waiting.append((url, level))

    def _warn(self, url: str, cause: str) -> None:
        self._frontier.warn(f"Pages that only {url} names may be missing, as it was not read: {cause.rstrip('.')}.")

    async def _read(self, url: str, level: int) -> None:
        with self._readers.scratch_file() as file:
            await self._download(url, file)
            file.seek(0)
            sitemap = self._readers.sitemap(file, url)
            for locs in sitemap.locs:
                urls = list(filter(None, spell_all(list(filter(None, locs)), f"{self._addresses.served_origin}/")))
                if not sitemap.is_index:
                    self._discovery.add_from_sitemap(urls, url, ours=sitemap.is_ours)
                elif level < _MOST_INDEX_LEVELS:
                    self._expect(urls, level + 1)
                await asyncio.sleep(0)

    async def _download(self, url: str, file: IO[bytes]) -> None:
        for _ in range(MOST_REDIRECTS):
            if self._addresses.why_not_fetched(url):
                raise UnreadableSitemapError(f"{url} is outside the crawl")
            if not await self._permission.allows(url):
                raise UnreadableSitemapError("robots.txt forbids it")
            response = await self._fetcher.fetch("GET", url, max_bytes=MAX_BYTES, file=file)
            if response.status == 200:
                return
            if not (target := response.location):
                raise UnreadableSitemapError(f"it answers {response.status}")
            url = target
        raise UnreadableSitemapError("it redirects without end")
