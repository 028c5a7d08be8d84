"""A sitemap is public, so a crawl with a login must not list what only that login may see."""

from __future__ import annotations

from ...domain.crawl.actions import is_back_end
from .fetching import PoliteClient


class AnonymousVisitor:
    def __init__(self, client: PoliteClient, start_url: str) -> None:
        self._client = client
        self._start_url = start_url
        self._is_site_open: bool | None = True if is_back_end(start_url) else None

    async def is_kept_out_of(self, url: str) -> bool:
        """Never, where the login guards the whole site, as on a staging host. Raises `FetchError`."""
        if self._is_site_open is None:
            answers = [await self._answer(self._start_url, as_user=as_user) for as_user in (True, False)]
            self._is_site_open = answers[0] == answers[1]
        return self._is_site_open and (await self._answer(url, as_user=False))[0] not in (200, 203)

    async def _answer(self, url: str, *, as_user: bool) -> tuple[int, str | None]:
        response = await self._client.fetch("GET", url, wanted=lambda _: False, as_user=as_user)
        return response.status, response.location
