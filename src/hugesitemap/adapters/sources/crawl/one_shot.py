"""A crawl that is the only source of one output file: a sitemap, or a CSV table."""

from __future__ import annotations

import csv
import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ....application.crawl.findings import batches
from ....application.crawl.ports import Frontier
from ....application.ports import Workspace
from ....application.request import GenerateRequest, absolute
from ....application.result import GenerateResult
from ....domain.crawl.records import LISTED
from ....domain.errors import PublishError, TryAgainError
from ....domain.settings import zone_named
from ....domain.sitemap.batch import Batch
from ....domain.tally import Tally
from ...state.database import SqliteState, state_path
from ...stores.lock import output_lock
from ...stores.staging import write_atomically
from .session import Session, Surroundings
from .side_files import SideFiles

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA_STARTS = tuple("=+-@")


@dataclass
class OneShotCrawl:
    session: Session
    request: GenerateRequest
    shortfall: str = ""
    """Once it has run: how the page budget cut it short, if it did."""
    keeps_progress: bool = False

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        with self._crawled(Surroundings.of(workspace)) as frontier:
            yield from batches(frontier)

    def write_csv(self, watch: Callable[[Batch], object] | None) -> GenerateResult:
        started, tally, output = time.perf_counter(), Tally(), absolute(self.request.output_path)
        with output_lock(output), closing(SqliteState(state_path(output.resolve(), self.request.state_dir))) as state:
            surroundings = Surroundings(state, tally, int(time.time()), zone_named(self.request.timezone))
            with self._crawled(surroundings) as frontier:
                write_atomically(output, _csv_lines(frontier))
                if watch:
                    for batch in batches(frontier):
                        watch(batch)
        count = sum(tally.crawled.get(outcome, 0) for outcome in LISTED)
        paths = (Path(self.request.output_path),)
        return GenerateResult(count, paths, added=count, tally=tally, seconds=time.perf_counter() - started)

    @contextmanager
    def _crawled(self, surroundings: Surroundings) -> Generator[Frontier]:
        """Call under the output's lock, which guards the side files too."""
        session, state, output = self.session, surroundings.state, absolute(self.request.output_path)
        files = SideFiles(output)

        def on_start(continues: bool) -> None:
            session.monitor.write_log = cleanup.enter_context(files.open_log(append=continues))
            files.describe(session.settings, state.path, "unfinished", {})
            self.keeps_progress = state.durable

        try:
            with ExitStack() as cleanup:
                with session.crawled(surroundings, on_start) as frontier:
                    self._check_shortfall(frontier, output)
                    yield frontier
                status = "unfinished" if self.shortfall else "finished"
                session.monitor.log(f"the crawl is {status}")
                files.describe(session.settings, state.path, status, frontier.counts())
        except OSError as error:
            raise PublishError(f"cannot write in {output.parent}: {error}. Free some space, or change -o.") from error

    def _check_shortfall(self, frontier: Frontier, output: Path) -> None:
        if self.session.settings.max_pages or not (left := frontier.count_queued()):
            return
        self.shortfall = (
            f"the default limit of {self.session.page_budget:,} pages cut the crawl short, with {left:,} URLs queued"
        )
        remedy = "Go on with --resume, or set --max-pages." if self.keeps_progress else "Set --max-pages."
        if output.exists() or output.with_name(f"{output.name}.gz").exists():
            raise TryAgainError(f"{self.shortfall}, so {output} was left as it is. {remedy}")
        self.shortfall += f", so {output} is incomplete. {remedy}"


class _Echo:
    def write(self, line: str) -> bytes:
        return line.encode()


def _csv_lines(frontier: Frontier) -> Iterator[bytes]:
    line = csv.writer(_Echo()).writerow
    yield line(["URL", "Title", "Canonical URL", "Type"])
    for page in frontier.listed():
        title = _CONTROLS.sub("", page.title).strip()
        yield line(
            [
                page.loc,
                f"'{title}" if title.startswith(_FORMULA_STARTS) else title,
                page.canonical or page.loc,
                page.kind,
            ]
        )
