"""The keys of `[[site.list]]` as flags."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from typing import Any

import click

_KEYS = {"list_format": "format", **{key: key for key in ("encoding", "date_format", "sheet", "may_be_empty")}}


def list_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    may_be_empty = click.option("--may-be-empty", is_flag=True, help="A list with no rows is no accident.")
    command = click.option(
        "--command", metavar="'PROGRAM ARGS'", help="Read the list from this program, and refuse it if that fails."
    )
    return reading_flags(command(may_be_empty(function)))


def reading_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    """Those that say how a file is to be read."""
    options = [
        click.option(
            "--list-format",
            metavar="NAME",
            help="txt, csv, tsv, json, jsonl, xlsx or xml. Default: by name or content.",
        ),
        click.option("--encoding", metavar="NAME", help="Of a list that is not UTF-8, such as cp1252."),
        click.option(
            "--column", metavar="OURS=THEIRS", multiple=True, help="Which column is which, as in loc=Page. Repeatable."
        ),
        click.option("--columns", metavar="A,B", help="The columns of a table with no header, as in loc,,lastmod."),
        click.option("--date-format", metavar="PATTERN", help="How a list writes dates, such as %d/%m/%Y."),
        click.option("--sheet", metavar="NAME", help="Of a workbook. Default: the first with URLs."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def take_list_keys(flags: dict[str, Any]) -> dict[str, Any]:
    """Removes the values of `list_flags` from `flags`, and returns those that were given as keys."""
    keys: dict[str, Any] = {key: value for flag, key in _KEYS.items() if (value := flags.pop(flag, None))}
    pairs, in_order, command = (flags.pop(flag, None) for flag in ("column", "columns", "command"))
    if pairs and in_order:
        raise click.UsageError("--column renames a header's column, and --columns stands for a header. Give one.")
    if not all("=" in pair for pair in pairs or ()):
        raise click.UsageError("--column takes our name and the file's, as in --column 'loc=Top pages'.")
    if pairs:
        keys["columns"] = dict(pair.split("=", 1) for pair in pairs)
    if in_order:
        keys["columns"] = [name.strip() for name in in_order.split(",")]
    if command:
        try:
            keys["command"] = shlex.split(command)
        except ValueError as error:
            raise click.UsageError(f"--command cannot be split into words: {error}.") from None
    return keys
