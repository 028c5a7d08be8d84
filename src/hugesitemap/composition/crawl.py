"""What can be made of a crawl: a sitemap, a table, or a look at every URL."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timezone
from pathlib import Path
from tempfile import TemporaryDirectory

from ..adapters.site_output import state_path_of
from ..adapters.sources.crawl import SessionSource
from ..adapters.sources.crawl.running import crawled, fetch_queued
from ..adapters.sources.crawl.side_files import SideFiles
from ..adapters.sources.crawl.table import csv_lines
from ..adapters.state.database import SqliteState
from ..adapters.state.frontier import SqliteFrontier
from ..adapters.stores import name_of
from ..adapters.stores.lock import output_lock
from ..adapters.stores.staging import write_atomically
from ..application.crawl.findings import batches
from ..application.crawl.inspection import CrawledSite, inspect
from ..application.crawl.ports import Monitor
from ..application.crawl.session import Session
from ..application.request import GenerateRequest, absolute
from ..application.result import GenerateResult
from ..domain.crawl.content import Dating
from ..domain.crawl.records import LISTED
from ..domain.crawl.settings import CrawlSettings
from ..domain.errors import PublishError
from ..domain.locations import is_local
from ..domain.settings import StrPath, zone_named
from ..domain.sitemap.batch import Batch
from ..domain.tally import Tally
from . import generate_sitemap


def is_table(output: StrPath) -> bool:
    return name_of(output).lower().endswith(".csv")


def side_files_of(request: GenerateRequest) -> SideFiles:
    """A sitemap's folder is public, so its side files lie with the state."""
    output = request.output_path
    if is_table(output):
        return SideFiles(absolute(output), name_of(output))
    return SideFiles(state_path_of(request), name_of(output), absolute(output) if is_local(output) else None)


def crawl_to_file(
    session: Session, request: GenerateRequest, side_files: SideFiles, watch: Callable[[Batch], object]
) -> GenerateResult:
    output = request.output_path
    session.has_output = is_local(output) and any(absolute(f"{output}{gz}").exists() for gz in ("", ".gz"))
    if is_table(output):
        return _crawl_to_table(session, request, side_files, watch)
    # Writing takes a sliver of the time of crawling, so worker processes would only cost memory.
    return generate_sitemap(replace(request, sources=[SessionSource(session, side_files)], jobs=1), watch=watch)


def _crawl_to_table(
    session: Session, request: GenerateRequest, side_files: SideFiles, watch: Callable[[Batch], object]
) -> GenerateResult:
    started, tally, output = time.time(), Tally(), absolute(request.output_path)
    with (
        output_lock(output, dry_run=request.dry_run),
        closing(SqliteState(state_path_of(request), dry_run=request.dry_run)) as state,
        crawled(session, state, tally, int(started), zone_named(request.timezone), side_files) as frontier,
    ):
        try:
            if not request.dry_run:
                write_atomically(output, csv_lines(frontier.listed()))
        except OSError as error:
            raise PublishError(f"cannot write {output}: {error.strerror}. Free some space, or change -o.") from error
        for batch in batches(frontier):
            watch(batch)
    count = sum(tally.crawled.get(outcome, 0) for outcome in LISTED)
    return GenerateResult(
        count,
        paths_written=() if request.dry_run else (Path(request.output_path),),
        status="dry-run" if request.dry_run else "published",
        added=count,
        tally=tally,
        seconds=time.time() - started,
    )


@contextmanager
def inspect_site(
    settings: CrawlSettings, also: Iterable[list[str]] = (), monitor: Monitor | None = None
) -> Generator[CrawledSite]:
    """Follow the site's links, then fetch the spelled URLs of `also`. Nothing is published or remembered."""
    settings = replace(settings, use_sitemaps=False)
    session = Session(settings, save_every=10_000, monitor=monitor or Monitor(), takes_shells=True)
    dating = Dating(int(time.time()), timezone.utc)
    with TemporaryDirectory() as folder, closing(SqliteState(Path(folder, "state"), dry_run=True)) as state:
        frontier = SqliteFrontier(state.connection, settings.url)
        yield inspect(session, frontier, lambda: fetch_queued(session, frontier, dating), also)
