"""`validate`: what is wrong with a sitemap, ours or anyone's."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from rich_click import RichCommand

from ....domain.wording import counted
from ..crawl_flags import setting_flags
from ..exits import FAILED
from ..findings import finding_lines, findings_option, prepare_outputs, terminal_progress, totals, validation_record
from ..options import format_option, report_option
from ..terminal import say

if TYPE_CHECKING:
    from ..invocation import Invocation


def _sample(_context: object, _option: object, text: str) -> int | Literal["all"]:
    if text.lower() == "all":
        return "all"
    if not (text.isascii() and text.isdigit()):
        raise click.BadParameter("give a number of pages, or all.")
    return int(text)


@click.command(cls=RichCommand)
@click.argument("target", metavar="PATH|URL")
@click.option("--sample", default="0", callback=_sample, metavar="N|all", help="Also fetch N listed pages, or all.")
@findings_option
@report_option
@format_option
@setting_flags("headers", "user_agent")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Processes. Default: the cores, at most four.")
@click.pass_obj
def command(
    invocation: Invocation,
    target: str,
    sample: int | Literal["all"],
    findings: Path | None,
    report: Path | None,
    output_format: str,
    headers: dict[str, str],
    user_agent: str | None,
    jobs: int | None,
) -> int:
    """Check a sitemap, an index with its children, or all that a site's robots.txt names.

    Errors exit 1; warnings exit 0.

    Example: hugesitemap validate https://example.com/ --sample 50
    """
    from ....composition.validate import validate_sitemap

    prepare_outputs(findings, report)
    validation = validate_sitemap(
        target,
        sample=sample,
        jobs=jobs,
        statistics=report is not None,
        headers=headers,
        user_agent=user_agent,
        findings=findings,
        progress=terminal_progress(invocation),
    )
    if output_format == "json":
        click.echo(json.dumps(validation_record(validation), indent=2))
    elif validation.errors or not invocation.quiet:
        for line in finding_lines(validation):
            say(line)
        size = f"{counted(validation.url_count, 'URL')} in {counted(len(validation.files), 'file')}"
        sampled = f", {validation.sampled:,} sampled" if validation.sampled else ""
        say(f"{'Not valid' if validation.errors else 'Valid'}: {size}{sampled}; {totals(validation)}.")
    if report:
        from ...report import write_validation_report

        write_validation_report(report, validation)
    return FAILED if validation.errors else 0
