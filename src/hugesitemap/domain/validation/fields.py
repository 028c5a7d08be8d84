"""The rules for loc, lastmod, changefreq and priority. Each yields the index, code and detail of what is wrong.

Columns are screened whole, so that only doubtful values cost Python time.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from urllib.parse import quote

from ..bulk import joined, lines_matching
from ..sitemap.dates import DAY, plausible_seconds, seconds_of, utc_text
from ..sitemap.extension_tags import DATE
from ..sitemap.limits import CHANGEFREQS, MAX_URL_LENGTH, MIN_URL_LENGTH
from ..urls import spell_all

Faults = Iterator[tuple[int, str, str]]

_ABSOLUTE = re.compile(r"https?://[^/?#\\]", re.IGNORECASE | re.ASCII)
_NEEDS_ESCAPE = re.compile(r'[\x00-\x20"<>\\\x7f]|%(?![0-9A-Fa-f]{2})')
_UNSAFE = re.compile(r"[\^`{|}]")
_NOT_SURELY_A_DATE = re.compile(
    r"\n(?![12]\d\d\d-(?:0[1-9]|1[0-2])-(?:[12][0-8]|0[1-9]|19|(?<!02-)(?:29|30)|(?:(?<=0[13578]-)|(?<=1[02]-))31)"
    r"(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+|)(?:Z|[-+](?:0\d|1[0-3]):[0-5]\d)|)\n|\n|\Z)",
    re.ASCII,
)
_YEAR_OR_MONTH = re.compile(r"\d{4}(-0[1-9]|-1[0-2])?", re.ASCII)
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
    latest = max(lastmods)
    if not latest:
        return
    doubtful = set(lines_matching(_NOT_SURELY_A_DATE, joined(lastmods)[0]))
    horizon = plausible_seconds(now).stop
    surely_past = utc_text(horizon - DAY)
    if latest > surely_past:
        doubtful.update(index for index, text in enumerate(lastmods) if text > surely_past)
    for index in sorted(doubtful):
        if code := _date_fault(lastmods[index], horizon):
            yield index, code, lastmods[index]


def _date_fault(text: str, horizon: int) -> str | None:
    if DATE.accepts(text):
        return "lastmod-future" if date_seconds(text) > horizon else None
    with_seconds = text if text[16:17] == ":" else f"{text[:16]}:00{text[16:]}"
    if _YEAR_OR_MONTH.fullmatch(text) or DATE.accepts(with_seconds):
        return "lastmod-partial"
    return "lastmod-no-zone" if DATE.accepts(with_seconds + "Z") else "lastmod-invalid"


def date_seconds(text: str) -> int:
    """Of a valid date. Python 3.10 reads only some lengths of a fraction."""
    return seconds_of(re.sub(r"\.\d+", "", text))


def changefreq_faults(changefreqs: list[str]) -> Faults:
    return _refused(changefreqs, CHANGEFREQS.__contains__, "changefreq-invalid")


def priority_faults(priorities: list[str]) -> Faults:
    return _refused(priorities, lambda text: _DECIMAL.fullmatch(text) and 0 <= Decimal(text) <= 1, "priority-invalid")


def _refused(column: list[str], accepts: Callable[[str], object], code: str) -> Faults:
    if refused := {text for text in set(column) if text and not accepts(text)}:
        yield from ((index, code, text) for index, text in enumerate(column) if text in refused)
