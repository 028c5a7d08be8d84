"""The one row normaliser: columns as lists, queries and programs give them, turned into a batch."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from itertools import compress

from ..secrets import mask
from ..sitemap.batch import Batch, priority_text
from ..sitemap.limits import CHANGEFREQS
from ..tally import EXAMPLES, Tally
from ..urls import common_origin, host_of, spell_all
from .cells import cell_text, cell_texts, packed_column, unpacked_column
from .columns import EXTENSION_COLUMNS
from .date_column import DateColumn, OrderEvidence

_ABSENT = ("", "null", "\\n")
"""How exports write NULL."""
_PLACEHOLDERS = {"NULL", "null", "None", "N/A", "n/a", "NaN", "nan", "-", "\\N", "URL", "Total", "TOTAL", "undefined"}
_URL_STARTS = ("/", "https://", "http://")
_CONTROLS = "\t\r\n\0\1"
_SLUGS = re.compile(r"[\w-]+(?:/[^\s:]*)?")
_NO_PAGE = "http://"
"""No URL parser accepts it."""
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class RowRules:
    base: str
    """A `folder_url`."""
    zone: tzinfo
    now: int
    hosts: frozenset[str]
    """Those that the site names, spelled."""
    date_format: str | None = None
    any_host: bool = False


@dataclass
class Rows:
    """Some consecutive rows of one source."""

    place: str
    """What precedes a row's number in a message, such as "pages.csv, line"."""
    numbers: Sequence[int]
    columns: Mapping[str, Sequence[object]]
    """By the names of `columns.COLUMNS`; only `loc` must be there."""

    def packed(self) -> Chunk:
        texts = {name: packed_column(column) for name, column in self.columns.items() if column}
        return Chunk(partial(_unpacked, self.place, self.numbers, texts), sum(map(len, texts.values())))

    def where(self, keep: Sequence[object]) -> Rows:
        columns = {name: list(compress(column, keep)) for name, column in self.columns.items()}
        return Rows(self.place, list(compress(self.numbers, keep)), columns)

    def describe(self, index: int, value: object) -> str:
        return f"{self.place} {self.numbers[index]}: {mask(str(value)[:5_000])[:_SHOWN_CHARACTERS]}"


@dataclass(frozen=True)
class Chunk:
    """Rows in a form that is cheap to hold and to send to a worker."""

    rows: Callable[[], Rows]
    characters: int


def _unpacked(place: str, numbers: Sequence[int], texts: Mapping[str, str]) -> Rows:
    return Rows(place, numbers, {"loc": []} | {name: unpacked_column(text) for name, text in texts.items()})


def normalise(rows: Rows, rules: RowRules, tally: Tally, evidence: OrderEvidence) -> Batch:
    """In the order of the rows. If `evidence.unsettled`, some lastmods still hold two readings."""
    locs = _locs(cell_texts(rows.columns["loc"]), rules)
    if not all(locs):
        _count_unusable(rows, locs, tally)
    if not rules.any_host:
        _blank_other_hosts(rows, locs, rules, tally)
    if not all(locs):
        rows, locs = rows.where(locs), list(filter(None, locs))
    batch = Batch(locs)
    if not batch:
        return batch
    columns = rows.columns
    if "lastmod" in columns:
        dates = DateColumn(rules.zone, rules.date_format, rules.now, evidence, rows.describe, tally)
        batch.lastmods = dates.lastmods(cell_texts(columns["lastmod"]))
    if "changefreq" in columns:
        batch.changefreqs = _few_distinct(rows, "changefreq", _changefreq, tally)
    if "priority" in columns:
        batch.priorities = _few_distinct(rows, "priority", _priority, tally)
    if any(any(columns.get(name, ())) for name in EXTENSION_COLUMNS):
        batch.extensions = _extensions(rows, batch.locs, rules, tally)
    return batch


def _locs(texts: list[str], rules: RowRules) -> list[str]:
    if any(map("".join(texts).__contains__, _CONTROLS)):
        # A URL parser deletes some of these, and would so glue two cells or lines into one address.
        texts = [_NO_PAGE if re.search(f"[{_CONTROLS}]", each.strip()) else each for each in texts]
    least, greatest = min(texts, default=""), max(texts, default="")
    if not any(least.startswith(start) and greatest.startswith(start) for start in _URL_STARTS):
        texts = [text if text.startswith(_URL_STARTS) else _reference(text.strip(), rules) for text in texts]
    return spell_all(texts, rules.base)


def _reference(text: str, rules: RowRules) -> str:
    """What a value that starts with neither a slash nor a scheme stands for; `_NO_PAGE` if for none."""
    if _SLUGS.fullmatch(text) and text not in _PLACEHOLDERS:
        return rules.base + text
    first = text.partition("/")[0].lower()
    if text.startswith("/") or first in ("http:", "https:"):
        return text if not first or text[len(first) :].startswith("//") else _NO_PAGE
    own_domain = "." + host_of(rules.base).removeprefix("www.")
    if first in rules.hosts or f".{first}".endswith(own_domain) or (first.startswith("www.") and first.count(".") > 1):
        return "//" + text
    is_prose = " " in text and not re.search(r"\.\w{2,5}$", text[-6:])
    if is_prose or not text or text in _PLACEHOLDERS or text[0] in "#<{[\"'=`" or "://" in text.partition("?")[0]:
        return _NO_PAGE
    # A colon is common in wiki titles, and mailto: or tel: is no page.
    return _NO_PAGE if re.match(r"(?i)(mailto|tel|javascript|data|urn|https?):|[a-z]:\\", text) else rules.base + text


def _count_unusable(rows: Rows, locs: list[str], tally: Tally) -> None:
    given = rows.columns["loc"]
    for index in (index for index, loc in enumerate(locs) if not loc):
        if cell_text(given[index]).strip():
            _count(tally, "invalid_url", rows, index, given[index])
        elif any(cell_text(column[index]).strip() for column in rows.columns.values()):
            _count(tally, "missing_url", rows, index, "the row has values but no URL")


def _blank_other_hosts(rows: Rows, locs: list[str], rules: RowRules, tally: Tally) -> None:
    if locs and (origin := common_origin(locs)) and host_of(origin) in rules.hosts:
        return
    for index, loc in enumerate(locs):
        if loc and host_of(loc) not in rules.hosts:
            _count(tally, "other_host", rows, index, loc)
            locs[index] = ""


def _count(tally: Tally, reason: str, rows: Rows, index: int, value: object) -> None:
    wanted = len(tally.examples.get(reason, ())) < EXAMPLES
    tally.skip_all(reason, [rows.describe(index, value)] if wanted else [], 1)


def _few_distinct(rows: Rows, name: str, read: Callable[[str], str | None], tally: Tally) -> list[str]:
    texts = cell_texts(rows.columns[name])
    readings = {text: "" if (plain := _plain(text)) in _ABSENT else read(plain) for text in set(texts)}
    if None in readings.values():
        for index, text in enumerate(texts):
            if readings[text] is None:
                _count(tally, f"invalid_{name}", rows, index, text)
    return [readings[text] or "" for text in texts]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _changefreq(text: str) -> str | None:
    return text if text in CHANGEFREQS else None


def _priority(text: str) -> str | None:
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return priority_text(number) if 0 <= number <= 1 else None


def _extensions(rows: Rows, locs: list[str], rules: RowRules, tally: Tally) -> list[str]:
    from .extension_columns import ExtensionColumns

    packed: list[str] = []

    def drop(reason: str, what: str) -> None:
        _count(tally, reason, rows, len(packed), what)

    columns = ExtensionColumns(rules.base, rules.zone, rules.date_format, drop)
    absent = [None] * len(locs)
    for row in zip(locs, *(rows.columns.get(name, absent) for name in EXTENSION_COLUMNS), strict=True):
        packed.append(columns.packed(*row))
    return packed
