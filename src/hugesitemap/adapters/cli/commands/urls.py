"""`urls`: the entries of a sitemap, for a pipe or a spreadsheet."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ..crawl_flags import setting_flags
from ..findings import warn
from ..progress import progress_bar

if TYPE_CHECKING:
    from ....domain.validation.raw import RawBatch
    from ..invocation import Invocation


@click.command(cls=RichCommand)
@click.argument("target", metavar="PATH|URL")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["txt", "csv", "jsonl"], case_sensitive=False),
    default="txt",
    help="Only the URLs (the default), or every field.",
)
@setting_flags("headers", "user_agent")
@click.pass_obj
def command(
    invocation: Invocation, target: str, output_format: str, headers: dict[str, str], user_agent: str | None
) -> None:
    """Print the entries of a sitemap, a feed, an index's children, or all that a site's robots.txt names.

    Example: hugesitemap urls sitemap.xml --format csv > pages.csv
    """
    from ...validation.entries import listed_entries
    from ...validation.listing_formats import FORMATS

    shown = sys.stderr.isatty() and not sys.stdout.isatty() and not invocation.quiet
    with (
        closing(listed_entries(target, warn, headers=headers, user_agent=user_agent)) as batches,
        progress_bar("Reading", shown=shown) as advance,
    ):

        def counting() -> Iterator[RawBatch]:
            for batch in batches:
                advance(len(batch))
                yield batch

        for text in FORMATS[output_format](counting()):
            sys.stdout.buffer.write(text.encode())
