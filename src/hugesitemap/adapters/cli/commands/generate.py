from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ..list_flags import list_flags, take_list_keys
from ..options import (
    allow_shrink_option,
    changes_option,
    dry_run_option,
    format_option,
    no_notify_option,
    previous_option,
    report_option,
    site_option,
)
from ..unconfigured import refuse_flags, site_flags, unconfigured_site

if TYPE_CHECKING:
    from ..invocation import Invocation


@click.command(cls=RichCommand)
@click.argument("source", required=False, type=click.Path(allow_dash=True, readable=False))
@site_option
@site_flags
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False),
    help="The sitemap to write. Default: sitemap.xml in the directory SOURCE, else in the working directory.",
)
@previous_option
@dry_run_option
@click.option("--gzip/--no-gzip", default=None, help="Override the gzip setting.")
@click.option("--jobs", metavar="N", type=click.IntRange(1, 256), help="Processes. Default: one a core, four at most.")
@click.option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address.")
@allow_shrink_option
@no_notify_option
@format_option
@changes_option
@report_option
@list_flags
@click.pass_obj
def command(
    invocation: Invocation,
    source: str | None,
    selection: str,
    previous: str | None,
    dry_run: bool,
    gzip: bool | None,
    jobs: int | None,
    scheduler: str | None,
    allow_shrink: bool,
    no_notify: bool,
    output_format: str,
    changes: Path | None,
    report: Path | None,
    **flags: Any,
) -> int:
    """Write the sitemaps of the configured sites, or of SOURCE.

    SOURCE is a directory, a list file, or - for a list on standard input. It needs --base-url and no configuration.

    Example: hugesitemap generate /srv/www --base-url https://example.com/ --ignore 'drafts/'

    Example: hugesitemap --config sites.toml generate --site shop,blog --dry-run
    """
    from ....composition import generate_sitemap, request_for
    from ..generation import Generation

    list_keys = take_list_keys(flags)
    if source is None and "command" not in list_keys:
        if list_keys:
            raise click.UsageError("the options of a list need a SOURCE. A configured site takes them as keys.")
        refuse_flags(flags, "needs a SOURCE, as in: hugesitemap generate DIR --base-url URL")
        sites = invocation.sites(selection)
    elif not flags["base_url"]:
        raise click.UsageError("SOURCE needs --base-url URL. To run a configured site, use --site NAME.")
    else:
        refuse_flags({"site": selection != "all"}, "selects configured sites, so it takes no SOURCE.")
        sites = [unconfigured_site(invocation.config, source, flags, list_keys)]
    if previous and len(sites) > 1:
        raise click.UsageError("--previous names one site's sitemap. Choose it with --site, or set the key previous.")
    settings = {"gzip": gzip, "jobs": jobs, "scheduler": scheduler, "previous": previous}
    overrides = {"dry_run": dry_run, "allow_shrink": allow_shrink, "send_notifications": not no_notify}
    overrides |= {key: value for key, value in settings.items() if value is not None}
    generation = Generation(invocation, generate_sitemap, overrides, changes, report, as_json=output_format == "json")
    return generation.run(list(map(request_for, sites)))
