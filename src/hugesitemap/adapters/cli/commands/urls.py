"""`urls`: the entries of a sitemap, for a pipe or a spreadsheet."""

from __future__ import annotations

import sys
from contextlib import closing

import click
from rich_click import RichCommand

from ..terminal import say


@click.command(cls=RichCommand)
@click.argument("target", metavar="PATH|URL")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["txt", "csv", "jsonl"], case_sensitive=False),
    default="txt",
    help="Only the URLs (the default), or every field.",
)
def command(target: str, output_format: str) -> None:
    """Print the entries of a sitemap, an index's children, or all that a site's robots.txt names.

    Example: hugesitemap urls sitemap.xml --format csv > pages.csv
    """
    from ...validation.entries import listed_entries
    from ...validation.listing_formats import FORMATS

    with closing(listed_entries(target, lambda text: say(f"warning: {text}", err=True))) as batches:
        for text in FORMATS[output_format](batches):
            sys.stdout.buffer.write(text.encode())
