"""Answering the requests of a page's scripts. The browser has no network of its own."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import urlsplit

from ....application.web import RenderedSite
from ....domain.crawl.settings import CrawlSettings
from ....domain.secrets import mask
from ....domain.urls import spell
from ....domain.web.response import FetchError, Response, StatusError
from ....domain.web.retry import is_temporary
from .other_hosts import OtherHosts

MOST_REQUESTS = 1_000
_MOST_BYTES = 32 * 2**20
_MOST_KEPT_BYTES = 64 * 2**20
_CODE = ("Script", "Stylesheet")
_DATA = ("XHR", "Fetch", "Preflight")
_OUR_HEADERS = ("user-agent", "accept-encoding", "content-length", "host", "if-none-match", "if-modified-since")
_GRAPHQL_QUERY = re.compile(r"(?:\s|#[^\n]*\n)*(?:query\b|fragment\b|\{)")
_GRAPHQL_ACTION = re.compile(r"\b(?:mutation|subscription)\b")


@dataclass(frozen=True)
class Request:
    kind: str
    """Chromium's resource type."""
    method: str
    url: str
    headers: Mapping[str, str]
    body: str | None

    @property
    def is_code(self) -> bool:
        """A worker's script has no type of its own."""
        return self.kind in _CODE or (self.kind == "Other" and urlsplit(self.url).path.endswith((".js", ".mjs")))


@dataclass
class Log:
    """What became of one page's requests. Each entry of a list is a clause for a message."""

    requests: int = 0
    statuses: dict[str, int] = field(default_factory=dict[str, int])
    """Of its data, by URL."""
    failed_in_scope: list[str] = field(default_factory=list[str])
    failed_elsewhere: list[str] = field(default_factory=list[str])
    denied: list[str] = field(default_factory=list[str])
    """Refused by us, or by the server for good."""

    def status_of_own_data(self, page_url: str, among: tuple[int, ...]) -> int | None:
        """If every request that names the page's last segment was answered with one of these."""
        name = re.escape(urlsplit(page_url).path.rstrip("/").rpartition("/")[2])
        own = [status for url, status in self.statuses.items() if re.search(rf"[/=]{name}(?:[/?&]|\.json|$)", url)]
        return own[0] if name and own and all(status in among for status in own) else None


class Traffic:
    def __init__(self, settings: CrawlSettings) -> None:
        self._other_hosts = OtherHosts(settings)
        self._users_headers = {name.lower() for name in settings.headers}
        self._code: dict[str, asyncio.Task[Response]] = {}
        self._kept_bytes = 0

    async def close(self) -> None:
        for task in self._code.values():
            task.cancel()
        await asyncio.gather(*self._code.values(), return_exceptions=True)
        await self._other_hosts.close()

    async def answer(self, request: Request, site: RenderedSite, log: Log) -> Response | None:
        """None refuses it."""
        url = spell(request.url)
        if url is None or not (request.is_code or request.kind in _DATA):
            return None
        log.requests += 1
        shown = mask(url.partition("?")[0])
        try:
            if refusal := await _refusal(request, url, site, log):
                log.denied.append(f"{shown} was not fetched, as {refusal}")
                return None
            response = await (self._kept if request.is_code else self._fetch)(request, url, site)
        except FetchError as error:
            if request.kind != "Stylesheet":
                (log.failed_in_scope if site.in_scope(url) else log.failed_elsewhere).append(f"{shown}: {error}")
            return None
        if response.status >= 400:
            log.denied.append(f"{shown} answers {response.status}")
        if not request.is_code:
            log.statuses[url] = response.status
        return response

    async def _kept(self, request: Request, url: str, site: RenderedSite) -> Response:
        """Scripts and styles are fetched once for all pages."""
        if self._kept_bytes > _MOST_KEPT_BYTES:
            self._code, self._kept_bytes = {url: task for url, task in self._code.items() if not task.done()}, 0
        if url not in self._code:
            self._code[url] = asyncio.ensure_future(self._fetch_code(request, url, site))
        return await asyncio.shield(self._code[url])

    async def _fetch_code(self, request: Request, url: str, site: RenderedSite) -> Response:
        self._kept_bytes += 1_000
        try:
            response = await self._fetch(request, url, site)
        except FetchError:
            if site.in_scope(url):  # The next page tries again. Another host's dead script would delay them all.
                del self._code[url]
            raise
        self._kept_bytes += len(response.body)
        return response

    async def _fetch(self, request: Request, url: str, site: RenderedSite) -> Response:
        in_scope = site.in_scope(url)
        headers = {
            name: value
            for name, value in request.headers.items()
            if name.lower() not in _OUR_HEADERS and not (in_scope and name.lower() in self._users_headers)
        }
        fetch = site.fetch if in_scope else self._other_hosts.fetch
        body = request.body.encode(errors="replace") if request.body else None
        response = await fetch(request.method, url, headers=headers, body=body, max_bytes=_MOST_BYTES)
        if is_temporary(response.status, request.method):
            raise StatusError(response)
        if response.truncated:
            raise FetchError(f"it is over {_MOST_BYTES // 2**20} MiB long")
        return response


async def _refusal(request: Request, url: str, site: RenderedSite, log: Log) -> str:
    if log.requests > MOST_REQUESTS:
        return f"the page has made {MOST_REQUESTS:,} requests"
    if request.method not in ("GET", "HEAD", "OPTIONS") and not (request.method == "POST" and _only_asks(request.body)):
        if request.method == "POST" and site.in_scope(url):
            site.note_refused_post(mask(url.partition("?")[0]))
        return f"a {request.method} may change something"
    return await site.refusal(url) if site.in_scope(url) else ""


def _only_asks(body: str | None) -> bool:
    """A GraphQL query is sent by POST, but says itself that it changes nothing."""
    try:
        sent: Any = json.loads(body or "")
        queries = [each["query"] for each in cast("list[Any]", sent if isinstance(sent, list) else [sent])]
        return bool(queries) and all(
            _GRAPHQL_QUERY.match(text) and not _GRAPHQL_ACTION.search(text) for text in queries
        )
    except (ValueError, TypeError, KeyError, RecursionError):
        return False
