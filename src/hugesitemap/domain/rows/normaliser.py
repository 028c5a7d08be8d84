"""The one row normaliser: columns as lists, queries and programs give them, turned into a batch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import compress

from ..sitemap.batch import Batch, priority_text
from ..sitemap.limits import CHANGEFREQS
from ..tally import Tally
from ..urls import common_origin, host_of
from .cells import ABSENT, cell_text, cell_texts, plain_text
from .columns import EXTENSION_COLUMNS, NODES
from .date_column import DateColumn, OrderEvidence
from .locs import read_locs
from .table import RowTable
from .verdicts import DELETED, reasons_against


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
class Screened:
    """The rows that have a URL to list."""

    table: RowTable
    locs: list[str]
    are_words: list[bool]
    """As in `Locs`."""
    absolute: int
    deleted: list[tuple[str, int]] = field(default_factory=list[tuple[str, int]])
    """The URL and number of each row that is marked as deleted. They are not counted yet."""


def normalise(table: RowTable, rules: RowRules, tally: Tally, evidence: OrderEvidence) -> Batch:
    return entries_of(screen(table, rules, tally), rules, tally, evidence)


def screen(table: RowTable, rules: RowRules, tally: Tally) -> Screened:
    locs, absolute, are_words = read_locs(cell_texts(table.columns["loc"]), rules.base, rules.hosts)
    if not all(locs):
        _count_unusable(table, locs, tally)
    if not rules.any_host:
        _blank_other_hosts(table, locs, rules, tally)
    deleted: list[tuple[str, int]] = []
    for index, reason in enumerate(reasons_against(table, tally)):
        if reason and locs[index]:
            if reason == DELETED:
                deleted.append((locs[index], table.numbers[index]))
            else:
                table.skip(tally, reason, index, locs[index])
            locs[index] = ""
    if not all(locs):
        table, are_words, locs = table.where(locs), list(compress(are_words, locs)), list(filter(None, locs))
    return Screened(table, locs, are_words, absolute, deleted)


def entries_of(rows: Screened, rules: RowRules, tally: Tally, evidence: OrderEvidence) -> Batch:
    """In the order of the rows. If `evidence.unsettled`, some lastmods still hold two readings."""
    batch, table, columns = Batch(rows.locs), rows.table, rows.table.columns
    if not batch:
        return batch
    if "lastmod" in columns:
        dates = DateColumn(table, rules.zone, rules.date_format, rules.now, evidence, tally)
        batch.lastmods = dates.lastmods(cell_texts(columns["lastmod"]))
    if "changefreq" in columns:
        batch.changefreqs = _few_distinct(table, "changefreq", _changefreq, tally)
    if "priority" in columns:
        batch.priorities = _few_distinct(table, "priority", _priority, tally)
    if any(any(columns.get(name, ())) for name in (*EXTENSION_COLUMNS, NODES)):
        from .extension_columns import ExtensionColumns

        batch.extensions = ExtensionColumns(table, rules.base, rules.zone, rules.date_format, tally).packed(batch.locs)
    return batch


def _count_unusable(table: RowTable, locs: list[str], tally: Tally) -> None:
    given = table.columns["loc"]
    for index in (index for index, loc in enumerate(locs) if not loc):
        if cell_text(given[index]).strip():
            table.skip(tally, "invalid_url", index, given[index])
        else:
            table.skip(tally, "missing_url", index, "no URL")


def _blank_other_hosts(table: RowTable, locs: list[str], rules: RowRules, tally: Tally) -> None:
    if locs and (origin := common_origin(locs)) and host_of(origin) in rules.hosts:
        return
    for index, loc in enumerate(locs):
        if loc and host_of(loc) not in rules.hosts:
            table.skip(tally, "other_host", index, loc)
            locs[index] = ""


def _few_distinct(table: RowTable, name: str, read: Callable[[str], str | None], tally: Tally) -> list[str]:
    texts = cell_texts(table.columns[name])
    readings = {text: "" if (plain := plain_text(text)) in ABSENT else read(plain) for text in set(texts)}
    if None in readings.values():
        for index, text in enumerate(texts):
            if readings[text] is None:
                table.drop(tally, f"invalid_{name}", index, text)
    return [readings[text] or "" for text in texts]


def _changefreq(text: str) -> str | None:
    return word if (word := text.rstrip(".")) in CHANGEFREQS else None


def _priority(text: str) -> str | None:
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return priority_text(number) if 0 <= number <= 1 else None
