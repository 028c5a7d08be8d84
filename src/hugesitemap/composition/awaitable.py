"""`generate_sitemap` for a coroutine: the run takes a thread, and async sources are read on the caller's loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ..adapters.workers.waiting import result_of
from ..domain.errors import SitemapError
from . import as_request, generate_sitemap

if TYPE_CHECKING:
    from ..adapters.config.models import SiteConfig
    from ..application.request import GenerateRequest
    from ..application.result import GenerateResult

_ROWS_AT_ONCE = 1_000


async def generate_sitemap_async(site: SiteConfig | GenerateRequest) -> GenerateResult:
    """Cancelling waits for the run to let go of its lock. Unless it was already committing, nothing is published."""
    request = as_request(site)
    bridge = _Bridge(asyncio.get_running_loop())
    sources = [
        bridge.rows(cast("AsyncIterable[object]", each)) if _is_only_async(each) else each for each in request.sources
    ]
    run = asyncio.ensure_future(
        asyncio.to_thread(generate_sitemap, replace(request, sources=sources), watch=bridge.stop_if_cancelled)
    )
    try:
        return await asyncio.shield(run)
    except asyncio.CancelledError:
        bridge.cancel()
        with suppress(SitemapError):
            await run
        raise


def _is_only_async(source: object) -> bool:
    return isinstance(source, AsyncIterable) and not isinstance(source, Iterable)


class _Bridge:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._cancelled = threading.Event()
        self._task: asyncio.Task[object] | None = None

    def rows(self, source: AsyncIterable[object]) -> Iterator[object]:
        iterator = aiter(source)
        while True:
            rows = result_of(asyncio.run_coroutine_threadsafe(self._some(iterator), self._loop))
            self.stop_if_cancelled()
            yield from rows
            if len(rows) < _ROWS_AT_ONCE:
                return

    def cancel(self) -> None:
        self._cancelled.set()
        if self._task:
            self._task.cancel()

    def stop_if_cancelled(self, _batch: object = None) -> None:
        if self._cancelled.is_set():
            raise SitemapError("the run was cancelled, so the published sitemap was left as it is.")

    async def _some(self, iterator: AsyncIterator[object]) -> list[object]:
        rows: list[object] = []
        self._task = asyncio.current_task()
        try:
            while len(rows) < _ROWS_AT_ONCE and not self._cancelled.is_set():
                rows.append(await anext(iterator))
        except StopAsyncIteration:
            pass
        except asyncio.CancelledError:
            self._cancelled.set()
        return rows
