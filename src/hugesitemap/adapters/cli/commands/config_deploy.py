from __future__ import annotations

from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ..options import profile_option
from ..terminal import say

if TYPE_CHECKING:
    from ..invocation import Invocation


def _mode(_context: object, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    from lib_layered_config import DeployMode, DeployModeError, ModeKind

    try:
        return DeployMode.from_text(text, ModeKind.DIRECTORY if option.name == "dir_mode" else ModeKind.FILE).value
    except DeployModeError as error:
        raise click.BadParameter(str(error)) from None


@click.command(cls=RichCommand)
@click.option(
    "--target",
    "targets",
    type=click.Choice(["app", "host", "user"], case_sensitive=False),
    multiple=True,
    required=True,
    help="The layer to write. Repeatable.",
)
@click.option("--force", is_flag=True, help="Replace files that differ, and keep each as .bak.")
@profile_option
@click.option("--permissions/--no-permissions", default=None, help="Set the modes (default), or leave them to umask.")
@click.option("--dir-mode", metavar="MODE", callback=_mode, help="Such as 750. Default: 755, for user 700.")
@click.option("--file-mode", metavar="MODE", callback=_mode, help="Such as 640. Default: 644, for user 600.")
@click.pass_obj
def command(
    invocation: Invocation,
    targets: tuple[str, ...],
    force: bool,
    profile: str | None,
    permissions: bool | None,
    dir_mode: int | None,
    file_mode: int | None,
) -> None:
    """Put commented configuration files where they are read.

    Also spelt deploy-config.

    Example: hugesitemap config-deploy --target user
    """
    from ...config.scaffold import deploy_templates

    if permissions is False and (dir_mode, file_mode) != (None, None):
        raise click.UsageError("--dir-mode and --file-mode set permissions, so they cannot go with --no-permissions.")
    written = deploy_templates(
        targets,
        invocation.overrides,
        profile=profile or invocation.profile,
        force=force,
        set_permissions=permissions,
        dir_mode=dir_mode,
        file_mode=file_mode,
    )
    if invocation.quiet:
        return
    if not written:
        say("No files were created: all exist already." + ("" if force else " Use --force to overwrite them."))
        return
    say("Configuration deployed successfully:")
    for path, backup in written:
        say(f"  + {path}" + (f" (the old one is now {backup.name})" if backup else ""))
