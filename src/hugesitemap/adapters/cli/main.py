"""The entry point: global options, the table of commands, and what becomes of an error."""

from __future__ import annotations

import io
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click
from rich_click import RichGroup

from ...domain.secrets import mask
from ..about import NAME
from .exits import Signalled, signals_raised, status_of
from .options import CONFIG_HELP, QUIET_HELP, TRAILING_OPTIONS, parse_overrides, profile_option
from .terminal import say

_GROUPS = {
    "Make a sitemap": ("generate", "update", "crawl"),
    "Check a sitemap": ("validate", "audit", "diff", "urls", "explain"),
    "Look after it": ("status", "notify"),
    "Set up": ("config", "config-deploy", "config-generate-examples", "completion", "info", "logdemo", "fail"),
}
COMMANDS = tuple(name for names in _GROUPS.values() for name in names)
_OTHER_SPELLINGS = {"deploy-config": "config-deploy"}
_INTERRUPTED = 130
_CLOSED_PIPE = 141


class _Commands(RichGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> click.Command | None:
        name = _OTHER_SPELLINGS.get(cmd_name, cmd_name)
        if name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            from ...domain.settings import nearest_hint

            ctx.fail(f"No such command {name!r}.{nearest_hint(name, COMMANDS)}")
        command = import_module(f"{__package__}.commands.{name.replace('-', '_')}").command
        command.name = name
        command.panel = next(title for title, names in _GROUPS.items() if name in names)
        command.params += [option for option in TRAILING_OPTIONS if option not in command.params]
        return command

    def invoke(self, ctx: Any) -> int:
        """Run a command with signal handlers and logging in place. `--help` and `--version` end before this."""
        from .invocation import Invocation

        if threading.current_thread() is threading.main_thread():
            ctx.with_resource(signals_raised())
        invocation = ctx.obj = Invocation(**ctx.params)
        ctx.call_on_close(invocation.logs.close)
        try:
            status = super().invoke(ctx)
        except Signalled as signal:
            return signal.report()
        except click.NoSuchOption as error:
            if any(error.option_name in option.opts for option in self.params):
                remedy = f"Put it before the command: {NAME} {error.option_name} ... {ctx.invoked_subcommand}"
                raise click.UsageError(f"{error.option_name} is a global option. {remedy}", error.ctx) from None
            raise
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            invocation.report_error(error)
            return status_of(error)
        return status or 0


@click.group(
    NAME,
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "rich_help_config": {"commands_before_options": True}},
)
@click.option("--config", "config_file", metavar="FILE", type=click.Path(), help=CONFIG_HELP)
@click.option(
    "--env-file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Read this .env file, and seek no other.",
)
@profile_option
@click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parse_overrides,
    help="Override a setting, as in sitemap.gzip=true. Repeatable.",
)
@click.option("--traceback/--no-traceback", help="Show where an error arose.")
@click.option("-q", "--quiet", is_flag=True, help=QUIET_HELP)
@click.version_option(package_name=NAME, message="%(prog)s version %(version)s")
@click.pass_context
def cli(ctx: click.Context, **_: object) -> None:
    """Sitemaps for very large sites, from directories, databases, lists and crawls.

    Example: hugesitemap generate /srv/www --base-url https://example.com/
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    try:
        # On Windows, click would expand a pattern such as --ignore "*.txt" into file names.
        status = cli.main(arguments, NAME, standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        click.echo(mask(usage.getvalue()), err=True, nl=False)
        return error.exit_code
    except click.Abort:
        say("Aborted.", err=True)
        return _INTERRUPTED
    except (SystemExit, BrokenPipeError) as end:
        # Both click and rich answer a closed pipe with exit status 1.
        if isinstance(end, SystemExit) and not isinstance(end.__context__, BrokenPipeError):
            raise
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _CLOSED_PIPE
    return status
