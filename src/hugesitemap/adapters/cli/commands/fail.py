import rich_click as click


@click.command()
def command() -> None:
    """Fail on purpose, to test what watches your cron job.

    Example: hugesitemap --traceback fail
    """
    raise RuntimeError("I should fail")
