from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ..terminal import say

if TYPE_CHECKING:
    from ..invocation import Invocation


@click.command(cls=RichCommand)
@click.option(
    "--destination",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Where to write them.",
)
@click.option("--force", is_flag=True, help="Overwrite existing files.")
@click.pass_obj
def command(invocation: Invocation, destination: Path, force: bool) -> None:
    """Write an example file for each configuration layer.

    Example: hugesitemap config-generate-examples --destination ./config-examples
    """
    from ....application.request import absolute
    from ...config.scaffold import write_examples

    written = write_examples(absolute(destination), force=force)
    if not invocation.quiet:
        nothing = "No files generated (all already exist). Use --force to overwrite."
        say(f"Generated {len(written)} example file(s):" if written else nothing)
        for path in written:
            say(f"  {path}")
