"""`diff`: how two sitemaps or lists differ."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click
from rich_click import RichCommand

from ....domain.wording import counted
from ..exits import FAILED
from ..findings import terminal_progress, warn
from ..list_flags import reading_flags, take_list_keys
from ..terminal import say

if TYPE_CHECKING:
    from ....composition.diff import Side
    from ..invocation import Invocation


@click.command(cls=RichCommand)
@click.argument("old")
@click.argument("new")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["human", "csv", "jsonl"], case_sensitive=False),
    default="human",
    help="Print for people, a spreadsheet or a program.",
)
@click.option("--base-url", metavar="URL", help="The site of a list that holds paths, such as /about.")
@reading_flags
@click.pass_obj
def command(invocation: Invocation, old: str, new: str, output_format: str, base_url: str | None, **flags: Any) -> int:
    """Print the URLs that NEW adds to OLD, changes and removes. Each is a sitemap or a list, at a path or URL.

    Exits 0 if they have the same entries, else 1. The options for lists apply to each side that is one.

    Example: hugesitemap diff https://example.com/sitemap.xml public/sitemap.xml
    """
    from ....composition.diff import Side, compare
    from ...validation.diff_formats import CSV_HEADER, FORMATS

    if old == new == "-":
        raise click.UsageError("only one of OLD and NEW can be standard input.")
    keys = take_list_keys(flags)
    before, after = Side(old, keys), Side(new, keys)
    counts: Counter[str] = Counter()
    header = CSV_HEADER if output_format == "csv" else ""
    with closing(compare(before, after, base_url, terminal_progress(invocation))) as parts:
        for differences in parts:
            counts.update(each.change for each in differences)
            sys.stdout.buffer.write((header + FORMATS[output_format](differences)).encode())
            header = ""
    sys.stdout.buffer.write(header.encode())
    sys.stdout.buffer.flush()
    for sentence in (*_not_compared(before, after), *_not_compared(after, before)):
        warn(sentence)
    if output_format == "human" and not invocation.quiet:
        changes = ", ".join(f"{counts[change]:,} {change}" for change in ("added", "changed", "removed"))
        sizes = f"from {counted(before.count, 'URL')} to {after.count:,}"
        say(f"{changes}; {sizes}." if counts else f"No differences in {counted(after.count, 'URL')}.")
    return FAILED if counts else 0


def _not_compared(side: Side, other: Side) -> Iterator[str]:
    yield from side.tally.warnings
    if absent := sorted(name for name in other.fields if not side.can_tell(name)):
        yield f"{side.location} has no {' or '.join(absent)}, so that was not compared."
    for reason, count in side.tally.skipped.items():
        if reason != "duplicate":
            example = "".join(f", such as {text}" for text in side.tally.examples[reason][:1])
            yield f"{side.location}: {count:,} not compared: {reason.replace('_', ' ')}{example}"
