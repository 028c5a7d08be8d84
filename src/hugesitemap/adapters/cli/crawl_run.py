"""One `crawl` command, from its flags to its exit status."""

from __future__ import annotations

import shlex
import sys
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from ... import composition
from ...application.crawl.session import Session, Start
from ...application.request import GenerateRequest
from ...composition.crawl import crawl_to_file, side_files_of
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import ConfigurationError, TryAgainError
from ...domain.urls import host_of, origin_of
from .crawl_flags import with_scheme
from .exits import Signalled
from .terminal import say

if TYPE_CHECKING:
    from collections.abc import Callable

    from ...application.result import GenerateResult
    from ...domain.sitemap.batch import Batch
    from ..sources.crawl.side_files import SideFiles
    from .generation import Generation
    from .invocation import Invocation

DEFAULT_PAGE_BUDGET = 10_000


def planned(
    invocation: Invocation, given: dict[str, Any], output: str, options: dict[str, str], start: Start, save_every: int
) -> CrawlCommand:
    """`given` holds the crawl's settings that the user typed, and `options` fields of the request."""
    # The saved crawl is found by the output and the configuration alone, before its site is known.
    side_files = side_files_of(_request(invocation, "https://example.com/", output))
    side_files.options = options
    if start == "resume":
        given = side_files.settings_to_resume(given)
        if "url" not in given:
            raise ConfigurationError(f"there is no saved crawl for {output}. Give the same -o as before, or a URL.")
    settings = CrawlSettings(**given) if "url" in given else CrawlSettings(_asked_url(), **given)
    request = replace(_request(invocation, settings.public_url, output), **side_files.options)
    session = Session(settings, start, save_every, DEFAULT_PAGE_BUDGET)
    return CrawlCommand(session, request, side_files, is_watched=sys.stderr.isatty() and not invocation.quiet)


def _asked_url() -> str:
    click.echo("Site to crawl: ", err=True, nl=False)
    if answer := sys.stdin.readline().strip():
        return with_scheme(answer)
    raise click.UsageError("give the site to crawl, as in: hugesitemap crawl https://example.com/")


def _request(invocation: Invocation, url: str, output: str) -> GenerateRequest:
    name, base_url = host_of(url), origin_of(url)
    if not (invocation.config_file or invocation.env_file or invocation.profile or invocation.overrides):
        return GenerateRequest(base_url, output, name=name)
    from ..config.site_loader import site_from

    table = {"name": name, "base_url": base_url, "output_path": output, "crawl": [{"url": url}]}
    return composition.request_for(site_from(table, invocation.config))


@dataclass(frozen=True)
class CrawlCommand:
    session: Session
    request: GenerateRequest
    side_files: SideFiles
    is_watched: bool

    def run(self, generation: Generation) -> int:
        status = generation.run([self.request])
        if self.session.shortfall and not status:
            raise TryAgainError(f"{self.session.shortfall} {self._way_on()}".strip())
        return status

    def produce(self, request: GenerateRequest, *, watch: Callable[[Batch], object]) -> GenerateResult:
        display = nullcontext()
        if self.is_watched:
            from .crawl_display import live_display

            display = live_display(request.name, self.session.monitor)
        try:
            with display:
                return crawl_to_file(self.session, request, self.side_files, watch)
        except TryAgainError as error:
            raise TryAgainError(f"{error} {self._way_on()}".strip()) from error
        except (Signalled, KeyboardInterrupt):
            if hint := self._way_on():
                say(hint, err=True)
            raise

    def _way_on(self) -> str:
        if not (self.side_files.keeps_progress and self.session.monitor.counts):
            return ""
        output = shlex.quote(str(self.request.output_path))
        return f"Progress is saved. Go on with: hugesitemap crawl --resume -o {output}"
