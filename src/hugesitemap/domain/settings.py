"""Checks of single settings, shared by configuration files and the Python API. Each returns the value it passed."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timezone, tzinfo
from os import PathLike
from typing import TypeAlias

from .errors import ConfigurationError
from .sitemap.limits import CHANGEFREQS, MAX_ENTRIES

StrPath: TypeAlias = str | PathLike[str]

MAX_SILENCE = 600.0
_LONGEST_WAIT = 604_800


def nearest_hint(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid spelling, or "" when none is near."""
    from difflib import get_close_matches

    matches = get_close_matches(word.lower(), list(choices), n=1)
    return f" Did you mean {matches[0]!r}?" if matches else ""


def check_fraction(value: float, setting: str) -> float:
    if not 0 <= value <= 1:
        raise ConfigurationError(f"{setting} is {value}. Give a number from 0.0 to 1.0.")
    return value


def check_seconds(value: float, setting: str) -> float:
    if not 0 < value <= _LONGEST_WAIT:
        raise ConfigurationError(f"{setting} is {value}. Give a number of seconds above 0, up to {_LONGEST_WAIT:,}.")
    return value


def check_header_value(value: str, setting: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise ConfigurationError(f"{setting} holds a line break or a character that no header may. Remove it.")
    return value


def check_changefreq(value: str) -> str:
    if value not in CHANGEFREQS:
        hint = nearest_hint(value, CHANGEFREQS)
        raise ConfigurationError(f"changefreq is {value!r}. Give one of {', '.join(CHANGEFREQS)}.{hint}")
    return value


def check_max_urls(value: int) -> int:
    if not 1 <= value <= MAX_ENTRIES:
        raise ConfigurationError(f"max_urls is {value}. A sitemap holds from 1 to {MAX_ENTRIES:,} URLs.")
    return value


def check_gzip_level(value: int) -> int:
    if not 1 <= value <= 12:
        raise ConfigurationError(f"gzip_level is {value}. Give a level from 1 (fastest) to 12 (smallest).")
    return value


def zone_named(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return timezone.utc
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        hint = nearest_hint(name, zoneinfo.available_timezones())
        raise ConfigurationError(f"timezone is {name!r}. Give an IANA name, such as 'Europe/Vienna'.{hint}") from None
