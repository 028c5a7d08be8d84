"""One command that publishes: each site in turn, whatever became of the one before."""

from __future__ import annotations

import json
import logging
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, Protocol

import click

from ...application.result import GenerateResult
from ...domain.errors import ConfigurationError, SitemapError
from ..config.overwrites import files_read_by, refuse_overwrites
from .exits import gravest, status_of
from .progress import progress_bar
from .summary import exit_status, print_summary, site_record
from .terminal import describe

if TYPE_CHECKING:
    from ...application.request import GenerateRequest
    from ...domain.settings import StrPath
    from ...domain.sitemap.batch import Batch
    from ..report import SiteStatistics
    from .invocation import Invocation


@dataclass(frozen=True)
class _Outcome:
    name: str
    result: GenerateResult
    error: Exception | None = None

    @property
    def status(self) -> int:
        return status_of(self.error) if self.error else exit_status(self.result)


class Produce(Protocol):
    def __call__(self, request: GenerateRequest, /, *, watch: Callable[[Batch], object]) -> GenerateResult: ...


@dataclass(frozen=True)
class Generation:
    invocation: Invocation
    produce: Produce
    overrides: Mapping[str, Any]
    """Fields of every site's request."""
    changes: Path | None
    report: Path | None
    as_json: bool
    shows_progress: bool = True

    def run(self, requests: Sequence[GenerateRequest], also_read: Sequence[StrPath | None] = ()) -> int:
        side_files = self._side_files()
        refuse_overwrites(requests, side_files, [self.invocation.config_file, self.invocation.env_file, *also_read])
        overrides = {**self.overrides, "changes_path": self.changes, "side_files": list(side_files.values())}
        requests = [replace(request, **overrides) for request in requests]
        self._prepare_side_files()
        outcomes = self._run_with_report(requests, self.report) if self.report else [*map(self._run_site, requests)]
        if self.as_json:
            records = [site_record(each.name, each.result, each.error) for each in outcomes]
            click.echo(json.dumps({"sites": records}, indent=2))
        return gravest(each.status for each in outcomes)

    def _side_files(self) -> dict[str, Path]:
        return {flag: path for flag, path in (("--changes", self.changes), ("--report", self.report)) if path}

    def _prepare_side_files(self) -> None:
        """A bad path is refused before anything is published. Every site appends to the one file of changes."""
        for flag, path in self._side_files().items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                if path == self.changes:
                    path.write_bytes(b"")
                else:
                    TemporaryFile(dir=path.parent).close()
            except OSError as error:
                raise ConfigurationError(
                    f"cannot write {flag} {path}: {error.strerror}. Choose another file."
                ) from None

    def _run_with_report(self, requests: Sequence[GenerateRequest], path: Path) -> list[_Outcome]:
        from ..report import SiteStatistics, write_run_report

        statistics = [SiteStatistics() for _ in requests]
        outcomes = list(map(self._run_site, requests, statistics))
        results = [SitemapError(describe(each.error)) if each.error else each.result for each in outcomes]
        sites = list(zip([each.name for each in requests], results, statistics, strict=True))
        write_run_report(path, sites, [place for each in requests for place in _places_of(each)])
        return outcomes

    def _run_site(self, request: GenerateRequest, statistics: SiteStatistics | None = None) -> _Outcome:
        started, name = time.monotonic(), request.name
        try:
            result = self._produce(request, statistics)
        except Exception as error:
            self.invocation.report_error(error, name)
            return _Outcome(name, GenerateResult(0, seconds=time.monotonic() - started), error)
        logging.getLogger(__name__).debug("[%s] %s, %d URLs", name, result.status, result.url_count)
        print_summary(name, result, quiet=self.invocation.quiet or self.as_json)
        return _Outcome(name, result)

    def _produce(self, request: GenerateRequest, statistics: SiteStatistics | None) -> GenerateResult:
        shown = self.shows_progress and sys.stderr.isatty() and not self.invocation.quiet
        with progress_bar(request.name, shown=shown) as advance:

            def watch(batch: Batch) -> None:
                advance(len(batch))
                if statistics is not None:
                    statistics.watch(batch)

            return self.produce(request, watch=watch)


def _places_of(request: GenerateRequest) -> list[StrPath]:
    from ..site_output import state_path_of

    roots = [each.root for each in request.directories]
    others = [request.output_path, request.previous, state_path_of(request), *request.side_files]
    return [*roots, *files_read_by(request), *filter(None, others)]
