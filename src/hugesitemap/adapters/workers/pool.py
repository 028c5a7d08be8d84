"""Where tasks run: inline for small sites, in processes for large ones, or on a Dask cluster."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

from ...domain.errors import ConfigurationError, SitemapError
from ...domain.settings import MAX_SILENCE
from .watchdog import Watchdog

T = TypeVar("T")

_MOST_DEFAULT_JOBS = 4
_INLINE_URLS = 40_000
"""About as much work as starting the processes."""


def default_jobs() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min(_MOST_DEFAULT_JOBS, len(affinity(0)) if affinity else os.cpu_count() or 1)


class WorkerPool:
    def __init__(self, jobs: int, cleanup: ExitStack, max_silence: float) -> None:
        self.jobs = jobs
        self._cleanup = cleanup
        self._max_silence = max_silence
        self._elsewhere: tuple[Executor, Watchdog] | None = None
        self._urls = 0

    def use(self, executor: Executor, who: str) -> None:
        self._elsewhere = executor, self._cleanup.enter_context(closing(Watchdog(self._max_silence, who)))

    def submit(self, function: Callable[..., T], *arguments: object, urls: int) -> Future[T]:
        self._urls += urls
        if self._elsewhere is None and self.jobs > 1 and self._urls > _INLINE_URLS:
            self._start_processes()
        if self._elsewhere is not None:
            executor, watchdog = self._elsewhere
            return watchdog.watched(executor.submit(function, *arguments))
        done: Future[T] = Future()
        done.set_result(function(*arguments))
        return done

    def _start_processes(self) -> None:
        from .process_pool import interpreter

        if python := interpreter():
            self.use(self._cleanup.enter_context(_processes(self.jobs, python)), "the worker processes")
        else:
            self.jobs = 1


@contextmanager
def open_workers(
    jobs: int | None = None, scheduler: str | None = None, max_silence: float = MAX_SILENCE
) -> Generator[WorkerPool]:
    with ExitStack() as cleanup:
        pool = WorkerPool(jobs or default_jobs(), cleanup, max_silence)
        if scheduler:
            executor, threads = cleanup.enter_context(_dask_cluster(scheduler))
            pool.jobs = jobs or threads
            pool.use(executor, f"the workers of the Dask cluster at {scheduler}")
        yield pool


@contextmanager
def _processes(jobs: int, python: str) -> Generator[Executor]:
    from .process_pool import ProcessPool

    with ProcessPool(jobs, python) as executor:
        try:
            yield executor
        except BrokenExecutor as error:
            raise SitemapError(f"{error}. If it ran out of memory, try fewer --jobs.") from error


@contextmanager
def _dask_cluster(address: str) -> Generator[tuple[Executor, int]]:
    try:
        import distributed
    except ImportError:
        raise ConfigurationError(
            "scheduler needs the 'dask' extra. Install the package 'distributed' beside this one."
        ) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SitemapError(f"cannot reach the Dask scheduler at {address}. Start it, or unset scheduler.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=30)
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (dask.KilledWorker, dask.TimeoutError) as error:
            raise SitemapError(f"the Dask cluster at {address} has no working workers: {error}") from error
