import click
from rich_click import RichCommand


@click.command(cls=RichCommand)
@click.option("--theme", default="classic", help="The colours: classic (default), dark, neon or pastel.")
def command(theme: str) -> None:
    """Print a sample log line of each level.

    Example: hugesitemap logdemo --theme dark
    """
    from lib_log_rich import ConsoleTheme, logdemo

    themes = {each.value: each for each in ConsoleTheme}
    if theme.lower() not in themes:
        raise click.BadParameter(f"give one of {', '.join(themes)}.", param_hint="--theme")
    logdemo(theme=themes[theme.lower()])
    click.echo(f"Log demo completed (theme: {theme.lower()}).")
