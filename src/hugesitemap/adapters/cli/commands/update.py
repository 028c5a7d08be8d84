from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ....domain.errors import ConfigurationError
from ..list_flags import list_flags, take_list_keys
from ..options import allow_shrink_option, changes_option, dry_run_option, format_option, no_notify_option, site_option

if TYPE_CHECKING:
    from ...config.models import SiteConfig
    from ..invocation import Invocation

_LIST = click.Path(allow_dash=True, readable=False)


@click.command(cls=RichCommand)
@click.argument("file", required=False, type=_LIST)
@site_option
@click.option("--remove", metavar="FILE", type=_LIST, help="A list of URLs to take out.")
@click.option(
    "--wait",
    metavar="S",
    type=click.FloatRange(0, 86_400, min_open=True),
    help="Seconds to wait for a run that is under way. Default: 120.",
)
@dry_run_option
@allow_shrink_option
@no_notify_option
@format_option
@changes_option
@list_flags
@click.pass_obj
def command(
    invocation: Invocation,
    file: str | None,
    selection: str,
    remove: str | None,
    wait: float | None,
    dry_run: bool,
    allow_shrink: bool,
    no_notify: bool,
    output_format: str,
    changes: Path | None,
    **flags: Any,
) -> int:
    """Lay a few changed rows over the published sitemap.

    FILE is a list of added and changed rows, or - for standard input. With no list, each query's changes_sql is run.

    Example: hugesitemap --config sites.toml update

    Example: echo /products/teapot | hugesitemap update - --site shop
    """
    from ....composition import request_for
    from ....composition.update import update_sitemap
    from ...sources.lists import ListSource
    from ..generation import Generation

    if file == remove == "-":
        raise click.UsageError("FILE and --remove cannot both be standard input. Give one of them as a file.")
    keys = take_list_keys(flags)
    if keys and not (file or remove or "command" in keys):
        raise click.UsageError("the options of a list need a FILE, - for standard input, or --remove.")
    keys["may_be_empty"] = True
    rows = ListSource(file, **keys) if file or "command" in keys else ()
    removed = ()
    if remove:
        removed = ListSource(remove, may_be_empty=True) if rows else ListSource(remove, **keys)
    sites = invocation.sites(selection)
    if not (rows or removed):
        sites = _with_changes_sql(sites)
    elif len(sites) > 1:
        raise click.UsageError("the rows belong to one site. Name it with --site.")
    overrides = {"dry_run": dry_run, "allow_shrink": allow_shrink, "send_notifications": not no_notify}
    produce = partial(update_sitemap, rows=rows, removed=removed)
    generation = Generation(
        invocation, produce, {**overrides, "lock_wait": wait or 0}, changes, None, as_json=output_format == "json"
    )
    return generation.run(list(map(request_for, sites)), also_read=[file, remove])


def _with_changes_sql(sites: list[SiteConfig]) -> list[SiteConfig]:
    if chosen := [site for site in sites if any("changes_sql" in query.given() for query in site.queries)]:
        return chosen
    raise ConfigurationError(
        "there are no rows to update with. Give a FILE, - for standard input, or changes_sql under [[site.query]]."
    )
