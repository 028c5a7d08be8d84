"""Getting one answer politely: at the site's pace, through a client that works, with retries."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.pace import Pace, TokenBucket
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import TryAgainError
from ...domain.web.page import MAX_PAGE_BYTES
from ...domain.web.response import FetchError, ProxyError, Response
from .ports import Client, Monitor

MOST_WAIT_SECONDS = 600
_BACK_OFF_SECONDS = (0.25, 1.0)
_MOST_WAITS = 8
_MOST_STRIKES = 3
_PROXY_STATUSES = (403, 502, 503, 504)
"""What proxies answer by themselves, in the same form as the site would."""


@dataclass(eq=False)
class _Route:
    name: str
    client: Client
    bucket: TokenBucket
    strikes: int = 0
    """Requests in a row that failed here and then worked elsewhere."""


class Fetcher:
    def __init__(
        self,
        settings: CrawlSettings,
        addresses: Addresses,
        clients: Mapping[str, Client],
        monitor: Monitor,
        warn: Callable[[str], None],
    ) -> None:
        """`clients` are keyed by how a message may name them."""
        self.pace = Pace(settings.delay)
        self._headers = dict(settings.headers)
        self._addresses = addresses
        self._monitor = monitor
        self._warn = warn
        self._routes = [
            _Route(name, client, TokenBucket(settings.requests_per_second, settings.burst))
            for name, client in clients.items()
        ]

    async def fetch(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        wanted: Callable[[Response], bool] | None = None,
        file: IO[bytes] | None = None,
    ) -> Response:
        """Raises `FetchError` when the URL fails for now, and `TryAgainError` when the whole crawl must."""
        if self._headers and self._addresses.may_carry_headers(url):
            headers = {**self._headers, **(headers or {})}
        back_offs, waits = iter(_BACK_OFF_SECONDS), 0
        failed: list[_Route] = []
        while True:
            route = await self._turn(avoiding=failed)
            started = time.monotonic()
            if file:
                file.truncate(file.seek(0))
            try:
                answer = await route.client.request(
                    method, url, headers=headers, max_bytes=max_bytes, wanted=wanted, file=file
                )
            except ProxyError as error:
                self._set_aside(route, str(error))
                continue
            except FetchError as error:
                answer = error
            if isinstance(answer, Response) and self._is_told_to_wait(answer, started, waits):
                waits += 1
                continue
            if isinstance(answer, FetchError) or answer.status in _PROXY_STATUSES:
                failed.append(route)
                if any(other not in failed for other in self._routes):
                    continue
            if isinstance(answer, Response) and not _is_worth_retrying(method, answer.status):
                self._succeeded(route, failed)
                return answer
            if (seconds := next(back_offs, None)) is None:
                raise answer if isinstance(answer, FetchError) else FetchError(f"it answers {answer.status}")
            await asyncio.sleep(seconds)

    async def _turn(self, avoiding: list[_Route]) -> _Route:
        while True:
            usable = [route for route in self._routes if route not in avoiding] or self._routes
            route = usable[0] if len(usable) == 1 else min(usable, key=lambda each: each.bucket.ready_at())
            now = time.monotonic()
            wait = 0.1 if self._monitor.paused else max(route.bucket.ready_at(), self.pace.ready_at()) - now
            if wait <= 0:
                route.bucket.take(now)
                self.pace.start(now)
                return route
            await asyncio.sleep(wait)

    def _is_told_to_wait(self, response: Response, started: float, waits: int) -> bool:
        if response.status not in (429, 503):
            return False
        seconds = response.retry_after(time.time())
        if response.status == 503 and (seconds is None or waits >= _MOST_WAITS):
            return False
        seconds = 2.0**waits if seconds is None else seconds
        if seconds > MOST_WAIT_SECONDS or waits >= _MOST_WAITS:
            raise TryAgainError(
                f"{response.url} answers {response.status} and asks us to wait {seconds:,.0f} s"
                f"{' once more' if waits else ''}. Run again later, with a delay or fewer workers, or exclude that URL."
            )
        now = time.monotonic()
        self.pace.hold(now + seconds)
        if waits < 2:  # A URL that refuses at any pace says nothing about the pace.
            self.pace.slow_down(started, now)
        self._monitor.log(f"waiting {seconds:g} s, as {response.url} answers {response.status}")
        return True

    def _succeeded(self, route: _Route, failed: list[_Route]) -> None:
        self.pace.succeeded()
        if route not in failed:
            route.strikes = 0
            for other in set(failed):
                other.strikes += 1
                if other.strikes >= _MOST_STRIKES:
                    self._set_aside(other, "requests that fail there work elsewhere")

    def _set_aside(self, route: _Route, cause: str) -> None:
        if self._routes == [route]:
            raise TryAgainError(f"{route.name} failed, and no other way is left: {cause}. Check it and run again.")
        if route in self._routes:
            self._routes.remove(route)
            self._warn(f"{route.name.capitalize()} was set aside: {cause}. Check it, or remove it.")


def _is_worth_retrying(method: str, status: int) -> bool:
    return status == 408 or (status >= 500 and (method, status) != ("HEAD", 501))
