"""One request to a service, and its answer in our terms."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...domain.errors import SourceError
from ...domain.notify import Answer, Verdict, verdict_of
from ...domain.urls import spell

if TYPE_CHECKING:
    from ...domain.web.response import Response

_MOST_BYTES = 65_536


def exchange(
    method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None, redirects: int = 0
) -> Response | Answer:
    """An `Answer` when the service gave none."""
    # Most runs send nothing, and aiohttp takes longer to import than a small site takes to generate.
    from ..web.client import BlockingClient

    try:
        with BlockingClient() as client:
            return client.request(
                method, spell(url) or url, headers=headers, body=body, max_bytes=_MOST_BYTES, redirects=redirects
            )
    except SourceError as error:
        return Answer(Verdict.UNAVAILABLE, f"could not be reached: {error}.")


def answer_of(response: Response, remedy: str = "", verdict: Verdict | None = None) -> Answer:
    """The body is never quoted: a service may echo our key in it."""
    verdict = verdict or verdict_of(response.status)
    return Answer(verdict, f"answered {response.status}. {remedy}".strip(), response.retry_after(time.time()))
