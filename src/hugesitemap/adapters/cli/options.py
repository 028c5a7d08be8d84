"""The options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ...domain.errors import SitemapError
from ...domain.locations import is_local


class SideFile(click.Path):
    """A file that a command writes beside its work. `Path` would take `s3://b/c` for a folder named `s3:`."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, readable=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not is_local(value):
            self.fail("give a path on this machine, and upload the file afterwards.", param, ctx)
        return super().convert(value, param, ctx)


def _check_profile(_context: object, _option: object, name: str | None) -> str | None:
    if name is not None:
        from lib_layered_config import validate_profile_name

        try:
            validate_profile_name(name)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
    return name


profile_option = click.option(
    "--profile", metavar="NAME", callback=_check_profile, help="Use the configuration files of this profile."
)


def _as_if_global(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value and option.name:
        ctx.find_root().params[option.name] = value
        if ctx.obj is not None:  # There is none while the shell completes a word.
            setattr(ctx.obj, option.name, value)


CONFIG_HELP = "Read only this configuration file."
QUIET_HELP = "Print nothing on success, for cron."

_TRAILING: dict[str, Any] = {"expose_value": False, "is_eager": True, "callback": _as_if_global}
TRAILING_OPTIONS = (
    click.Option(["--config", "config_file"], metavar="FILE", type=click.Path(), help=CONFIG_HELP, **_TRAILING),
    click.Option(["-q", "--quiet"], is_flag=True, help=QUIET_HELP, **_TRAILING),
)
"""The global options that every command takes too."""


def parse_overrides(_context: object, _option: object, assignments: tuple[str, ...]) -> dict[str, Any]:
    values = dict(map(_assignment, assignments))
    tree: dict[str, Any] = {}
    for key, value in values.items():
        table = tree
        for depth, name in enumerate(key[:-1], 1):
            if key[:depth] in values:
                raise click.BadParameter(f"both {'.'.join(key[:depth])} and {'.'.join(key)} are set. Keep one.")
            table = table.setdefault(name, {})
        table[key[-1]] = value
    return tree


def _assignment(text: str) -> tuple[tuple[str, ...], object]:
    import json

    dotted, equals, value = text.partition("=")
    key = tuple(dotted.strip().split("."))
    if not equals or len(key) < 2 or not all(key):
        raise click.BadParameter(f"write SECTION.KEY=VALUE, such as sitemap.gzip=true, in place of {dotted!r}.")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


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
    type=SideFile(),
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
    type=SideFile(),
    help="Write the added, changed and removed URLs as JSON Lines.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Make every check, and publish nothing.")
allow_shrink_option = click.option("--allow-shrink", is_flag=True, help="Publish even if the site has lost many URLs.")
no_notify_option = click.option("--no-notify", is_flag=True, help="Leave notifications queued for the notify command.")
previous_option = click.option(
    "--previous", metavar="URL|PATH", help="The live sitemap, for when the output folder starts empty."
)
