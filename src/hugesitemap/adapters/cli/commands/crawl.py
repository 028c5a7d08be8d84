from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ....domain.locations import is_local
from ..crawl_flags import given_settings, setting_flags, with_scheme
from ..options import allow_shrink_option, changes_option, dry_run_option, format_option, previous_option, report_option

if TYPE_CHECKING:
    from ..invocation import Invocation


def _output(_context: object, _option: object, location: str) -> str:
    if is_local(location):
        location = os.path.expanduser(location)
    if location.endswith("/") or os.path.isdir(location):
        return os.path.join(location, "sitemap.xml")
    if not location.lower().endswith((".xml", ".xml.gz", ".csv")):
        raise click.BadParameter("end the name in .xml, .xml.gz or .csv.")
    return location


@click.command(cls=RichCommand)
@click.argument("url", required=False)
@click.option(
    "-o",
    "--output",
    default="sitemap.xml",
    type=click.Path(readable=False),
    callback=_output,
    metavar="FILE",
    help="FILE.xml or FILE.xml.gz, which may be in a bucket, or FILE.csv. Default: sitemap.xml.",
)
@setting_flags()
@click.option(
    "--save-every", type=click.IntRange(min=1), default=25, metavar="N", help="Save every N pages. Default: 25."
)
@click.option("--resume", is_flag=True, help="Go on with the saved crawl of this output, with its URL and options.")
@click.option("--fresh", is_flag=True, help="Start over, and fetch every page in full.")
@click.option("--public-url", metavar="URL", help="Where the output's folder is served. Default: the site's root.")
@previous_option
@allow_shrink_option
@dry_run_option
@format_option
@changes_option
@report_option
@click.pass_obj
def command(
    invocation: Invocation,
    url: str | None,
    output: str,
    save_every: int,
    resume: bool,
    fresh: bool,
    public_url: str | None,
    previous: str | None,
    allow_shrink: bool,
    dry_run: bool,
    output_format: str,
    changes: Path | None,
    report: Path | None,
    **flags: Any,
) -> int:
    """Crawl a live site into a sitemap or a CSV table.

    Without --max-pages it pauses after 10,000 pages. On a terminal, P pauses, R resumes, and Q saves and quits.

    Example: hugesitemap crawl https://example.com/ -o sitemap.xml --delay 0.5

    Example: hugesitemap crawl --resume -o pages.csv
    """
    if resume and fresh:
        raise click.UsageError("--resume and --fresh contradict each other. Give one.")
    if output.lower().endswith(".csv") and (previous or changes or not is_local(output)):
        raise click.UsageError("--previous, --changes and buckets are for sitemaps. End -o in .xml or .xml.gz.")
    from ..crawl_run import planned
    from ..generation import Generation

    given = given_settings(flags) | ({"url": with_scheme(url)} if url else {})
    options = {name: value for name, value in (("public_url", public_url), ("previous", previous)) if value}
    start = "resume" if resume else "fresh" if fresh else "auto"
    overrides = {"allow_shrink": allow_shrink, "dry_run": dry_run}
    crawl = planned(invocation, given, output, options, start, save_every)
    as_json = output_format == "json"
    return crawl.run(Generation(invocation, crawl.produce, overrides, changes, report, as_json, shows_progress=False))
