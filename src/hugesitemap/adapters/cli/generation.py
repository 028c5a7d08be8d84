"""One `generate` command: each site in turn, whatever became of the one before."""

from __future__ import annotations

import json
import logging
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import click

from ... import composition
from ...application.result import GenerateResult
from ...domain.errors import ConfigurationError, SitemapError
from ..config.overwrites import refuse_overwrites
from .exits import gravest, status_of
from .progress import progress_bar
from .summary import exit_status, print_summary, site_record
from .terminal import describe

if TYPE_CHECKING:
    from ...domain.sitemap.batch import Batch
    from ..config.models import SiteConfig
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


@dataclass(frozen=True)
class Generation:
    invocation: Invocation
    overrides: Mapping[str, Any]
    """Fields of every site's request."""
    changes: Path | None
    report: Path | None
    as_json: bool

    def run(self, sites: Sequence[SiteConfig]) -> int:
        refuse_overwrites(sites, self._side_files(), [self.invocation.config_file, self.invocation.env_file])
        self._prepare_side_files()
        outcomes = self._run_with_report(sites, self.report) if self.report else list(map(self._run_site, sites))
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

    def _run_with_report(self, sites: Sequence[SiteConfig], path: Path) -> list[_Outcome]:
        from ..report import SiteStatistics, write_run_report

        statistics = [SiteStatistics() for _ in sites]
        outcomes = list(map(self._run_site, sites, statistics))
        results = [SitemapError(describe(each.error)) if each.error else each.result for each in outcomes]
        write_run_report(path, list(zip([site.name for site in sites], results, statistics, strict=True)))
        return outcomes

    def _run_site(self, site: SiteConfig, statistics: SiteStatistics | None = None) -> _Outcome:
        started = time.monotonic()
        try:
            result = self._generate(site, statistics)
        except Exception as error:
            self.invocation.report_error(error, site.name)
            return _Outcome(site.name, GenerateResult(0, seconds=time.monotonic() - started), error)
        logging.getLogger(__name__).debug("[%s] %s, %d URLs", site.name, result.status, result.url_count)
        print_summary(site.name, result, quiet=self.invocation.quiet or self.as_json)
        return _Outcome(site.name, result)

    def _generate(self, site: SiteConfig, statistics: SiteStatistics | None) -> GenerateResult:
        request = composition.request_for(site)
        side_files = list(self._side_files().values())
        request = replace(request, **self.overrides, changes_path=self.changes, side_files=side_files)
        with progress_bar(site.name, shown=sys.stderr.isatty() and not self.invocation.quiet) as advance:

            def watch(batch: Batch) -> None:
                advance(len(batch))
                if statistics is not None:
                    statistics.watch(batch)

            return composition.generate_sitemap(request, watch=watch)
