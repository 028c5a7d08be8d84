from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ..terminal import report_option

if TYPE_CHECKING:
    from ..invocation import Invocation

_COUNT = click.IntRange(min=1)
_AMOUNT = click.FloatRange(min=0, min_open=True)


def _output(_context: object, _option: object, path: Path) -> Path:
    path = path.expanduser()
    if path.is_dir():
        return path / "sitemap.xml"
    if not path.name.lower().endswith((".xml", ".xml.gz", ".csv")):
        raise click.BadParameter("end the name in .xml, .xml.gz or .csv.")
    return path


def _headers(_context: object, _option: object, lines: tuple[str, ...]) -> dict[str, str]:
    if not all(":" in line for line in lines):
        raise click.BadParameter("write 'Name: value'.")
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}


@click.command(cls=RichCommand)
@click.argument("url", required=False)
@click.option(
    "-o",
    "--output",
    default="sitemap.xml",
    type=click.Path(readable=False, path_type=Path),
    callback=_output,
    metavar="FILE",
    help="FILE.xml, FILE.xml.gz or FILE.csv. Default: sitemap.xml.",
)
@click.option("--max-pages", type=_COUNT, metavar="N", help="Stop after N pages and publish. Default: pause at 10,000.")
@click.option("--max-depth", type=click.IntRange(min=0), metavar="N", help="Go at most N links from URL.")
@click.option("--workers", type=_COUNT, metavar="N", help="Requests at once; 1 is serial. Default: 4.")
@click.option("--delay", type=click.FloatRange(min=0), metavar="S", help="Seconds between requests.")
@click.option("--requests-per-second", type=_AMOUNT, metavar="N", help="The most that each client sends.")
@click.option("--timeout", type=_AMOUNT, metavar="S", help="Seconds for one whole answer. Default: 30.")
@click.option("--user-agent", metavar="TEXT", help="The name to crawl under, also for robots.txt.")
@click.option("--header", "headers", multiple=True, callback=_headers, metavar="'NAME: VALUE'", help="Repeatable.")
@click.option("--proxy", "proxies", multiple=True, metavar="URL", help="One more client. Repeatable.")
@click.option("--include-subdomains", is_flag=True, help="Also crawl the host's subdomains.")
@click.option("--include-documents", is_flag=True, help="Also list PDF, Office, CSV and the like.")
@click.option("--include-images", is_flag=True, help="List each page's images with it.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="Neither fetch nor list these URLs. Repeatable.")
@click.option("--no-follow", multiple=True, metavar="REGEX", help="List these URLs without reading them. Repeatable.")
@click.option("--strip-query", is_flag=True, help="URLs that differ only in their query are one page.")
@click.option("--strip-www", is_flag=True, help="URLs with and without www. are one page.")
@click.option("--merge-schemes", is_flag=True, help="http and https URLs are one page.")
@click.option("--ignore-robots", is_flag=True, help="Disregard robots.txt, on a site of your own.")
@click.option("--save-every", type=_COUNT, default=25, metavar="N", help="Save progress every N pages. Default: 25.")
@click.option("--resume", is_flag=True, help="Go on with the saved crawl of this output, with its URL and options.")
@click.option("--fresh", is_flag=True, help="Start over, and fetch every page in full.")
@click.option("--public-url", metavar="URL", help="Where the output's folder is served. Default: the site's root.")
@click.option("--allow-shrink", is_flag=True, help="Publish even if the site has lost many URLs.")
@report_option
@click.pass_obj
def command(
    invocation: Invocation,
    output: Path,
    ignore_robots: bool,
    save_every: int,
    resume: bool,
    fresh: bool,
    public_url: str | None,
    allow_shrink: bool,
    report: Path | None,
    **flags: Any,
) -> int:
    """Crawl a live site into a sitemap or a CSV table.

    On a terminal, P pauses, R resumes, and Q saves and quits.

    Example: hugesitemap crawl https://example.com/ -o sitemap.xml --delay 0.5

    Example: hugesitemap crawl --resume -o pages.csv
    """
    if resume and fresh:
        raise click.UsageError("--resume and --fresh contradict each other. Give one.")
    from ..crawl_run import plan_crawl, run_crawl

    given = {name: value for name, value in flags.items() if value is not False and value not in (None, (), {})}
    if ignore_robots:
        given["respect_robots"] = False
    start = "resume" if resume else "fresh" if fresh else "auto"
    crawl = plan_crawl(invocation, given, output, start, save_every, public_url=public_url, allow_shrink=allow_shrink)
    return run_crawl(invocation, crawl, report)
