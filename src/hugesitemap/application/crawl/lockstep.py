"""Making the workers take each step together while the processor is what limits the crawl.

Sixteen parses in a row, then sixteen stores, then sixteen requests keep its caches warm. While the site is the limit,
that would only make each worker wait for the others.
"""

from __future__ import annotations

import asyncio
import time

_BUSY_SHARE = 0.85


class Lockstep:
    def __init__(self) -> None:
        self._engaged = False
        self._wall, self._processor = time.monotonic(), time.thread_time()

    def adjust(self) -> None:
        wall, processor = time.monotonic(), time.thread_time()
        self._engaged = processor - self._processor > _BUSY_SHARE * (wall - self._wall)
        self._wall, self._processor = wall, processor

    async def next_step(self) -> None:
        if self._engaged:
            await asyncio.sleep(0)
