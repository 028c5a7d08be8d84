"""The rules for loc, lastmod, changefreq and priority. Each yields the index, code and detail of what is wrong.

Columns are screened whole, so that only doubtful values cost Python time.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from urllib.parse import quote

from ..sitemap.dates import date_form, doubtful_dates, plausible_seconds, seconds_of
from ..sitemap.limits import CHANGEFREQS, MAX_URL_LENGTH, MIN_URL_LENGTH
from ..urls import spell_all

Faults = Iterator[tuple[int, str, str]]

_ABSOLUTE = re.compile(r"https?://[^/?#\\]", re.IGNORECASE | re.ASCII)
_NEEDS_ESCAPE = re.compile(r'[\x00-\x20"<>\\\x7f]|%(?![0-9A-Fa-f]{2})')
_UNSAFE = re.compile(r"[\^`{|}]")
_DATE_CODES = {
    None: "lastmod-invalid",
    "no-zone": "lastmod-no-zone",
    "no-day": "lastmod-partial",
    "no-seconds": "lastmod-partial",
}
_DECIMAL = re.compile(r"[-+]?(\d+\.?|\d*\.\d+)", re.ASCII)


def spellings(locs: list[str]) -> list[str]:
    """What makes two URLs the same one; "" for what is no absolute URL. A fragment stays."""
    spelled = spell_all(locs)
    return spelled if spelled == locs else list(map(_spelling, locs, spelled))


def _spelling(loc: str, spelled: str) -> str:
    if not (spelled and _ABSOLUTE.match(loc)):
        return ""
    return f"{spelled}#{quote(loc.partition('#')[2], safe='/%')}" if "#" in loc else spelled


def loc_faults(locs: list[str], spelled: list[str]) -> Faults:
    lengths = set(map(len, locs))
    if (
        spelled == locs
        and min(lengths) >= MIN_URL_LENGTH
        and max(lengths) <= MAX_URL_LENGTH
        and "#" not in "".join(locs)
    ):
        return
    for index, (loc, spelling) in enumerate(zip(locs, spelled, strict=True)):
        if not spelling:
            yield (index, "loc-invalid", loc) if loc else (index, "loc-missing", "no <loc>, or an empty one")
            continue
        if not MIN_URL_LENGTH <= len(loc) <= MAX_URL_LENGTH:
            yield index, "loc-length", f"{len(loc):,} characters: {loc}"
        if "#" in loc:
            yield index, "loc-fragment", loc
        if loc != spelling:
            if found := _NEEDS_ESCAPE.search(loc):
                yield index, "loc-unescaped", f"{'a space' if found[0] == ' ' else repr(found[0])} in {loc}"
            if _UNSAFE.search(loc):
                yield index, "loc-unsafe", loc
            if not loc.isascii():
                yield index, "loc-not-ascii", loc


def lastmod_faults(lastmods: list[str], now: int) -> Faults:
    plausible = plausible_seconds(now)
    for index in doubtful_dates(lastmods, now) if any(lastmods) else ():
        text = lastmods[index]
        if code := _DATE_CODES.get(form := date_form(text)):
            yield index, code, text
        if form in ("whole", "no-seconds") and (seconds := seconds_of(text)) not in plausible:
            yield index, "lastmod-ancient" if seconds < plausible.start else "lastmod-future", text


def changefreq_faults(changefreqs: list[str]) -> Faults:
    return _refused(changefreqs, CHANGEFREQS.__contains__, "changefreq-invalid")


def priority_faults(priorities: list[str]) -> Faults:
    return _refused(priorities, is_priority, "priority-invalid")


def is_priority(text: str) -> bool:
    return bool(_DECIMAL.fullmatch(text)) and 0 <= Decimal(text) <= 1


def _refused(column: list[str], accepts: Callable[[str], object], code: str) -> Faults:
    if refused := {text for text in set(column) if text and not accepts(text)}:
        yield from ((index, code, text) for index, text in enumerate(column) if text in refused)
