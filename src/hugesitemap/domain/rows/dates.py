"""Dates as rows spell them, turned into W3C text."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from ..sitemap.dates import DAY
from .cells import cell_text

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4] if name == "september" else name)
}
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<separator>[-/ ]|\. ?)"
    r"(?P<second>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/]|[.,]? |\.)(?P<third>\d{1,4})\.?"
    r"(?:(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?"
)
_COMPACT = r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)(z|[-+]\d{4})?)?"
_NUMBER = r"(-?\d{1,16})(?:[.,](\d{1,20}))?"
_LONGEST = 80
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = range(30_000, 80_000)
"""1982 to 2119. As seconds these would all fall on the first day of 1970."""
_WIDEST_OFFSET = timedelta(hours=14)


@dataclass(frozen=True)
class EitherOrder:
    """The readings of a date like 03/04/2026. One that the calendar rules out is None."""

    day_first: str | None
    month_first: str | None
    dotted: bool
    """Where dates have dots, the day comes first by custom."""


def read_date(value: str, zone: tzinfo, date_format: str | None = None) -> str | EitherOrder | None:
    """None for what is no date. A value that does not fit `date_format` may still have a spelling with one meaning."""
    return _read(value, zone, date_format) if len(value) <= _LONGEST else None


@lru_cache(maxsize=1 << 13)
def _read(value: str, zone: tzinfo, date_format: str | None) -> str | EitherOrder | None:
    try:
        text = " ".join(unicodedata.normalize("NFKC", value).split())
        if date_format and (moment := _formatted(text, date_format)):
            return _w3c(moment, zone)
        reading = _spelled(text.lower(), zone)
        return None if date_format and isinstance(reading, EitherOrder) else reading
    except (ValueError, OverflowError):
        return None


def read_lone_date(value: object, zone: tzinfo, date_format: str | None = None) -> str | None:
    """For a date with no column around it to settle the order of day and month."""
    reading = read_date(cell_text(value), zone, date_format)
    if not isinstance(reading, EitherOrder):
        return reading
    if reading.dotted or reading.month_first in (None, reading.day_first):
        return reading.day_first or reading.month_first
    return None if reading.day_first else reading.month_first


def _formatted(text: str, date_format: str) -> date | None:
    try:
        moment = datetime.strptime(text, date_format)
    except ValueError:
        return None
    return moment if re.search("%[HIXc]", date_format) else moment.date()


def _spelled(text: str, zone: tzinfo) -> str | EitherOrder | None:
    if found := re.fullmatch(_COMPACT, text):
        year, month, day, hour, minute, second, offset = found.groups("")
        text = f"{year}-{month}-{day}" + (f"t{hour}:{minute}:{second}{offset}" if hour else "")
    elif found := re.fullmatch(_NUMBER, text):
        return _w3c(_counted(int(found[1]), float(f"0.{found[2] or 0}")), zone)
    found = re.fullmatch(_DATE, text)
    if not found:
        return None
    first, second, third = found.group("first", "second", "third")
    if len(first) == 4 and first.isdigit():
        return _on_day(found, first, second, third, zone)
    if first in _MONTHS:
        return _on_day(found, third, first, second, zone)
    if second in _MONTHS:
        return _on_day(found, third, second, first, zone)
    readings = _on_day(found, third, second, first, zone), _on_day(found, third, first, second, zone)
    return EitherOrder(*readings, dotted="." in found["separator"]) if any(readings) else None


def _counted(whole: int, fraction: float) -> date:
    """Days as spreadsheets count them, or seconds, milliseconds or microseconds since 1970."""
    if whole in _SPREADSHEET_DAYS:
        moment = _SPREADSHEET_EPOCH + timedelta(whole, round(fraction * DAY))
        return moment if fraction else moment.date()
    if 0 < whole < 10**8:
        raise ValueError("a year, an id or a count is likelier than a time before 1973")
    while whole > 10**11:
        whole //= 1000
    return _EPOCH + timedelta(seconds=whole)


def _on_day(found: re.Match[str], year: str, month: str, day: str, zone: tzinfo) -> str | None:
    try:
        if len(year) == 2:
            year = ("19" if year >= "69" else "20") + year
        when = date(int(year), _MONTHS.get(month) or int(month), int(day))
        if len(year) != 4:
            return None
        if not found["hour"]:
            return when.isoformat()
        hour = int(found["hour"])
        if found["half"] and hour <= 12:
            hour = hour % 12 + (12 if found["half"] == "pm" else 0)
        if found["sign"]:
            offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
            zone = timezone(-offset if found["sign"] == "-" else offset)
        elif found["utc"]:
            zone = timezone.utc
        clock = hour, int(found["minute"]), int(found["seconds"] or 0)
        return _w3c(datetime(when.year, when.month, when.day, *clock), zone)
    except ValueError:
        return None


def _w3c(moment: date, zone: tzinfo) -> str:
    if not isinstance(moment, datetime):
        return moment.isoformat()
    if moment.utcoffset() is None:
        moment = moment.replace(tzinfo=zone)
    offset = moment.utcoffset()
    if offset and (offset.seconds % 60 or abs(offset) > _WIDEST_OFFSET):
        moment = moment.astimezone(timezone.utc)  # XML Schema cannot write such an offset.
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
