"""The `status` command."""

from __future__ import annotations

import json
import re
import time
from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ....domain.errors import SitemapError
from ....domain.sitemap.dates import DAY, utc_text
from ....domain.wording import counted
from ..exits import FAILED, gravest, status_of
from ..options import format_option, site_option
from ..terminal import describe, say

if TYPE_CHECKING:
    from ....application.status import SiteStatus
    from ..invocation import Invocation

_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": DAY, "w": 7 * DAY}


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip().lower()):
        return float(found[1]) * _UNITS[found[2]]
    raise click.BadParameter("give a number and a unit, such as 90m, 26h or 8d.")


@click.command("status", cls=RichCommand)
@site_option
@click.option(
    "--max-age",
    metavar="26h",
    callback=_seconds,
    help="Exit 1 if the last successful run, or a pending notification, is older than this.",
)
@format_option
@click.pass_obj
def command(invocation: Invocation, selection: str, max_age: float | None, output_format: str) -> int:
    """Show each site's last successful run, URL count and pending notifications.

    Changes nothing, and works while a run is going on.

    \b
    Example:
      hugesitemap status --max-age 26h
    """
    from ....composition import request_for
    from ....composition.status import site_status

    records: list[dict[str, object]] = []
    exits: list[int] = []
    for site in invocation.sites(selection):
        try:
            status = site_status(request_for(site))
        except (SitemapError, OSError) as error:
            invocation.report_error(error, site.name)
            records.append(_record(site.name, None, [describe(error)]))
            exits.append(status_of(error))
            continue
        faults = [] if max_age is None else status.faults(max_age, time.time())
        records.append(_record(site.name, status, faults))
        exits.append(FAILED if faults else 0)
        if output_format == "human" and not invocation.quiet:
            say(f"[{site.name}] {_summary(status)}")
        for fault in faults or filter(None, [status.loss]):
            say(f"Error [{site.name}]: {fault}", err=True)
    if output_format == "json":
        click.echo(json.dumps({"sites": records}, indent=2))
    return gravest(exits)


def _summary(status: SiteStatus) -> str:
    from ....application.status import rough_span

    def when(moment: int) -> str:
        return f"{utc_text(moment)} ({rough_span(time.time() - moment)} ago)"

    run = f"Last successful run: {when(status.last_run) if status.last_run else 'none on record'}."
    urls = "No sitemap is published." if status.url_count is None else f"{counted(status.url_count, 'URL')}."
    waiting = ", ".join(status.pending.phrases())
    since = f" since {when(status.pending.since)}" if status.pending.since else ""
    return f"{run} {urls} " + (f"Pending{since}: {waiting}." if waiting else "No notification is pending.")


def _record(name: str, status: SiteStatus | None, faults: list[str]) -> dict[str, object]:
    """A site that cannot be read has every key too."""
    last_run, pending = status and status.last_run, status and status.pending
    return {
        "name": name,
        "ok": not faults,
        "problems": faults,
        "last_run": utc_text(last_run) if last_run else None,
        "age_seconds": int(time.time()) - last_run if last_run else None,
        "url_count": status and status.url_count,
        "pending_urls": pending and pending.urls,
        "pending_services": pending and pending.recipients,
        "pending_since": utc_text(pending.since) if pending and pending.since else None,
    }
