"""The web for code that is not async. Import it on first use: aiohttp takes longer than a small run."""

from __future__ import annotations

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import IO

from ...application.web import follow, load_robots
from ...domain.secrets import mask
from ...domain.urls import host_of, spell
from ...domain.web.page import MAX_PAGE_BYTES
from ...domain.web.response import MAX_REDIRECTS, FetchError, Response, StatusError, TooLargeError, may_carry_headers
from ...domain.web.retry import Retries
from ...domain.web.robots import MAX_ROBOTS_BYTES, Robots
from .client import HttpClient
from .identity import USER_AGENT
from .loop import LoopThread

_MOST_SILENCES = 5


class Web:
    """A context manager that several threads may share. It retries, and gives up on a host that stays silent."""

    def __init__(
        self,
        *,
        timeout: float = 30,
        user_agent: str | None = None,
        headers: Mapping[str, str] | None = None,
        headers_for: str = "",
    ) -> None:
        """`headers` go with each request to the origin of the URL `headers_for`, and nowhere else."""

        async def connect() -> HttpClient:
            return HttpClient(timeout=timeout, user_agent=user_agent or USER_AGENT)

        self._headers = dict(headers or {})
        self._headers_for = spell(headers_for)
        self._silences: Counter[str] = Counter()
        self._loop = LoopThread()
        self._client = self._loop.run(connect())

    def __enter__(self) -> Web:
        return self

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self._loop.run(self._client.close())

    def download(self, url: str, file: IO[bytes], *, max_bytes: int = 2**40) -> Response:
        """Fill `file` with the whole body and rewind it, or raise `FetchError`, `StatusError` or `TooLargeError`."""
        get = partial(self._ask, "GET", max_bytes=max_bytes, file=file)
        response = self._loop.run(follow(get, _spelled(url)))
        if not response.is_ok:
            raise StatusError(response)
        if response.truncated:
            raise TooLargeError(f"it is over {max_bytes:,} bytes long")
        file.seek(0)
        return response

    def get(self, url: str, *, max_bytes: int = MAX_PAGE_BYTES, redirects: int = MAX_REDIRECTS) -> Response:
        """Any status is an answer; no answer raises `FetchError`."""
        return self._loop.run(follow(partial(self._ask, "GET", max_bytes=max_bytes), _spelled(url), redirects))

    def send(
        self, method: str, url: str, *, headers: Mapping[str, str] | None = None, body: bytes | None = None
    ) -> Response:
        """As `get`, for a request that is safe to repeat. It follows no redirect."""
        return self._loop.run(self._ask(method, _spelled(url), headers=headers, body=body))

    def robots(self, url: str, agent: str) -> Robots:
        """Raises `FetchError` when the rules cannot be known."""
        return self._loop.run(load_robots(partial(self._ask, "GET", max_bytes=MAX_ROBOTS_BYTES), _spelled(url), agent))

    async def _ask(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        file: IO[bytes] | None = None,
    ) -> Response:
        if self._headers_for and may_carry_headers(url, self._headers_for):
            headers = {**self._headers, **(headers or {})}
        host, retries = host_of(url), Retries(method)
        while self._silences[host] < _MOST_SILENCES:
            try:
                answer = await self._client.request(
                    method, url, headers=headers, body=body, max_bytes=max_bytes, file=file
                )
            except FetchError as error:
                answer = error
            if pause := retries.pause_after(answer, time.time()):
                await asyncio.sleep(pause.seconds)
            elif isinstance(answer, FetchError):
                self._silences[host] += 1
                raise answer
            else:
                self._silences[host] = 0
                return answer
        raise FetchError(f"not tried, since {host} failed to answer {_MOST_SILENCES} times in a row")


def _spelled(url: str) -> str:
    if spelled := spell(url):
        return spelled
    raise FetchError(f"{mask(url)!r} is not an http(s) address, or holds a user name or password")
