"""Whether a request is sent again, and after how long."""

from __future__ import annotations

from typing import NamedTuple

from .response import FetchError, ProxyError, Response

BACK_OFF_SECONDS = (0.25, 1.0)


class Pause(NamedTuple):
    seconds: float
    is_asked: bool
    """The server asked for it, so it holds for all our requests there."""


def is_temporary(status: int, method: str = "GET") -> bool:
    """Such a status says nothing about the URL itself."""
    return status in (408, 429) or (status >= 500 and (method, status) != ("HEAD", 501))


class Retries:
    """The attempts of one request."""

    def __init__(self, method: str = "GET", *, longest_wait: float = 30, most_waits: int = 2) -> None:
        self.waits = 0
        """How often we have waited because the server asked."""
        self.refused_wait: float | None = None
        """The seconds that the server last asked for, if they were too many, or were asked once too often."""
        self._method = method
        self._longest_wait = longest_wait
        self._most_waits = most_waits
        self._back_offs = iter(BACK_OFF_SECONDS)

    def pause_after(self, answer: Response | FetchError, now: float) -> Pause | None:
        """None makes this answer the last, good or bad. `now` is in seconds since the epoch."""
        if isinstance(answer, ProxyError):
            return None
        if isinstance(answer, Response):
            if not is_temporary(answer.status, self._method):
                return None
            asked = answer.retry_after(now) if answer.status in (429, 503) else None
            if asked is None and answer.status == 429:
                asked = 2.0**self.waits
            if asked is not None:
                return self._wait(asked)
        seconds = next(self._back_offs, None)
        return None if seconds is None else Pause(seconds, is_asked=False)

    def _wait(self, seconds: float) -> Pause | None:
        if seconds > self._longest_wait or self.waits >= self._most_waits:
            self.refused_wait = seconds
            return None
        self.waits += 1
        return Pause(seconds, is_asked=True)
