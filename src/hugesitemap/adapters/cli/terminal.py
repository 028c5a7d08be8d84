"""Text for the terminal."""

from __future__ import annotations

import errno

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
