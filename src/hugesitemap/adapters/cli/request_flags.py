"""The flags that shape our requests, on every command that fetches from a site."""

from __future__ import annotations

import click


def _headers(_context: object, _option: object, lines: tuple[str, ...]) -> dict[str, str]:
    if not all(":" in line.strip()[1:] and line.replace("\t", " ").isprintable() for line in lines):
        raise click.BadParameter("write 'Name: value', on one line.")
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}


header_option = click.option(
    "--header",
    "headers",
    multiple=True,
    callback=_headers,
    metavar="'NAME: VALUE'",
    help="Send this to the site, and to no other. Repeatable.",
)
user_agent_option = click.option("--user-agent", metavar="TEXT", help="The name to fetch under.")
