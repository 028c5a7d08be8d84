"""The site as a page's scripts meet it: their requests keep to the crawl's pace, robots.txt and caution."""

from __future__ import annotations

from ...domain.crawl.actions import acting_word
from ...domain.crawl.addresses import Addresses
from .fetching import PoliteClient
from .permission import Permission


class SiteForScripts:
    def __init__(self, addresses: Addresses, client: PoliteClient, permission: Permission) -> None:
        self.in_scope = addresses.is_own_host
        self.fetch = client.fetch
        self._permission = permission
        self._warn, self._has_warned = client.warn, False

    def note_refused_post(self, url: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._warn(
                f"Scripts tried to POST to {url}, which we never do. If the answer holds links, those pages may be "
                "missing: name them in a list."
            )

    async def refusal(self, url: str) -> str:
        if word := acting_word(url, logged_in=False, by_token=False):  # Scripts send a token merely to read.
            return f"it acts ({word})"
        return "" if await self._permission.allows(url) else "robots.txt forbids it"
