"""The flags that stand for a crawl's settings. `CrawlSettings` declares them, with its fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from functools import partial
from typing import Any, TypeVar

import click

from ...domain.crawl.settings import CrawlSettings, Flag

F = TypeVar("F", bound=Callable[..., object])

_FIELDS = {each.name: each for each in fields(CrawlSettings) if "flag" in each.metadata}


def setting_flags(*names: str) -> Callable[[F], F]:
    """Of those settings or, with none named, of all."""

    def decorate(command: F) -> F:
        for name in reversed(names or _FIELDS):
            for flag in [*_FIELDS[name].metadata.values()][::-1]:
                command = _option(_FIELDS[name], flag)(command)
        return command

    return decorate


def fetching_flags(command: F) -> F:
    """Those that say what is fetched, and how, as opposed to what goes in a sitemap."""
    return setting_flags(*(name for name, each in _FIELDS.items() if each.metadata["flag"].fetching))(command)


def given_settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the user typed."""
    return {name: flags[name] for name in _FIELDS if flags.get(name) not in (None, "", (), {})}


def with_scheme(url: str) -> str:
    return url if re.match(r"\s*[a-z]+:(?!\d)", url, re.IGNORECASE) else f"https://{url.strip()}"


def _option(setting: Field[Any], flag: Flag) -> Callable[[F], F]:
    details: dict[str, Any] = {"metavar": flag.metavar}
    if flag.switches_to:
        details = {"flag_value": flag.switches_to}
    elif not flag.metavar:
        details = {"is_flag": True, "callback": partial(_switched, not setting.default)}
    elif setting.name == "headers":
        details |= {"multiple": True, "callback": _headers}
    elif setting.default == ():
        details["multiple"] = True
    elif flag.number:
        numbers = click.IntRange if flag.number is int else click.FloatRange
        details["type"] = numbers(min=0, min_open=not flag.may_be_zero)
    help_text = f"{flag.help} Repeatable." if details.get("multiple") else flag.help
    return click.option(flag.name or f"--{setting.name.replace('_', '-')}", setting.name, help=help_text, **details)


def _switched(value: bool, _context: object, _option: object, is_given: bool) -> bool | None:
    return value if is_given else None


def _headers(_context: object, _option: object, lines: tuple[str, ...]) -> dict[str, str]:
    if not all(":" in line for line in lines):
        raise click.BadParameter("write 'Name: value'.")
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
