"""Rows from any source on their way into the pipeline: normalised, sorted on disk, once each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..domain.errors import ConfigurationError, SitemapError, SourceError
from ..domain.rows.columns import find_columns
from ..domain.rows.date_column import OrderEvidence
from ..domain.rows.normaliser import Chunk, RowRules, Rows, normalise
from ..domain.rows.records import no_url_column, rows_of, table_rows
from ..domain.settings import check_fraction, zone_named
from ..domain.sitemap.batch import Batch, default_priority_text
from ..domain.sitemap.limits import CHANGEFREQS
from ..domain.tally import Tally
from ..domain.urls import folder_url, host_of, spell
from .ordering import in_order, sorted_batches
from .ports import LineSorter, Workspace
from .tasks import results_in_order

if TYPE_CHECKING:
    from ..domain.model import SitemapEntry

_FIRST_CHUNK_ROWS = 100
_CHUNK_ROWS = 5_000
_RUN_CHARACTERS = 1_000_000
_CHARACTERS_PER_URL = 45

_EXPLICIT_REMEDIES = {
    "invalid_url": "Give loc as an http(s) address with no password, or as a path under base_url.",
    "invalid_lastmod": "Give lastmod as a date such as 2026-03-04, or a time such as 2026-03-04T05:06:07Z.",
    "invalid_priority": "Give priority as a number from 0.0 to 1.0.",
    "invalid_changefreq": f"Give changefreq as one of {', '.join(CHANGEFREQS)}.",
}


def sorted_rows(chunks: Iterable[Chunk], workspace: Workspace, date_format: str | None = None) -> Iterator[Batch]:
    """The workers normalise and sort while the source reads on."""
    sorter, evidence = workspace.new_sorter(), OrderEvidence()
    tasks = _tasks(chunks, _rules(workspace, date_format))
    for run, tally, more_evidence in results_in_order(workspace.workers, _sorted_run, tasks):
        sorter.add_run(run)
        workspace.tally.add_skips(tally)
        evidence.add(more_evidence)
    evidence.check()
    if evidence.unsettled:
        sorter = _SettlingDates(sorter, evidence, workspace.tally)
    yield from sorted_batches(sorter, workspace.tally)


def _tasks(chunks: Iterable[Chunk], rules: RowRules) -> Iterator[tuple[tuple[object, ...], int]]:
    held: list[Chunk] = []
    characters = 0
    for chunk in chunks:
        held.append(chunk)
        characters += chunk.characters
        if characters > _RUN_CHARACTERS:
            yield (held, rules), characters // _CHARACTERS_PER_URL
            held, characters = [], 0
    yield (held, rules), characters // _CHARACTERS_PER_URL


def _sorted_run(chunks: list[Chunk], rules: RowRules) -> tuple[bytes, Tally, OrderEvidence]:
    lines: list[str] = []
    tally, evidence = Tally(), OrderEvidence()
    for chunk in chunks:
        lines += normalise(chunk.rows(), rules, tally, evidence).lines()
    lines.sort()
    return "\n".join([*lines, ""]).encode(), tally, evidence


def _rules(workspace: Workspace, date_format: str | None = None) -> RowRules:
    request = workspace.request
    base = folder_url(request.base_url, "base_url")
    named = (spell(host if "://" in host else f"https://{host}") for host in (base, *request.allowed_hosts))
    hosts = frozenset(map(host_of, filter(None, named)))
    return RowRules(base, zone_named(request.timezone), workspace.now, hosts, date_format)


def explicit_batch(entries: Sequence[SitemapEntry], workspace: Workspace) -> Batch:
    """These are settings, so a bad value is refused where a row's would be counted."""
    explicit = Batch()
    if not entries:
        return explicit
    rows = rows_of(entries, range(1, len(entries) + 1), "explicit URL")
    tally, evidence = Tally(), OrderEvidence()
    given = normalise(rows.packed().rows(), replace(_rules(workspace), any_host=True), tally, evidence)
    for reason, remedy in _EXPLICIT_REMEDIES.items():
        if reason in tally.skipped:
            raise ConfigurationError(f"{tally.examples[reason][0]} is not valid. {remedy}")
    if evidence.doubtful:
        raise ConfigurationError(f"{evidence.doubtful} is ambiguous. {_EXPLICIT_REMEDIES['invalid_lastmod']}")
    if len(given) < len(entries):
        raise ConfigurationError(f"an explicit URL is empty. {_EXPLICIT_REMEDIES['invalid_url']}")
    for entry in entries:
        if isinstance(entry.priority, float):
            check_fraction(entry.priority, "priority")  # In a row, NaN only means that there is none.
    default = default_priority_text(workspace.request.default_priority)
    given.priorities = [own or default for own in given.priorities]
    workspace.tally.add_skips(tally)
    for batch in in_order([evidence.settled(given, workspace.tally)], workspace):
        explicit.extend(batch)
    return explicit


class IterableSource:
    """URLs, mappings, entries or model objects, or a DB-API cursor whose query has been executed."""

    def __init__(self, iterable: Iterable[object]) -> None:
        if isinstance(iterable, str | bytes | Mapping) or not any(
            hasattr(iterable, method) for method in ("__iter__", "fetchmany")
        ):
            raise ConfigurationError(
                "a source must be an iterable of rows. Put single URLs and mappings in a list: sources=[[url, ...]]."
            )
        self._iterable: Any = iterable

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return sorted_rows(self._chunks(workspace.tally), workspace)

    def _chunks(self, tally: Tally) -> Iterator[Chunk]:
        source = self._iterable
        try:
            if hasattr(source, "fetchmany"):
                yield from cursor_chunks(source, "the cursor", tally)
                return
            # Iterating a Django queryset directly would keep every row in its cache.
            is_queryset = hasattr(source, "iterator") and hasattr(source, "query")
            records = source.iterator(chunk_size=_CHUNK_ROWS) if is_queryset else iter(source)
            yield from _fetched(lambda size: list(islice(records, size)), partial(rows_of, place="item"))
        except SitemapError:
            raise
        except Exception as error:
            raise SourceError(
                f"a source stopped with {type(error).__name__}: {error}. The published sitemap was left as it is."
            ) from error


def cursor_chunks(cursor: Any, name: str, tally: Tally) -> Iterator[Chunk]:
    positions: dict[str, int] = {}

    def as_rows(records: Sequence[Any], numbers: range) -> Rows:
        if isinstance(records[0], Mapping) or not hasattr(cursor, "description"):
            return rows_of(records, numbers, f"{name}, row")
        if not positions:  # A server-side cursor may describe its columns only once it has fetched.
            positions.update(_cursor_columns([column[0] for column in cursor.description], name, tally))
        return table_rows(records, positions, f"{name}, row", numbers)

    return _fetched(cursor.fetchmany, as_rows)


def _cursor_columns(names: list[str], source: str, tally: Tally) -> dict[str, int]:
    positions = find_columns(names)
    if "loc" not in positions:
        if len(names) > 1 or positions:
            raise no_url_column(source, names)
        return {"loc": 0}
    unused = [name for position, name in enumerate(names) if position not in positions.values()]
    if unused and "lastmod" not in positions:
        tally.warnings.append(
            f"{source} has no lastmod column, and does not use {', '.join(unused)}. Name a date with AS lastmod."
        )
    return positions


def _fetched(fetch: Callable[[int], Sequence[Any]], as_rows: Callable[[Sequence[Any], range], Rows]) -> Iterator[Chunk]:
    """Takes fewer rows at a time when they are large, as those with many images are."""
    first, size = 1, _FIRST_CHUNK_ROWS
    while records := fetch(size):
        chunk = as_rows(records, range(first, first + len(records))).packed()
        first += len(records)
        size = min(_CHUNK_ROWS, 1 + len(records) * _RUN_CHARACTERS // (1 + chunk.characters))
        yield chunk


@dataclass
class _SettlingDates:
    """Picks each open date's reading on the way out of the sort, before duplicates are compared by date."""

    sorter: LineSorter
    evidence: OrderEvidence
    tally: Tally

    def add(self, lines: list[str]) -> None:
        self.sorter.add(lines)

    def add_run(self, run: bytes) -> None:
        self.sorter.add_run(run)

    def sorted_chunks(self) -> Iterator[list[str]]:
        for lines in self.sorter.sorted_chunks():
            yield self.evidence.settled(Batch.from_lines(lines), self.tally).lines()
