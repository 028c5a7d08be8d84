"""Running many tasks on the workers without holding many results."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from .ports import Workers

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


class TaskWindow:
    """One more task is under way than there are workers. Results are handed on in the order of the tasks."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._running: deque[tuple[Future[Any], Callable[[Any], object]]] = deque()

    def run(self, function: Callable[..., T], *arguments: object, urls: int, then: Callable[[T], object]) -> None:
        self._running.append((self._workers.submit(function, *arguments, urls=urls), then))
        while self._running and (len(self._running) > self._workers.jobs or self._running[0][0].done()):
            self.finish_one()

    def finish_one(self) -> bool:
        """False if none was under way."""
        if not self._running:
            return False
        future, then = self._running.popleft()
        then(future.result())
        return True

    def finish(self) -> None:
        while self.finish_one():
            pass


def results_in_order(
    workers: Workers, function: Callable[..., T], tasks: Iterable[tuple[tuple[object, ...], int]]
) -> Iterator[T]:
    """Each task is its arguments and its size in URLs."""
    window, ready = TaskWindow(workers), deque[T]()
    for arguments, urls in tasks:
        window.run(function, *arguments, urls=urls, then=ready.append)
        while ready:
            yield ready.popleft()
    while window.finish_one():
        yield ready.popleft()
