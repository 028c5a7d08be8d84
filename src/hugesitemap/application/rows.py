"""Rows from any source on their way into the pipeline: normalised, sorted on disk, once each."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, compress, groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from ..domain.errors import ConfigurationError, SitemapError, SourceError
from ..domain.rows.date_column import OrderEvidence
from ..domain.rows.fetching import pending_items
from ..domain.rows.normaliser import RowRules, Screened, entries_of, normalise, screen
from ..domain.rows.records import table_of_records
from ..domain.rows.table import PendingRows
from ..domain.rows.verdicts import DELETED
from ..domain.secrets import mask
from ..domain.settings import check_fraction, zone_named
from ..domain.sitemap.batch import PIECE_ENTRIES, Batch, default_priority_text
from ..domain.sitemap.limits import CHANGEFREQS
from ..domain.tally import EXAMPLES, Tally
from ..domain.urls import folder_url, host_of, spell
from .ordering import in_order, merge, sorted_batches
from .ports import LineSorter, Workers, Workspace
from .sources import RowChanges, SourceFacts
from .tasks import results_in_order

if TYPE_CHECKING:
    from ..domain.model import SitemapEntry

_FIRST_RUN_CHARACTERS, _MOST_RUN_CHARACTERS = 1_000_000, 2_000_000
"""Short runs share a small source among the workers, and long ones spare a large source a second merge."""
_CHARACTERS_PER_URL = 45
_BARE_WORD = "bare_word"
_GONE, _SAVED, _NAMED = "012"
"""What a row of an update says of its URL. Among rows with the same number, the later of these wins."""

_EXPLICIT_REMEDIES = {
    "invalid_url": "Give loc as an http(s) address with no password, or as a path under base_url.",
    "invalid_lastmod": "Give lastmod as a date such as 2026-03-04, or a time such as 2026-03-04T05:06:07Z.",
    "invalid_priority": "Give priority as a number from 0.0 to 1.0.",
    "invalid_changefreq": f"Give changefreq as one of {', '.join(CHANGEFREQS)}.",
}


class SortingMeans(NamedTuple):
    workers: Workers
    new_sorter: Callable[[], LineSorter]
    tally: Tally


def sorted_rows(
    pending: Generator[PendingRows], workspace: Workspace, date_format: str | None = None
) -> Iterator[Batch]:
    """For a full run, which leaves out rows that are marked as deleted."""
    return sorted_by_rules(pending, _rules(workspace, date_format), _means(workspace))


def sorted_by_rules(pending: Generator[PendingRows], rules: RowRules, means: SortingMeans) -> Iterator[Batch]:
    yield from _sort(pending, means, _Job(rules))[0]


def changed_rows(
    pending: Generator[PendingRows], workspace: Workspace, date_format: str | None = None, *, in_sequence: bool = True
) -> RowChanges:
    """Reads all rows at once. If a URL is both saved and deleted, its last row decides.

    Rows that are not `in_sequence`, as a query's, have no last one: the URL stays, as it would in a full run.
    """
    job = _Job(_rules(workspace, date_format), notes_fates=True, in_sequence=in_sequence)
    saved, fates = _sort(pending, _means(workspace), job)
    deleted, named = (_in_lists(_ending_as(fate, fates)) for fate in (_GONE, _NAMED))
    return RowChanges(_without(saved, _ending_as(_GONE, fates)), deleted, named)


def _means(workspace: Workspace) -> SortingMeans:
    return SortingMeans(workspace.workers, workspace.new_sorter, workspace.tally)


@dataclass(frozen=True)
class _Job:
    rules: RowRules
    notes_fates: bool = False
    in_sequence: bool = False


@dataclass
class _Runs:
    """What a worker made of some rows. Each run is sorted lines."""

    entries: bytes = b""
    words: bytes = b""
    """The entries that were given as bare words. Only the whole source tells whether those are paths."""
    fates: bytes = b""
    """For each row its URL, its number, and its fate."""
    absolute: int = 0
    word_tally: Tally = field(default_factory=Tally)
    tally: Tally = field(default_factory=Tally)
    evidence: OrderEvidence = field(default_factory=OrderEvidence)


def _sort(pending: Generator[PendingRows], means: SortingMeans, job: _Job) -> tuple[Iterator[Batch], LineSorter]:
    """The workers normalise and sort while the source reads on. It has let go of its input when this returns."""
    entries, words, fates = (means.new_sorter() for _ in range(3))
    absolute, word_tally, evidence = 0, Tally(), OrderEvidence()
    with closing(pending):
        for runs in results_in_order(means.workers, _sorted_runs, _tasks(pending, job)):
            for sorter, run in ((entries, runs.entries), (words, runs.words), (fates, runs.fates)):
                if run:
                    sorter.add_run(run)
            absolute += runs.absolute
            word_tally.add_skips(runs.word_tally)
            means.tally.add_skips(runs.tally)
            evidence.add(runs.evidence)
    evidence.check()
    sorters = [entries, words]
    if absolute >= word_tally.skipped.get(_BARE_WORD, 0):
        # Among absolute URLs, a word is a heading, a dying program's last line, or what is left of a URL.
        means.tally.add_skips(word_tally)
        sorters.pop().close()
    return merge([_read_back(sorter, evidence, means.tally) for sorter in sorters], means.tally), fates


def _read_back(sorter: LineSorter, evidence: OrderEvidence, tally: Tally) -> Iterator[Batch]:
    with closing(sorter):
        yield from sorted_batches(_SettlingDates(sorter, evidence, tally) if evidence.unsettled else sorter, tally)


def _tasks(pending: Iterable[PendingRows], job: _Job) -> Iterator[tuple[tuple[object, ...], int]]:
    held: list[PendingRows] = []
    characters, enough = 0, _FIRST_RUN_CHARACTERS
    for rows in pending:
        held.append(rows)
        characters += rows.characters
        if characters > enough:
            yield (held, job), characters // _CHARACTERS_PER_URL
            held, characters, enough = [], 0, min(_MOST_RUN_CHARACTERS, enough * 9 // 8)
    yield (held, job), characters // _CHARACTERS_PER_URL


def _sorted_runs(pending: list[PendingRows], job: _Job) -> _Runs:
    runs = _Runs()
    entries, words, fates = list[str](), list[str](), list[str]()
    for each in pending:
        rows = screen(each.parse(runs.tally), job.rules, runs.tally)
        lines = entries_of(rows, job.rules, runs.tally, runs.evidence).lines()
        runs.absolute += rows.absolute
        are_entries = [not is_word for is_word in rows.are_words]
        if any(rows.are_words):
            first = islice(compress(enumerate(rows.table.columns["loc"]), rows.are_words), EXAMPLES)
            examples = [rows.table.describe(index, word) for index, word in first]
            runs.word_tally.skip_all(_BARE_WORD, examples, sum(rows.are_words))
            words += compress(lines, rows.are_words)
        if job.notes_fates:
            found = _fates(rows, lines)
            fates += (f"{loc}\t{number if job.in_sequence else 0:012}{fate}" for loc, number, fate in found)
            pairs = zip(found, are_entries or [True] * len(lines), strict=False)
            are_entries = [is_entry and fate == _SAVED for (_, _, fate), is_entry in pairs]
        else:
            runs.tally.skip_all(DELETED, [loc for loc, _ in rows.deleted])
        entries += compress(lines, are_entries) if are_entries else lines
    runs.entries, runs.words, runs.fates = map(_as_run, (entries, words, fates))
    return runs


def _as_run(lines: list[str]) -> bytes:
    lines.sort()
    lines.append("")
    return "\n".join(lines).encode()


def _fates(rows: Screened, lines: list[str]) -> list[tuple[str, int, str]]:
    """Each row's URL, number and fate. The deleted ones come last."""
    changes = rows.table.columns.get("change") or [""] * len(lines)
    listed = [
        (loc, number, _NAMED if change and line.rstrip("\t") == loc else _SAVED)
        for loc, number, change, line in zip(rows.locs, rows.table.numbers, changes, lines, strict=True)
    ]
    return listed + [(loc, number, _GONE) for loc, number in rows.deleted]


def _ending_as(fate: str, fates: LineSorter) -> Iterator[str]:
    for loc, lines in groupby(chain.from_iterable(fates.sorted_chunks()), lambda line: line.partition("\t")[0]):
        if max(lines).endswith(fate):
            yield loc


def _in_lists(locs: Iterator[str]) -> Iterator[list[str]]:
    while some := list(islice(locs, PIECE_ENTRIES)):
        yield some


def _without(batches: Iterator[Batch], deleted: Iterator[str]) -> Iterator[Batch]:
    """Both are sorted."""
    gone = next(deleted, None)
    for batch in batches:
        keep: list[bool] = []
        for loc in batch.locs:
            while gone is not None and gone < loc:
                gone = next(deleted, None)
            keep.append(gone != loc)
        if any(keep):
            yield batch.where(keep)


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
    tally, evidence = Tally(), OrderEvidence()
    table = table_of_records(entries, range(1, len(entries) + 1), "explicit URL").packed().parse(tally)
    given = normalise(table, replace(_rules(workspace), any_host=True), tally, evidence)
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
    """URLs, mappings, entries or model objects, or a DB-API cursor or ORM result whose query has been executed."""

    def __init__(self, iterable: Iterable[object], *, name: str | None = None, may_be_empty: bool = False) -> None:
        """`name` lets a later run recognise the source, and stands in messages."""
        if isinstance(iterable, str | bytes | Mapping) or not any(
            hasattr(iterable, method) for method in ("__iter__", "fetchmany")
        ):
            raise ConfigurationError(
                "a source must be an iterable of rows. Put single URLs and mappings in a list: sources=[[url, ...]]."
            )
        self._iterable: Any = iterable
        function: str = getattr(iterable, "__name__", "")  # A generator has its function's.
        name = name or (function if function.isidentifier() else "")
        self.facts = SourceFacts(f"rows:{name}", f"the rows of {name}" if name else "the given rows", may_be_empty)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return sorted_rows(self._pending(workspace.tally), workspace)

    def row_changes(self, workspace: Workspace) -> RowChanges:
        return changed_rows(self._pending(workspace.tally), workspace)

    def _pending(self, tally: Tally) -> Generator[PendingRows]:
        try:
            yield from pending_items(self._iterable, tally)
        except SitemapError:
            raise
        except Exception as error:
            raise SourceError(
                f"{self.facts.label} stopped with {type(error).__name__}: {mask(str(error)).rstrip('.')}. "
                "The published sitemap was left as it is."
            ) from error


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

    def close(self) -> None:
        self.sorter.close()

    def sorted_chunks(self) -> Iterator[list[str]]:
        for lines in self.sorter.sorted_chunks():
            yield self.evidence.settled(Batch.from_lines(lines), self.tally).lines()
