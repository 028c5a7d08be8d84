"""Text for the terminal, and the options that several commands share."""

from __future__ import annotations

import errno
from pathlib import Path

import click

from ...domain.errors import SitemapError
from ...domain.secrets import mask

_STILL_WHOLE = "Any published sitemap is still whole."


def printable(text: str) -> str:
    """File names and crawled text may hold escape codes and newlines, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def presentable(text: str) -> str:
    return printable(mask(text))


def describe(error: BaseException) -> str:
    """Our own errors are whole sentences. Any other needs its class to be understood."""
    return _shortage(error) or mask(str(error) if is_foreseen(error) else f"{type(error).__name__}: {error}")


def is_foreseen(error: BaseException) -> bool:
    return isinstance(error, SitemapError) or bool(_shortage(error))


def _shortage(error: BaseException | None) -> str:
    """Whatever step met it, and whatever remedy that step would name, the machine's limit is the cause."""
    while error is not None:
        number = error.errno if isinstance(error, OSError) else None
        if isinstance(error, MemoryError) or number == errno.ENOMEM:
            return f"out of memory. {_STILL_WHOLE} Give the run more memory, or use fewer --jobs."
        if number in (errno.EMFILE, errno.ENFILE):
            return f"too many files are open. {_STILL_WHOLE} Raise the limit (ulimit -n), or use fewer --jobs."
        error = error.__cause__
    return ""


def say(line: str, *, err: bool = False) -> None:
    click.echo(presentable(line), err=err)


def _site_names(ctx: click.Context, _option: object, typed: str) -> list[str]:
    from .invocation import Invocation

    try:
        sites = Invocation(**ctx.find_root().params).sites()
    except SitemapError:
        return []
    earlier = typed[: typed.rfind(",") + 1]
    return [earlier + site.name for site in sites if (earlier + site.name).startswith(typed)]


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["human", "json"], case_sensitive=False),
    default="human",
    help="Print for people or for programs.",
)
report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a self-contained HTML report.",
)
site_option = click.option(
    "--site",
    "selection",
    default="all",
    metavar="A,B|all",
    shell_complete=_site_names,
    help="The configured sites to use. Default: all.",
)
changes_option = click.option(
    "--changes",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Write the added, changed and removed URLs as JSON Lines.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Make every check, and publish nothing.")
allow_shrink_option = click.option("--allow-shrink", is_flag=True, help="Publish even if the site has lost many URLs.")
no_notify_option = click.option("--no-notify", is_flag=True, help="Leave notifications queued for the notify command.")
previous_option = click.option(
    "--previous", metavar="URL|PATH", help="The live sitemap, for when the output folder starts empty."
)
