"""From counts to the few bars that a person can take in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from urllib.parse import unquote

from ...domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES
from ...domain.urls import origin_of
from ...domain.validation.statistics import SiteStatistics

_MOST_PATHS = 10
_MOST_SUBPATHS = 3
_SMALLEST_SUBPATH = 0.01
_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    parts: Sequence[Bar] = ()


@dataclass(frozen=True)
class Histogram:
    unit: str = ""
    bars: list[Bar] = field(default_factory=list[Bar])
    undated: int = 0


@dataclass(frozen=True)
class FileBar:
    name: str
    kind: str
    url_count: int
    xml_bytes: int
    written: bool | None = None

    @property
    def fill(self) -> float:
        """The share taken of whichever limit is nearer."""
        return max(self.url_count / MAX_ENTRIES, self.xml_bytes / MAX_BYTES)


def largest(counts: Mapping[str, int], most: int) -> list[Bar]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [Bar(label, count) for label, count in ranked[:most]]


def main_origin(statistics: SiteStatistics) -> str:
    sites: Counter[str] = Counter()
    for folder, count in statistics.folders.items():
        sites[origin_of(folder)] += count
    return max(sites, key=sites.__getitem__, default="")


def path_bars(statistics: SiteStatistics) -> list[Bar]:
    """The largest top folders, each with its largest subfolders. Only hosts other than the main one are shown."""
    main_site = main_origin(statistics)
    totals: Counter[str] = Counter()
    below: dict[str, dict[str, int]] = {}
    for folder, count in statistics.folders.items():
        scheme, _, host, *names = folder.split("/")[:-1]
        site = "" if f"{scheme}//{host}/" == main_site else f"{scheme}//{host}"
        top = f"{site}/" + "".join(f"{unquote(name)}/" for name in names[:1])
        totals[top] += count
        if names[1:] and count > max(1, _SMALLEST_SUBPATH * statistics.url_count):
            below.setdefault(top, {})[f"{unquote(names[1])}/"] = count
    tops = largest(totals, _MOST_PATHS)
    subpaths = _MOST_PATHS if len(tops) <= 2 else _MOST_SUBPATHS
    bars = [Bar(top.label, top.count, largest(below.get(top.label, {}), subpaths)) for top in tops]
    rest = statistics.url_count - sum(bar.count for bar in bars)
    return [*bars, Bar("elsewhere", rest)] if rest else bars


def lastmod_histogram(statistics: SiteStatistics, today: date) -> Histogram:
    """By day, month or year: the finest that fits."""
    days = {
        day: count
        for text, count in statistics.days.items()
        if (day := _day(text)) and date(1970, 1, 1) < day <= today + timedelta(1)
    }
    undated = statistics.url_count - sum(days.values())
    if not days:
        return Histogram(undated=undated)
    last = max(days)
    first = min(*days, last - timedelta(13))
    calendar = [first + timedelta(offset) for offset in range((last - first).days + 1)]
    histogram = Histogram()
    for unit, length in (("day", 10), ("month", 7), ("year", 4)):
        counts: Counter[str] = Counter()
        for day in calendar:
            counts[day.isoformat()[:length]] += days.get(day, 0)
        histogram = Histogram(unit, [Bar(*item) for item in counts.items()], undated)
        if len(counts) <= _MOST_COLUMNS:
            break
    return histogram


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
    except ValueError:
        return None
