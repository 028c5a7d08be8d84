"""How a site stands, for a monitor: a quiet site and a dead cron job look alike from its sitemap."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..domain.wording import counted

if TYPE_CHECKING:
    from .notify_ports import Pending

_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


class LastRun(NamedTuple):
    ended: int
    url_count: int


@dataclass(frozen=True)
class SiteStatus:
    last_run: int | None
    """When the last successful one ended."""
    url_count: int | None
    """None when nothing is published."""
    pending: Pending
    loss: str = ""
    """A sentence, if the queue is damaged."""

    def faults(self, max_age: float, now: float) -> list[str]:
        faults = [self.loss] if self.loss else []
        if self.last_run is None:
            faults.append("No successful run is on record.")
        elif now - self.last_run > max_age:
            faults.append(f"The last successful run was {rough_span(now - self.last_run)} ago.")
        if self.last_run and self.url_count is None:
            faults.append("The sitemap is gone.")
        if self.pending.since and now - self.pending.since > max_age:
            faults.append(f"A notification has been pending for {rough_span(now - self.pending.since)}.")
        return faults


def rough_span(seconds: float) -> str:
    """In the largest unit of which there are two."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size), "second")
    return counted(int(max(seconds, 0) // _UNITS[unit]), unit)
