"""Following redirects and loading robots.txt, over any way of getting one answer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TypeAlias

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
