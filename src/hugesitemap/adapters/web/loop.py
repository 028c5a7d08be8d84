"""An event loop in a thread of its own.

So the caller may be any thread, even one that runs a loop, and a signal never lands in the middle of the work.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from ..workers.waiting import result_of, wait_for

T = TypeVar("T")


class LoopThread:
    """A context manager. At its end, work that is still under way is cancelled and may clean up."""

    def __init__(self) -> None:
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._closing = asyncio.Event()

        async def serve() -> None:
            started.set_result(asyncio.get_running_loop())
            await self._closing.wait()

        self._thread = threading.Thread(target=lambda: asyncio.run(serve()), name="web", daemon=True)
        self._thread.start()
        self._loop = result_of(started)

    def __enter__(self) -> LoopThread:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def run(self, work: Coroutine[Any, Any, T], stop: Callable[[], object] | None = None) -> T:
        """When a signal interrupts the caller, the work is cancelled or, given `stop`, asked to end and awaited."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            wait_for(future)
        except BaseException:
            if stop:
                stop()
                wait_for(future)
            future.cancel()
            raise
        return future.result()
