import click
from rich_click import RichCommand

from ...about import NAME


@click.command(cls=RichCommand)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and site names.

    Example: eval "$(hugesitemap completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(ctx.find_root().command, {}, NAME, f"_{NAME.upper()}_COMPLETE", f"{shell}_source")
