"""The `notify` command."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ....domain.errors import ConfigurationError, SitemapError
from ..exits import gravest, status_of
from ..summary import notification_status, print_notification
from ..terminal import site_option

if TYPE_CHECKING:
    from ...config.models import SiteConfig
    from ..invocation import Invocation


@click.command("notify", cls=RichCommand)
@site_option
@click.option("--dry-run", is_flag=True, help="Show what is queued, and send nothing.")
@click.pass_obj
def command(invocation: Invocation, selection: str, dry_run: bool) -> int:
    """Send queued notifications to search engines.

    Retries what failed, and sends what `generate --no-notify` held back.

    \b
    Example:
      hugesitemap generate --no-notify && ./deploy.sh && hugesitemap notify
    """
    sites = [site for site in invocation.sites(selection) if site.notify is not None]
    if not sites:
        raise ConfigurationError("no selected site has a [site.notify] table. Add one with indexnow_key, say.")
    return gravest([_notify(invocation, site, dry_run) for site in sites])


def _notify(invocation: Invocation, site: SiteConfig, dry_run: bool) -> int:
    from ....composition import request_for
    from ....composition.notify import send_queued

    try:
        outcome = send_queued(replace(request_for(site), dry_run=dry_run))
    except (SitemapError, OSError) as error:
        invocation.report_error(error, site.name)
        return status_of(error)
    outcome = replace(outcome, messages=outcome.messages or ("Nothing is queued.",))
    print_notification(site.name, outcome, quiet=invocation.quiet)
    return notification_status(outcome)
