from __future__ import annotations

from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ..options import format_option, profile_option
from ..terminal import say

if TYPE_CHECKING:
    from ..invocation import Invocation

_NO_SUCH_SECTION = 22


@click.command(cls=RichCommand)
@format_option
@click.option("--section", metavar="NAME", help="Show only this table, such as sitemap.filters.")
@profile_option
@click.pass_obj
def command(invocation: Invocation, output_format: str, section: str | None, profile: str | None) -> int:
    """Show the merged configuration, with secrets masked.

    Example: hugesitemap config --section site --format json
    """
    from lib_layered_config import OutputFormat, display_config
    from rich.console import Console

    from ...config.display import for_display

    invocation.profile = profile or invocation.profile
    config = for_display(invocation.config, numbered=output_format == "human")
    if section and config.get(section) is None:
        say(f"Error: Section {section!r} not found. The sections are {', '.join(config)}.", err=True)
        return _NO_SUCH_SECTION
    click.echo()
    display_config(
        config,
        output_format=OutputFormat(output_format),
        section=section,
        console=Console(highlight=False, soft_wrap=True),
        profile=invocation.profile,
    )
    return 0
