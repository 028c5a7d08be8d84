from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ....domain.errors import SitemapError
from ..options import site_option
from ..terminal import printable
from ..unconfigured import refuse_flags, site_flags, unconfigured_site

if TYPE_CHECKING:
    from ..invocation import Invocation


@click.command(cls=RichCommand)
@click.argument("path", type=click.Path(readable=False, path_type=Path))
@site_option
@site_flags
@click.option(
    "--root",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="With --base-url: the directory served there. Default: the working directory.",
)
@click.pass_obj
def command(invocation: Invocation, path: Path, selection: str, **flags: Any) -> None:
    """Print a file's URL, or the rule that leaves it out.

    With --base-url it needs no configuration, and answers for `generate DIR` with the same flags.

    Example: hugesitemap explain /srv/www/drafts/plan.html --site blog
    """
    from .... import composition

    if flags["base_url"]:
        refuse_flags({"site": selection != "all"}, "selects configured sites, so it takes no --base-url.")
        sites = [unconfigured_site(invocation.config, flags["root"] or ".", flags)]
    else:
        refuse_flags(flags, "needs --base-url URL.")
        sites = invocation.sites(selection)
    answers = [
        (site.name, answer)
        for site in sites
        for answer in composition.explain_path(composition.request_for(site), path)
    ]
    if not answers:
        roots = ", ".join(each.path for site in sites for each in site.directories) or "none"
        raise SitemapError(f"{path} is in no directory that is walked ({roots}). Give a path inside one.")
    for name, answer in answers:
        origin = f"[{name}] {answer.directory}: " if len(answers) > 1 else ""
        click.echo(printable(origin + (answer.url or f"Not listed: {answer.reason}.")))
