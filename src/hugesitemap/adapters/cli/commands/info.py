import rich_click as click

from ...about import print_info


@click.command()
def command() -> None:
    """Print the name and version of what is installed.

    Example: hugesitemap info
    """
    print_info()
