"""Each origin's robots.txt, fetched before anything else is."""

from __future__ import annotations

import asyncio
import time
from functools import partial
from typing import NamedTuple

from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import SourceError
from ...domain.sitemap.dates import DAY
from ...domain.urls import origin_of
from ...domain.web.response import FetchError
from ...domain.web.robots import MAX_ROBOTS_BYTES, Robots
from ..web import load_robots
from .fetching import MOST_WAIT_SECONDS, PoliteClient

_FAILURE_KEPT_SECONDS = 60


class _Rules(NamedTuple):
    ours: Robots
    google: Robots
    anybody: Robots


class Permission:
    def __init__(self, settings: CrawlSettings, client: PoliteClient, user_agent: str) -> None:
        self._respected = settings.respect_robots
        self._client = client
        self._user_agent = user_agent
        self._known: dict[str, tuple[float, _Rules | str]] = {}
        self._lock = asyncio.Lock()

    async def allows(self, url: str) -> bool:
        return not self._respected or (await self.rules(url)).allows(url)

    async def rule_against_google(self, url: str) -> str:
        """One that singles out Googlebot, or "". A site that is closed to all but us has let us in on purpose."""
        if not self._respected or (rules := await self._all_rules(url)).google.allows(url):
            return ""
        return rules.google.rule_against(url) if rules.anybody.allows(url) else ""

    async def rules(self, url: str) -> Robots:
        """Raises `FetchError` while they cannot be known: nothing may be fetched then."""
        return (await self._all_rules(url)).ours

    async def _all_rules(self, url: str) -> _Rules:
        origin = origin_of(url)
        if self._has_expired(origin):
            async with self._lock:
                if self._has_expired(origin):
                    try:
                        self._known[origin] = (time.monotonic() + DAY, await self._fetch(origin))
                    except FetchError as error:
                        cause = f"{origin}robots.txt cannot be read: {error}"
                        self._known[origin] = (time.monotonic() + _FAILURE_KEPT_SECONDS, cause)
        rules = self._known[origin][1]
        if isinstance(rules, str):
            raise FetchError(rules)
        return rules

    def _has_expired(self, origin: str) -> bool:
        return origin not in self._known or self._known[origin][0] < time.monotonic()

    async def _fetch(self, origin: str) -> _Rules:
        get = partial(self._client.fetch, "GET", max_bytes=MAX_ROBOTS_BYTES)
        rules = await load_robots(get, origin, self._user_agent)
        if self._respected:
            if rules.crawl_delay > MOST_WAIT_SECONDS:
                raise SourceError(
                    f"{origin}robots.txt asks for {rules.crawl_delay:g} s between requests, so a crawl would never "
                    "end. Give hugesitemap a group of its own there, with a smaller Crawl-delay."
                )
            self._client.pace.delay = max(self._client.pace.delay, rules.crawl_delay)
        return _Rules(rules, rules.for_agent("googlebot"), rules.for_agent("anybody"))
