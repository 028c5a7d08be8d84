"""Getting one answer politely: at the site's pace, through a client that works, with retries."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import IO

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.pace import Pace, TokenBucket
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import TryAgainError
from ...domain.web.page import MAX_PAGE_BYTES
from ...domain.web.response import FetchError, ProxyError, Response, StatusError
from ...domain.web.retry import Retries, is_temporary
from .ports import Client, Monitor

MOST_WAIT_SECONDS = 600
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


class PoliteClient:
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
        self.warn = warn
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
        body: bytes | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        wanted: Callable[[Response], bool] | None = None,
        file: IO[bytes] | None = None,
        without: Collection[str] = (),
    ) -> Response:
        """Raises `FetchError` when the URL fails for now, and `TryAgainError` when the whole crawl must."""
        if self._headers and self._addresses.may_carry_headers(url):
            own = {name: value for name, value in self._headers.items() if name.lower() not in without}
            headers = {**own, **(headers or {})}
        retries = Retries(method, longest_wait=MOST_WAIT_SECONDS, most_waits=_MOST_WAITS)
        failed: list[_Route] = []
        while True:
            route = await self._turn(avoiding=failed)
            started = time.monotonic()
            try:
                answer = await route.client.request(
                    method, url, headers=headers, body=body, max_bytes=max_bytes, wanted=wanted, file=file
                )
            except ProxyError as error:
                self._set_aside(route, str(error))
                continue
            except FetchError as error:
                answer = error
            if _may_be_the_routes_fault(answer):
                failed.append(route)
                if any(other not in failed for other in self._routes):
                    continue
            if isinstance(answer, Response) and not is_temporary(answer.status, method):
                self._succeeded(route, failed)
                return answer
            pause = retries.pause_after(answer, time.time())
            if pause is None:
                raise _last_error(url, answer, retries)
            if pause.is_asked:
                self._hold(url, pause.seconds, started, retries.waits)
            else:
                await asyncio.sleep(pause.seconds)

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

    def _hold(self, url: str, seconds: float, started: float, waits: int) -> None:
        now = time.monotonic()
        self.pace.hold(now + seconds)
        if waits <= 2:  # A URL that refuses at any pace says nothing about the pace.
            self.pace.slow_down(started, now)
        self._monitor.log(f"waiting {seconds:g} s, as {url} asks")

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
            self.warn(f"{route.name.capitalize()} was set aside: {cause}. Check it, or remove it.")


def _may_be_the_routes_fault(answer: Response | FetchError) -> bool:
    return isinstance(answer, FetchError) or (answer.status in _PROXY_STATUSES and "retry-after" not in answer.headers)


def _last_error(url: str, answer: Response | FetchError, retries: Retries) -> Exception:
    if isinstance(answer, FetchError):
        return answer
    # One page may be down for maintenance for good, which is no reason to stop.
    if retries.refused_wait is None or (answer.status == 503 and retries.waits >= _MOST_WAITS):
        return StatusError(answer)
    return TryAgainError(
        f"{url} answers {answer.status} and asks us to wait {retries.refused_wait:,.0f} s"
        f"{' once more' if retries.waits else ''}. Run again later, with a delay or fewer workers, or exclude that URL."
    )
