"""Opening the frontier, deciding whether the last crawl goes on, and crawling."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from typing import Literal

from ....application.crawl.findings import conclude
from ....application.crawl.ports import Monitor
from ....application.ports import StateFile, Workspace
from ....domain.crawl.addresses import Addresses
from ....domain.crawl.records import PAGES
from ....domain.crawl.settings import CrawlSettings
from ....domain.errors import ConfigurationError, SourceError
from ....domain.settings import zone_named
from ....domain.sitemap.batch import Batch
from ....domain.sitemap.dates import DAY, utc_text
from ....domain.tally import Tally
from ....domain.urls import spell_all
from ...state.frontier import SqliteFrontier

_PROGRESS_KEPT_SECONDS = 2 * DAY
"""Older progress describes another site, and is taken up only on request."""


@dataclass(frozen=True)
class Surroundings:
    """The part of a workspace that a crawl uses. CSV output has no pipeline to lend one."""

    state: StateFile
    tally: Tally
    now: int
    zone: tzinfo
    published_entries: Callable[[], Iterable[Batch]] = tuple

    @staticmethod
    def of(workspace: Workspace) -> Surroundings:
        zone = zone_named(workspace.request.timezone)
        return Surroundings(workspace.state, workspace.tally, workspace.now, zone, workspace.published_entries)


@dataclass(frozen=True)
class Session:
    settings: CrawlSettings
    start: Literal["auto", "resume", "fresh"] = "auto"
    save_every: int = 25
    page_budget: int | None = None
    """A limit on this sitting alone, after which the crawl counts as unfinished."""
    monitor: Monitor = field(default_factory=Monitor)

    @contextmanager
    def crawled(
        self, surroundings: Surroundings, on_start: Callable[[bool], object] = lambda _: None
    ) -> Generator[SqliteFrontier]:
        """Lends the filled frontier. Until the block has ended well, the next run can take up this one.

        `on_start` is told whether the last crawl goes on, before anything is changed.
        """
        state, tally = surroundings.state, surroundings.tally
        try:
            with _cheap_commits(state.connect()) as connection:
                frontier = SqliteFrontier(connection, self.settings.url)
                on_start(continues := self._continues(frontier, surroundings.now))
                if continues:
                    self._resume(frontier, tally)
                else:
                    self._begin(frontier, surroundings)
                self._run(frontier, surroundings)
                try:
                    conclude(self.settings, frontier, tally)
                except SourceError:
                    frontier.end()
                    raise
            left = frontier.count_queued()
            if left and self.settings.max_pages:
                tally.skip_all("max_pages", [link.url for link in frontier.queued(5)], left)
            yield frontier
            if not left or self.settings.max_pages:
                frontier.end()
        except sqlite3.Error as error:
            raise SourceError(
                f"cannot keep the crawl's progress in {state.path}: {error}. Free some space there, or set state_dir."
            ) from error

    def _continues(self, frontier: SqliteFrontier, now: int) -> bool:
        if self.start == "fresh" or frontier.origin is None:
            return False
        same_settings = frontier.fingerprint == self.settings.fingerprint()
        if self.start == "auto":
            return same_settings and not frontier.ended and now - frontier.fetched_at < _PROGRESS_KEPT_SECONDS
        unfinished = not frontier.ended or frontier.count_queued() > 0
        if unfinished and not same_settings:
            raise ConfigurationError(
                "the saved crawl had other rules for what is listed. Resume it without new ones, or use --fresh."
            )
        return unfinished

    def _resume(self, frontier: SqliteFrontier, tally: Tally) -> None:
        self.monitor.log(f"resuming the crawl of {self.settings.url}")
        frontier.ended = False
        if self.start == "auto":
            tally.warnings.append(
                f"This run took up the unfinished crawl of {utc_text(frontier.fetched_at)}, and did not fetch its "
                "pages again. The next run will."
            )

    def _begin(self, frontier: SqliteFrontier, surroundings: Surroundings) -> None:
        self.monitor.log(f"starting a crawl of {self.settings.url}")
        if not frontier.fingerprint:
            addresses = Addresses(self.settings)
            for batch in surroundings.published_entries():
                entries = zip(spell_all(batch.locs), batch.lastmods, batch.extensions, strict=True)
                frontier.recover(
                    (addresses.key(loc), loc, lastmod, extensions)
                    for loc, lastmod, extensions in entries
                    if loc and addresses.in_scope(loc)
                )
        frontier.begin(self.settings.fingerprint(), refetch=self.start == "fresh")

    def _run(self, frontier: SqliteFrontier, surroundings: Surroundings) -> None:
        from ....application.crawl.run import Crawl
        from .loop import run_crawl

        settings = self.settings
        if self.page_budget and not settings.max_pages:
            done = sum(count for outcome, count in frontier.counts().items() if outcome in PAGES)
            settings = replace(settings, max_pages=done + self.page_budget)
        make = partial(
            Crawl,
            settings=settings,
            frontier=frontier,
            monitor=self.monitor,
            now=surroundings.now,
            zone=surroundings.zone,
            save_every=self.save_every,
        )
        run_crawl(settings, self.monitor, make)


@contextmanager
def _cheap_commits(connection: sqlite3.Connection) -> Generator[sqlite3.Connection]:
    """With a write-ahead log a commit survives kill -9 without waiting for the disk, and a power cut loses only the
    last ones. SQLite refuses the switch while another source of the run is reading; that costs only time.
    """
    connection.commit()
    with suppress(sqlite3.OperationalError):
        if connection.execute("PRAGMA journal_mode = WAL").fetchone()[0] == "wal":
            connection.execute("PRAGMA synchronous = NORMAL")
    try:
        yield connection
    finally:
        connection.rollback()
        connection.execute("PRAGMA synchronous = FULL")
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = DELETE").fetchone()
