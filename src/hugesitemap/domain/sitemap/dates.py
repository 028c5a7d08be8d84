"""The text of `lastmod`: `YYYY-MM-DD`, or `YYYY-MM-DDThh:mm:ss` with `Z` or an offset."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone
from typing import Literal

from ..bulk import joined, lines_matching

DAY = 86_400
_EPOCH = date(1970, 1, 1)

# The one grammar of W3C dates, for writing and for checking: https://www.w3.org/TR/NOTE-datetime
_MONTH = "(?:0[1-9]|1[0-2])"
_DAY_OF_ANY_YEAR = f"(?:{_MONTH}-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_MINUTE = "T(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SECOND = ":[0-5][0-9]"
_FRACTION = r"(?:\.[0-9]+|)"
_ZONE = "(?:Z|[-+](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_W3C = (
    f"[0-9]{{4}}(?:-{_MONTH}(?P<day>-[0-9][0-9]"
    f"(?P<time>{_MINUTE}(?P<seconds>{_SECOND}{_FRACTION})?(?P<zone>{_ZONE})?)?)?)?"
)

DateForm = Literal["whole", "no-seconds", "no-day", "no-zone"]


def date_form(text: str) -> DateForm | None:
    """None for what is no W3C date. Only a "whole" one, a day or a time with seconds and a zone, fits the schema."""
    found = re.fullmatch(_W3C, text)
    if not found or not found["day"]:
        return found and "no-day"
    try:
        date.fromisoformat(text[:10])
    except ValueError:
        return None
    if found["time"] and not found["zone"]:
        return "no-zone"
    return "no-seconds" if found["time"] and not found["seconds"] else "whole"


def doubtful_dates(texts: list[str], now: int, *, as_we_write: bool = False) -> list[int]:
    """The indexes that need a closer look. Every other text is "", or surely whole and plausible.

    We write no fraction of a second, and UTC as `Z`.
    """
    ending = f"(?![-+]00){_ZONE}" if as_we_write else _FRACTION + _ZONE
    sure = f"(?:19(?:7[1-9]|[89][0-9])|20[0-9][0-9])-{_DAY_OF_ANY_YEAR}(?:{_MINUTE}{_SECOND}{ending}|)"
    doubtful = set(lines_matching(re.compile(rf"\n(?!{sure}\n|\n|\Z)"), joined(texts)[0]))
    today = utc_text(now)[:10]
    if max(texts, default="") >= today:
        doubtful.update(index for index, text in enumerate(texts) if text >= today)
    return sorted(doubtful)


class _Days(dict[int, str]):
    def __missing__(self, day: int) -> str:
        text = self[day] = (_EPOCH + timedelta(day)).isoformat()
        return text


_DAYS = _Days()
_MINUTES = [f"T{hour:02}:{minute:02}:" for hour in range(24) for minute in range(60)]
_SECONDS = [f"{second:02}Z" for second in range(60)]


def plausible_seconds(now: int) -> range:
    """Anything else is a reset or wrong clock. One day of grace covers zones and drift."""
    return range(DAY, now + DAY)


def utc_texts(times: Iterable[int]) -> list[str]:
    days, minutes, seconds = _DAYS, _MINUTES, _SECONDS
    return [f"{days[time // 86_400]}{minutes[time // 60 % 1_440]}{seconds[time % 60]}" for time in times]


def utc_text(time: int) -> str:
    return utc_texts([time])[0]


def plausible_utc_texts(times: list[int], now: int) -> list[str]:
    """As `utc_texts`, with "" for each implausible time."""
    plausible = plausible_seconds(now)
    if not times or (min(times) in plausible and max(times) in plausible):
        return utc_texts(times)
    return [utc_text(time) if time in plausible else "" for time in times]


def moment_of(lastmod: str) -> datetime:
    """Of a W3C date with a day. A bare date counts as its first second in UTC."""
    if "." in lastmod:  # Python 3.10 reads only some lengths of fraction.
        lastmod = re.sub(r"\.[0-9]+", "", lastmod)
    moment = datetime.fromisoformat(lastmod.replace("Z", "+00:00"))
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def seconds_of(lastmod: str) -> int:
    """Since the epoch; an absent date is older than any other."""
    return int(moment_of(lastmod).timestamp()) if lastmod else -(2**62)


def newest(lastmods: list[str]) -> str:
    last_as_text = max(lastmods, default="")
    if not last_as_text or max(map(len, lastmods)) <= len("2000-01-01T00:00:00Z"):
        return last_as_text
    # With offsets, text order is right only to within two days.
    earliest_rival = utc_text(seconds_of(last_as_text) - 2 * DAY)[:10]
    return max({text for text in lastmods if text >= earliest_rival}, key=lambda text: (seconds_of(text), text))
