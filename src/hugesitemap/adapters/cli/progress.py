"""A progress bar for a run whose size is not known beforehand."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import contextmanager

from .terminal import printable


@contextmanager
def progress_bar(name: str, *, shown: bool) -> Generator[Callable[[int], None]]:
    """Yields a function that counts URLs. The bar is on stderr, and vanishes at the end."""
    if not shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("[{task.description}]", markup=False)
    columns = label, BarColumn(), TextColumn("{task.completed:,.0f} URLs"), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(printable(name), total=None)
        yield lambda count: progress.advance(task, count)
