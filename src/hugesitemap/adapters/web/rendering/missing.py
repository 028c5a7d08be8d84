"""Telling an app's "not found" view, which comes with status 200 like any other."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from urllib.parse import unquote, urlsplit

from ....application.web import RenderedSite
from ....domain.urls import folder_of, origin_of
from ....domain.web.response import FetchError, Response
from .traffic import Log
from .views import View

_NO_SUCH_PAGE = "hugesitemap-no-such-page"
_MOST_PROBES = 50
_LONGEST_PLAIN_VIEW = 1_000
"""Bytes of content. A longer page may be an article about such errors, or the default that an app falls back on."""


class MissingPages:
    def __init__(self, start_url: str, view_of: Callable[[Response, RenderedSite], Awaitable[View | None]]) -> None:
        self._start_folder = urlsplit(folder_of(start_url)).path[1:]
        self._view_of = view_of
        self._probes: dict[str, asyncio.Task[bytes | None]] = {}
        self._home_urls: set[str] = set()
        self._home_content = b""

    async def close(self) -> None:
        for probe in self._probes.values():
            probe.cancel()
        await asyncio.gather(*self._probes.values(), return_exceptions=True)

    def note_redirect(self, url: str, target: str) -> None:
        if self._is_home(url):
            self._home_urls.add(target)

    async def include(self, view: View, log: Log, site: RenderedSite) -> bool:
        url, is_plain = view.page.url, len(view.content) <= _LONGEST_PLAIN_VIEW
        if view.declared_status in ("404", "410") or (is_plain and view.says_not_found()):
            return True
        if self._is_home(url):  # An app may show it for every unknown address. That does not make it unknown.
            self._home_content = view.content
            return False
        if view.is_short and log.status_of_own_data(url, among=(404, 410)):
            return True
        if not (is_plain or view.says_not_found() or view.content == self._home_content):
            return False
        folders = [origin_of(url) + self._start_folder]
        if view.is_short:  # A folder such as /products/ may have a view of its own.
            folders.append(folder_of(url.partition("?")[0].rstrip("/")))
        for folder in folders:
            if folder not in self._probes and len(self._probes) < _MOST_PROBES:
                self._probes[folder] = asyncio.ensure_future(self._probe(folder + _NO_SUCH_PAGE, site))
            unknown = await asyncio.shield(self._probes[folder]) if folder in self._probes else None
            if unknown is not None and _is_same_view(view, unknown, folder + _NO_SUCH_PAGE):
                return True
        return False

    def _is_home(self, url: str) -> bool:
        self._home_urls = self._home_urls or {url}  # A crawl begins with its start page, wherever that is served.
        return url in self._home_urls or urlsplit(url).path[1:] in ("", self._start_folder)

    async def _probe(self, url: str, site: RenderedSite) -> bytes | None:
        """What the app shows at an address that does not exist."""
        try:
            if await site.refusal(url):
                return None
            response = await site.fetch("GET", url)
            view = await self._view_of(response, site) if response.is_ok and response.is_html else None
        except FetchError:
            return None
        return view and view.content


def _is_same_view(view: View, content: bytes, url: str) -> bool:
    """Each may quote its own path."""
    probed, path = urlsplit(url).path, urlsplit(view.page.url).path
    spellings = (probed, path, "".join(unquote(path).split()))
    return any(content.replace(probed.encode(), each.encode()) == view.content for each in spellings)
