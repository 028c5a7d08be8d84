"""The site that `generate SOURCE` and `explain --base-url` describe by flags alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from ...domain.errors import SourceError
from ...domain.locations import bucket_place, check_readable_location, is_local, is_web_address

if TYPE_CHECKING:
    from lib_layered_config import Config

    from ..config.models import SiteConfig

_DEFAULT_OUTPUT = "sitemap.xml"
_DIRECTORY_KEYS = ("pages", "lastmod", "strip_extensions")
_WAIVERS = {"ignore_robots": "respect_robots", "ignore_permissions": "respect_permissions"}


def site_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("--base-url", metavar="URL", help="Where the directory is served, or what a list's paths follow."),
        click.option("--ignore", metavar="PATTERN", multiple=True, help="Leave out what matches. Repeatable."),
        click.option("--keep", metavar="PATTERN", multiple=True, help="List only what matches. Repeatable."),
        click.option("--pages", is_flag=True, help="A built site: list only its indexable HTML and PDF."),
        click.option("--ignore-robots", is_flag=True, help="Also list what the directory's robots.txt closes."),
        click.option("--ignore-permissions", is_flag=True, help="Also list what file modes or .htaccess keep private."),
        click.option(
            "--lastmod",
            type=click.Choice(["mtime", "content", "git", "none"], case_sensitive=False),
            metavar="MODE",
            help="Take dates from mtime, content or git, or give none. Default: content with --pages, else mtime.",
        ),
        click.option(
            "--strip-extensions", metavar="EXT", multiple=True, help="Drop an ending, such as .html. Repeatable."
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def refuse_flags(flags: dict[str, Any], reason: str) -> None:
    for name, value in flags.items():
        if value:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")


def unconfigured_site(
    config: Config, source: str | None, flags: dict[str, Any], list_keys: Mapping[str, object] = {}
) -> SiteConfig:
    """`flags` holds the values of `site_flags`, and may hold `output`. `list_keys` are those of `[[site.list]]`."""
    from ...domain.urls import folder_url, host_of
    from ..config.site_loader import site_from

    source = os.path.expanduser(source or "")
    url = folder_url(flags["base_url"], "--base-url")
    table: dict[str, object] = {"name": host_of(url), "base_url": url}
    directory_keys = {key: flags[key] for key in _DIRECTORY_KEYS if flags[key]}
    waived = {name: flags[name] for name in _WAIVERS if flags[name]}
    filters = {"ignore": flags["ignore"], "keep": flags["keep"]}
    if _is_folder(source):
        if list_keys.keys() - {"may_be_empty"}:
            raise click.UsageError(f"{source} is a directory, and the options of a list do not apply to it.")
        directory_keys |= {_WAIVERS[name]: False for name in waived}
        table |= {"directory": [{"path": source, "url": url, **directory_keys, **list_keys}], "filters": filters}
    else:
        _check_list(source)
        refuse_flags(directory_keys | waived | filters, "applies only to a directory.")
        table["list"] = [{"path": source, **list_keys} if source else list_keys]
    output = os.path.expanduser(flags.get("output") or (source if "directory" in table else ""))
    if not os.path.basename(output) or _is_folder(output):
        output = (
            os.path.join(output, _DEFAULT_OUTPUT) if is_local(output) else f"{output.rstrip('/')}/{_DEFAULT_OUTPUT}"
        )
    return site_from(table | {"output_path": output}, config)


def _is_folder(location: str) -> bool:
    """A bucket has no folders to ask about, so a name with no extension is taken for one."""
    place = bucket_place(location)
    return "." not in place.key.rpartition("/")[2] if place else os.path.isdir(location)


def _check_list(source: str) -> None:
    check_readable_location(source, "SOURCE")
    if is_web_address(source) and not urlsplit(source).path.strip("/") and "?" not in source:
        raise SourceError(
            f"{source} is a site and no list, so nothing was changed. To crawl it, use `hugesitemap crawl`."
        )
    if source not in ("", "-") and is_local(source) and not os.path.exists(source):
        raise SourceError(f"{source} does not exist, so nothing was changed. Correct the path, or mount it.")
