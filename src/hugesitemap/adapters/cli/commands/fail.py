import click
from rich_click import RichCommand


@click.command(cls=RichCommand)
def command() -> None:
    """Fail on purpose, to test what watches your cron job.

    Example: hugesitemap --traceback fail
    """
    raise RuntimeError("I should fail")
