"""Each origin's robots.txt, fetched before anything else is."""

from __future__ import annotations

import asyncio
import time

from ...domain.crawl.addresses import Addresses, origin_of
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import SourceError
from ...domain.sitemap.dates import DAY
from ...domain.web.response import MAX_ROBOTS_BYTES, MAX_ROBOTS_REDIRECTS, FetchError
from .fetching import MOST_WAIT_SECONDS, Fetcher
from .ports import Readers, RobotRules

_FAILURE_KEPT_SECONDS = 60


class Permission:
    def __init__(self, settings: CrawlSettings, addresses: Addresses, fetcher: Fetcher, readers: Readers) -> None:
        self._respected = settings.respect_robots
        self._addresses = addresses
        self._fetcher = fetcher
        self._readers = readers
        self._known: dict[str, tuple[float, RobotRules | str]] = {}
        self._lock = asyncio.Lock()

    async def allows(self, url: str) -> bool:
        return not self._respected or (await self.rules(url)).allows(url)

    async def rules(self, url: str) -> RobotRules:
        """Raises `FetchError` while they cannot be known: nothing may be fetched then."""
        origin = origin_of(url)
        if self._has_expired(origin):
            async with self._lock:
                if self._has_expired(origin):
                    try:
                        self._known[origin] = (time.monotonic() + DAY, await self._fetch(origin))
                    except FetchError as error:
                        cause = f"{origin}/robots.txt cannot be read: {error}"
                        self._known[origin] = (time.monotonic() + _FAILURE_KEPT_SECONDS, cause)
        rules = self._known[origin][1]
        if isinstance(rules, str):
            raise FetchError(rules)
        return rules

    def _has_expired(self, origin: str) -> bool:
        return origin not in self._known or self._known[origin][0] < time.monotonic()

    async def _fetch(self, origin: str) -> RobotRules:
        url, redirects = f"{origin}/robots.txt", 0
        while True:
            response = await self._fetcher.fetch("GET", url, max_bytes=MAX_ROBOTS_BYTES)
            if not (url := response.location) or (redirects := redirects + 1) > MAX_ROBOTS_REDIRECTS:
                break
            if not self._addresses.in_scope(url):
                raise FetchError(f"it redirects to {url}, which is outside the crawl")
        rules = self._readers.robots(response)
        if self._respected:
            if rules.crawl_delay > MOST_WAIT_SECONDS:
                raise SourceError(
                    f"{origin}/robots.txt asks for {rules.crawl_delay:g} s between requests, so a crawl would never "
                    "end. Give hugesitemap a group of its own there, with a smaller Crawl-delay."
                )
            self._fetcher.pace.delay = max(self._fetcher.pace.delay, rules.crawl_delay)
        return rules
