"""A whole column of `lastmod` values: the usual spellings in bulk, and the order of day and month."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache

from ..bulk import joined
from ..errors import SourceError
from ..sitemap.batch import Batch
from ..sitemap.dates import doubtful_dates, plausible_seconds, seconds_of, utc_texts
from ..tally import Tally
from .cells import ABSENT, plain_text
from .dates import EitherOrder, read_date
from .table import RowTable

_UNSETTLED = "?"
"""Opens a lastmod that holds both readings of a date, until the whole column has been seen."""


@dataclass
class OrderEvidence:
    """A value, with its place, of each kind that the column holds."""

    day_first: str = ""
    month_first: str = ""
    doubtful: str = ""
    unsettled: bool = False

    def add(self, other: OrderEvidence) -> None:
        self.day_first = self.day_first or other.day_first
        self.month_first = self.month_first or other.month_first
        self.doubtful = self.doubtful or other.doubtful
        self.unsettled |= other.unsettled

    def check(self) -> None:
        remedy = 'Set --date-format (date_format in [[site.list]]) to "%d/%m/%Y" or the like, or give ISO dates.'
        if self.day_first and self.month_first:
            raise SourceError(f"{self.day_first} has the day first, but {self.month_first} has the month. {remedy}")
        if self.doubtful and not (self.day_first or self.month_first):
            raise SourceError(
                f"{self.doubtful} may have the day or the month first, and no other date settles it. {remedy}"
            )

    def settled(self, batch: Batch, tally: Tally) -> Batch:
        for index, lastmod in enumerate(batch.lastmods):
            if lastmod.startswith(_UNSETTLED):
                batch.lastmods[index] = lastmod.split(_UNSETTLED)[2 if self.month_first else 1]
                if not batch.lastmods[index]:
                    tally.drop("implausible_lastmod", batch.locs[index])
        return batch


@dataclass
class DateColumn:
    table: RowTable
    zone: tzinfo
    date_format: str | None
    now: int
    evidence: OrderEvidence
    tally: Tally

    def lastmods(self, texts: list[str]) -> list[str]:
        if self.date_format:
            lastmods, odd = texts.copy(), [index for index, text in enumerate(texts) if text]
        else:
            lastmods, odd = self._finished_in_bulk(texts)
        known: dict[str, str] = {}
        for index in odd:
            text = texts[index]
            lastmods[index] = known[text] = known.get(text) or self._lastmod(index, text)
        return lastmods

    def _finished_in_bulk(self, texts: list[str]) -> tuple[list[str], list[int]]:
        """The spellings of databases and programs, and the indexes of the values that this did not finish."""
        text, _ = joined(texts)
        if ":" in text:
            lastmods = self._zoned_times(text, len(texts) - texts.count(""))
        elif "-" not in text and re.fullmatch("[0-9\n]+", text) and set(map(len, texts)) <= {0, 10}:
            seconds = utc_texts([int(each or 0) for each in texts])
            lastmods = [each and time for each, time in zip(texts, seconds, strict=True)]
        else:
            lastmods = texts.copy()
        return lastmods, doubtful_dates(lastmods, self.now, as_we_write=True)

    def _zoned_times(self, text: str, count: int) -> list[str]:
        text = text.replace(" ", "T")
        if "." in text:
            text = re.sub(r"\.(?<=:\d\d:\d\d\.)[0-9]+", "", text)
        for utc in ("+00\n", "+00:00\n"):
            text = text.replace(utc, "Z\n") if "+" in text else text
        if text.count("Z") == count:
            return text[1:-1].split("\n")
        times = re.sub(r"\n(?<=:\d\d[-+]\d\d\n)", ":00\n", text)[1:-1].split("\n")
        zone, zoneless = self.zone, len("2000-01-01T00:00:00")
        return [time + _offset_all_day(time[:10], zone) if len(time) == zoneless else time for time in times]

    def _lastmod(self, index: int, value: str) -> str:
        reading = read_date(value, self.zone, self.date_format)
        if isinstance(reading, EitherOrder):
            reading = self._weigh(reading, index, value)
        if reading is None:
            if plain_text(value) not in ABSENT:
                self.table.drop(self.tally, "invalid_lastmod", index, value)
            return ""
        if reading.startswith(_UNSETTLED) or self._plausible(reading):
            return reading
        self.table.drop(self.tally, "implausible_lastmod", index, value)
        return ""

    def _weigh(self, reading: EitherOrder, index: int, value: str) -> str | None:
        day_first, month_first = reading.day_first, reading.month_first
        if day_first == month_first:
            return day_first
        evidence = self.evidence
        if month_first is None:
            evidence.day_first = evidence.day_first or self.table.describe(index, value)
            return day_first
        if day_first is None:
            evidence.month_first = evidence.month_first or self.table.describe(index, value)
            return month_first
        evidence.unsettled = True
        if not reading.dotted:
            evidence.doubtful = evidence.doubtful or self.table.describe(index, value)
        return "".join(_UNSETTLED + (text if self._plausible(text) else "") for text in (day_first, month_first))

    def _plausible(self, lastmod: str) -> bool:
        return seconds_of(lastmod) in plausible_seconds(self.now)


@lru_cache(maxsize=1 << 15)
def _offset_all_day(day: str, zone: tzinfo) -> str:
    """Nothing on a day when the clocks change, which leaves its times unfinished."""
    offsets = {str(read_date(f"{day} {time}", zone))[19:] for time in ("00:00:00", "23:59:59")}
    return offsets.pop() if len(offsets) == 1 else ""
