"""The site that `generate SOURCE` and `explain --base-url` describe by flags alone."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ...domain.errors import SourceError

if TYPE_CHECKING:
    from lib_layered_config import Config

    from ..config.models import SiteConfig

_DEFAULT_OUTPUT = "sitemap.xml"


def site_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("--base-url", metavar="URL", help="Where the directory is served, or what a list's paths follow."),
        click.option("--ignore", metavar="PATTERN", multiple=True, help="Leave out what matches. Repeatable."),
        click.option("--keep", metavar="PATTERN", multiple=True, help="List only what matches. Repeatable."),
        click.option("--pages", is_flag=True, help="A built site: list only its indexable HTML and PDF."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def refuse_flags(flags: dict[str, Any], reason: str) -> None:
    for name, value in flags.items():
        if value:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")


def unconfigured_site(config: Config, source: str, flags: dict[str, Any]) -> SiteConfig:
    """`flags` holds the values of `site_flags`, and may hold `output`."""
    from ...domain.urls import folder_url, host_of
    from ..config.site_loader import site_from

    source = os.path.expanduser(source)
    url = folder_url(flags["base_url"], "--base-url")
    table: dict[str, object] = {"name": host_of(url), "base_url": url}
    if os.path.isdir(source):
        table["directory"] = [{"path": source, "url": url, "pages": flags["pages"]}]
        table["filters"] = {"ignore": flags["ignore"], "keep": flags["keep"]}
    elif source == "-" or os.path.exists(source):
        refuse_flags({name: flags[name] for name in ("ignore", "keep", "pages")}, "applies only to a directory.")
        table["list"] = [{"path": source}]
    else:
        remedy = "To crawl a site, use `hugesitemap crawl`." if "://" in source else "Correct the path, or mount it."
        raise SourceError(f"{source} does not exist, so nothing was changed. {remedy}")
    output = os.path.expanduser(flags.get("output") or (source if "directory" in table else ""))
    if not os.path.basename(output) or os.path.isdir(output):
        output = os.path.join(output, _DEFAULT_OUTPUT)
    return site_from(table | {"output_path": output}, config)
