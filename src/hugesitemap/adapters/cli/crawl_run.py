"""One `crawl` command, from its flags to its exit status."""

from __future__ import annotations

import re
import shlex
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from ... import composition
from ...application.request import GenerateRequest, absolute
from ...composition.crawl import crawl_to_file
from ...domain.crawl.addresses import origin_of
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import ConfigurationError, SitemapError, TryAgainError
from ...domain.urls import host_of
from ..sources.crawl.one_shot import OneShotCrawl
from ..sources.crawl.session import Session
from ..sources.crawl.side_files import SideFiles
from ..stores.staging import check_writable
from .exits import TRY_AGAIN, Signalled
from .summary import print_summary
from .terminal import say

if TYPE_CHECKING:
    from collections.abc import Callable

    from ...application.result import GenerateResult
    from ...domain.sitemap.batch import Batch
    from .invocation import Invocation

DEFAULT_PAGE_BUDGET = 10_000


def plan_crawl(
    invocation: Invocation,
    given: dict[str, Any],
    output: Path,
    start: Literal["auto", "resume", "fresh"],
    save_every: int,
    **overrides: Any,
) -> OneShotCrawl:
    """`given` holds the crawl's settings that the user typed, and `overrides` fields of the request."""
    if "url" in given:
        given = given | {"url": _with_scheme(given["url"])}
    if start == "resume":
        given = SideFiles(absolute(output)).settings_to_resume(given)
    if "url" not in given:
        if start == "resume":
            raise ConfigurationError(f"there is no saved crawl for {output}. Give the same -o as before, or a URL.")
        given = given | {"url": _with_scheme(_asked_url())}
    settings = CrawlSettings(**given)
    request = replace(_request(invocation, settings.url, output), **{key: on for key, on in overrides.items() if on})
    return OneShotCrawl(Session(settings, start, save_every, DEFAULT_PAGE_BUDGET), request)


def _asked_url() -> str:
    click.echo("Site to crawl: ", err=True, nl=False)
    if answer := sys.stdin.readline().strip():
        return answer
    raise click.UsageError("give the site to crawl, as in: hugesitemap crawl https://example.com/")


def _with_scheme(url: str) -> str:
    return url if re.match(r"\s*[a-z]+:(?!\d)", url, re.IGNORECASE) else f"https://{url.strip()}"


def _request(invocation: Invocation, url: str, output: Path) -> GenerateRequest:
    name, base_url = host_of(url), f"{origin_of(url)}/"
    if not (invocation.config_file or invocation.env_file or invocation.profile or invocation.overrides):
        return GenerateRequest(base_url, output, name=name)
    from ..config.site_loader import site_from

    table = {"name": name, "base_url": base_url, "output_path": str(output), "crawl": [{"url": url}]}
    return composition.request_for(site_from(table, invocation.config))


def run_crawl(invocation: Invocation, crawl: OneShotCrawl, report: Path | None) -> int:
    try:
        result = _crawl_with_report(invocation, crawl, report) if report else _crawl(invocation, crawl)
    except TryAgainError as error:
        if not crawl.session.monitor.stopping:
            raise
        say(str(error), err=True)  # The user pressed Q, which is no error.
        return TRY_AGAIN
    print_summary(crawl.request.name, result, quiet=invocation.quiet)
    if crawl.shortfall:
        raise TryAgainError(crawl.shortfall)
    return 0


def _crawl_with_report(invocation: Invocation, crawl: OneShotCrawl, report: Path) -> GenerateResult:
    from ..report import SiteStatistics, write_run_report

    if report.resolve() == absolute(crawl.request.output_path).resolve():
        raise ConfigurationError(f"--report would overwrite the output, {report}. Choose another file.")
    try:
        report.parent.mkdir(parents=True, exist_ok=True)
        check_writable(report)
    except OSError as error:
        raise ConfigurationError(f"cannot write --report {report}: {error.strerror}. Choose another file.") from None
    statistics = SiteStatistics()
    try:
        result = _crawl(invocation, crawl, statistics.watch)
    except SitemapError as error:
        write_run_report(report, [(crawl.request.name, error, statistics)])
        raise
    write_run_report(report, [(crawl.request.name, result, statistics)])
    return result


def _crawl(invocation: Invocation, crawl: OneShotCrawl, watch: Callable[[Batch], None] | None = None) -> GenerateResult:
    monitor, display = crawl.session.monitor, nullcontext()
    if sys.stderr.isatty() and not invocation.quiet:
        from .crawl_display import live_display

        display = live_display(crawl.request.name, monitor)
    try:
        with display:
            return crawl_to_file(crawl, watch)
    except (TryAgainError, Signalled, KeyboardInterrupt) as error:
        if crawl.keeps_progress and monitor.counts and not crawl.shortfall:
            output = shlex.quote(str(crawl.request.output_path))
            hint = f"Progress is saved. Go on with: hugesitemap crawl --resume -o {output}"
            if isinstance(error, TryAgainError):
                raise TryAgainError(f"{error} {hint}") from error
            say(hint, err=True)
        raise
