import click
from rich_click import RichCommand

from ...about import print_info


@click.command(cls=RichCommand)
def command() -> None:
    """Print the name and version of what is installed.

    Example: hugesitemap info
    """
    print_info()
