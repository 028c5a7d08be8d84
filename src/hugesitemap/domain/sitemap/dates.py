"""The text of `lastmod`: `YYYY-MM-DD`, or `YYYY-MM-DDThh:mm:ss` with `Z` or an offset."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone

DAY = 86_400
_EPOCH = date(1970, 1, 1)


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
    """A bare date counts as its first second in UTC."""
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
