"""What a visitor with no login gets. A sitemap must list no more, and where such a visitor is turned away, a request
with the login might change something.
"""

from __future__ import annotations

import asyncio
from urllib.parse import unquote, urlsplit

from ...domain.crawl.actions import is_back_end
from ...domain.crawl.settings import CrawlSettings
from ...domain.web.response import Response
from .fetching import PoliteClient

_LOGINS = (("cookie", "authorization"), ("cookie",))
"""The second is for a user's session on a staging host, whose gate asks for the other header. Any further header may
be what gets us past a firewall, and is never withheld."""


class AnonymousVisitor:
    def __init__(self, client: PoliteClient, settings: CrawlSettings) -> None:
        self._client = client
        self._start_url = settings.url
        self._given = set(map(str.lower, settings.headers))
        self._login: frozenset[str] | None = None
        self._lock = asyncio.Lock()

    async def answer(self, url: str) -> Response | None:
        """None with no login, or one that guards the whole site, as on a staging host. Raises `FetchError`."""
        if self._login is None:
            async with self._lock:
                self._login = await self._needless_headers() if self._login is None else self._login
        return await self._ask(url, self._login) if self._login else None

    async def _needless_headers(self) -> frozenset[str]:
        """Those of the login without which the start page answers just the same."""
        for login in dict.fromkeys(filter(None, (frozenset(names) & self._given for names in _LOGINS))):
            if is_back_end(self._start_url):
                return login
            ours, theirs = [await self._ask(self._start_url, without) for without in (frozenset[str](), login)]
            if (ours.status, ours.location) == (theirs.status, theirs.location):
                return login
        return frozenset()

    async def _ask(self, url: str, without: frozenset[str]) -> Response:
        return await self._client.fetch("GET", url, wanted=lambda _: False, without=without)


def asks_for_a_login(response: Response) -> bool:
    """A redirect to a login page says where to come back to."""
    way_back = unquote(urlsplit(response.location or "").query)
    path = unquote(urlsplit(response.url).path)
    return response.status in (401, 403) or (path != "/" and path in way_back)
