"""Running many tasks on the workers without holding many results."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from .ports import Workers

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


def results_in_order(
    workers: Workers, function: Callable[..., T], tasks: Iterable[tuple[tuple[object, ...], int]]
) -> Iterator[T]:
    """Each task is its arguments and its size in URLs. One more is under way than there are workers."""
    running: deque[Future[T]] = deque()
    for arguments, urls in tasks:
        running.append(workers.submit(function, *arguments, urls=urls))
        while running and (len(running) > workers.jobs or running[0].done()):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
