"""`audit`: a crawl of a site, set against its sitemap."""

from __future__ import annotations

import json
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ....domain.secrets import mask
from ....domain.wording import counted
from ..crawl_flags import fetching_flags, given_settings, with_scheme
from ..exits import FAILED
from ..findings import finding_lines, findings_option, prepare_outputs, terminal_progress, totals, validation_record
from ..options import format_option, report_option
from ..terminal import say

if TYPE_CHECKING:
    from ....application.crawl.ports import Monitor
    from ..invocation import Invocation


@click.command(cls=RichCommand)
@click.argument("url")
@click.option("--sitemap", metavar="PATH|URL", help="Default: those that robots.txt names, else /sitemap.xml.")
@findings_option
@report_option
@format_option
@fetching_flags
@click.pass_obj
def command(
    invocation: Invocation,
    url: str,
    sitemap: str | None,
    findings: Path | None,
    report: Path | None,
    output_format: str,
    **flags: Any,
) -> int:
    """Crawl a site, and say what its sitemap lacks, what it lists wrongly, and which links are broken.

    It publishes nothing. Errors exit 1; warnings exit 0.

    Example: hugesitemap audit https://example.com/ --report audit.html --findings audit.csv
    """
    from ....composition.audit import audit_site
    from ....domain.crawl.settings import CrawlSettings

    def display(monitor: Monitor) -> AbstractContextManager[object]:
        if invocation.quiet or not sys.stderr.isatty():
            return nullcontext()
        from ..crawl_display import live_display

        return live_display("audit", monitor)

    settings = CrawlSettings(with_scheme(url), **given_settings(flags))
    prepare_outputs(findings, report)
    audit = audit_site(settings, sitemap, findings, terminal_progress(invocation), display)
    validation = audit.validation
    if output_format == "json":
        crawl = {"pages": audit.pages, "complete": audit.is_complete, "notes": list(map(mask, audit.notes))}
        click.echo(json.dumps(validation_record(validation) | crawl, indent=2))
    elif validation.errors or not invocation.quiet:
        for line in (*finding_lines(validation), *audit.notes):
            say(line)
        sizes = f"{counted(audit.pages, 'page')} found, {counted(validation.url_count, 'URL')} listed"
        say(f"Audited {validation.target}: {sizes}; {totals(validation)}.")
    if report:
        from ...report import write_audit_report

        write_audit_report(report, audit)
    return FAILED if validation.errors else 0
