"""One request to a service, and its answer in our terms."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ...domain.notify import Answer, Reception, reception_of
from ...domain.web.response import FetchError, Response

_MOST_REDIRECTS = 5


def exchange(
    method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None
) -> Response | Answer:
    """An `Answer` when the service gave none."""
    # Most runs send nothing, and aiohttp takes longer to import than a small site takes to generate.
    from ..web.blocking import Web

    try:
        with Web() as web:
            if method == "GET":
                return web.get(url, redirects=_MOST_REDIRECTS)
            return web.send(method, url, headers=headers, body=body)
    except FetchError as error:
        return Answer(Reception.UNAVAILABLE, f"could not be reached: {error}.")


def answer_of(response: Response, remedy: str = "", reception: Reception | None = None) -> Answer:
    """The body is never quoted: a service may echo our key in it."""
    reception = reception or reception_of(response.status)
    return Answer(reception, f"answered {response.status}. {remedy}".strip(), response.retry_after(time.time()))
