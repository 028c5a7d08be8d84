"""Following redirects and loading robots.txt over any way of getting one answer, and the port to a browser."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, TypeAlias

from ..domain.web.response import MAX_REDIRECTS, Response, StatusError
from ..domain.web.retry import is_temporary
from ..domain.web.robots import Robots, robots_url

Get: TypeAlias = Callable[[str], Awaitable[Response]]
"""Follows no redirect. It decides which headers each URL gets, and may raise to refuse one."""

_ROBOTS_REDIRECTS = 5
"""Past these, RFC 9309 and Google take the file as absent."""


async def follow(get: Get, url: str, most: int = MAX_REDIRECTS) -> Response:
    """The last answer, which is itself a redirect if there were too many, or one led off the web."""
    response = await get(url)
    for _ in range(most):
        if not (target := response.location):
            break
        response = await get(target)
    return response


async def load_robots(get: Get, url: str, agent: str) -> Robots:
    """The rules that bind `url`, even if another host serves them.

    Raises `FetchError` when they cannot be known: nothing may be fetched then.
    """
    response = await follow(get, robots_url(url), _ROBOTS_REDIRECTS)
    if is_temporary(response.status):
        raise StatusError(response)
    return Robots(response.body if response.status < 300 else b"", agent)


class RenderedSite(Protocol):
    """What a browser needs from the crawl, so that a page's own requests obey the crawl's rules."""

    def in_scope(self, url: str) -> bool: ...

    async def refusal(self, url: str) -> str:
        """Why a script or data in scope may not be fetched, as a clause; "" if it may."""
        ...

    def note_refused_post(self, url: str) -> None: ...

    async def fetch(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        max_bytes: int = ...,
    ) -> Response:
        """Raises `FetchError`, and follows no redirect."""
        ...


class Renderer(Protocol):
    async def settled(self, response: Response, site: RenderedSite) -> Response | None:
        """The page once its scripts have run, or their redirect. None for the app's "not found" view.

        Raises `FetchError` when what the page shows cannot be known for now.
        """
        ...
