"""The `notify` command."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ....domain.errors import ConfigurationError, SitemapError
from ..exits import gravest, status_of
from ..options import site_option
from ..summary import notification_status, print_notification

if TYPE_CHECKING:
    from ...config.models import SiteConfig
    from ..invocation import Invocation


@click.command("notify", cls=RichCommand)
@site_option
@click.option(
    "--changes",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also announce what `generate --changes FILE` published, perhaps on another machine.",
)
@click.option("--discard", is_flag=True, help="Give up on whatever cannot be sent now.")
@click.option("--dry-run", is_flag=True, help="Show what is queued, and send nothing.")
@click.pass_obj
def command(invocation: Invocation, selection: str, changes: Path | None, discard: bool, dry_run: bool) -> int:
    """Send queued notifications to search engines.

    Retries what failed, and sends what `generate --no-notify` held back.

    \b
    Example:
      hugesitemap generate --no-notify && ./deploy.sh && hugesitemap notify
    """
    sites = [site for site in invocation.sites(selection) if site.notify is not None]
    if not sites:
        raise ConfigurationError("no selected site has a [site.notify] table. Add one with indexnow_key, say.")
    if changes:
        _check_changes(changes, invocation.sites())
    return gravest([_notify(invocation, site, changes, discard=discard, dry_run=dry_run) for site in sites])


def _check_changes(path: Path, configured: list[SiteConfig]) -> None:
    from ....composition import request_for
    from ....composition.notify import unclaimed_change

    if stray := unclaimed_change(list(map(request_for, configured)), path):
        raise ConfigurationError(
            f"{path} holds changes of {stray.site or stray.loc!r}, which belong to no configured site. "
            "Give both commands the same configuration."
        )


def _notify(invocation: Invocation, site: SiteConfig, changes: Path | None, *, discard: bool, dry_run: bool) -> int:
    from ....composition import request_for
    from ....composition.notify import send_queued

    try:
        outcome = send_queued(replace(request_for(site), dry_run=dry_run), changes, discard_rest=discard)
    except (SitemapError, OSError) as error:
        invocation.report_error(error, site.name)
        return status_of(error)
    outcome = replace(outcome, messages=outcome.messages or ("Nothing is queued.",))
    print_notification(site.name, outcome, quiet=invocation.quiet)
    return notification_status(outcome)
