"""When the next request may start. Times are seconds on any steady clock."""

from __future__ import annotations

import math

_LEAST_PENALTY = 0.02
_MOST_PENALTY = 10.0
_RECOVERY = 0.97


class TokenBucket:
    def __init__(self, rate: float | None, burst: int) -> None:
        self._interval = 1 / rate if rate else 0.0
        self._slack = self._interval * (burst - 1)
        self._full_at = -math.inf

    def ready_at(self) -> float:
        return self._full_at - self._slack

    def take(self, now: float) -> None:
        self._full_at = max(self._full_at, now) + self._interval


class Pace:
    """The gap between any two requests of a crawl: what was asked for, or more once the site pushes back."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self._penalty = 0.0
        self._usual_gap = 0.0
        self._last_start = self._held_until = self._slowed_at = -math.inf

    def ready_at(self) -> float:
        return max(self._last_start + max(self.delay, self._penalty), self._held_until)

    def start(self, now: float) -> None:
        if self._last_start > self._held_until:
            self._usual_gap += (min(now - self._last_start, _MOST_PENALTY) - self._usual_gap) / 16
        self._last_start = now

    def hold(self, until: float) -> None:
        self._held_until = max(self._held_until, until)

    def slow_down(self, request_started: float, now: float) -> None:
        """Halve the rate. Requests that were already under way tell nothing new."""
        if request_started > self._slowed_at:
            self._slowed_at = now
            self._penalty = min(_MOST_PENALTY, max(_LEAST_PENALTY, 2 * self._penalty, 2 * self._usual_gap))

    def succeeded(self) -> None:
        self._penalty = self._penalty * _RECOVERY if self._penalty > _LEAST_PENALTY / 20 else 0.0
