"""The parsers that a crawl uses, and the processes that take them over when a site is faster than we are."""

from __future__ import annotations

import asyncio
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import IO

from ....application.crawl.ports import FoundSitemap
from ....application.ports import Workers
from ....domain.web.page import Page
from ....domain.web.response import Response
from ...web.html_page import parse_html, read_page
from ...web.main_content import format_1_digest

_SECONDS_BEFORE_HELP = 0.05
"""Of parsing: a small site is done before a process could start."""
_SHARE_BEFORE_HELP = 0.15
"""Of the crawl's time. Below it the site is the limit, and processes would only cost memory."""
_MOST_BYTES_HANDED_OVER = 500_000
_MOST_BACKLOG, _MOST_BACKLOG_BYTES = 256, 8 << 20
_ENOUGH_FOR_PROCESSES = 10**9


class WebReaders:
    def __init__(self, user_agent: str, images: bool, workers: Workers) -> None:
        self.user_agent = user_agent
        self.backlog = self._backlog_bytes = 0
        self.on_backlog: Callable[[], object] = lambda: None
        self._read = partial(read_page, images=images)
        self._workers = workers
        self._began, self._seconds_parsing = time.monotonic(), 0.0
        self._has_asked_for_help = False
        self._idle_workers = 0
        self._has_help = False
        self._waiting: list[tuple[Response, str, asyncio.Future[Page]]] = []

    async def page(self, response: Response, url: str) -> Page:
        size = len(response.body)
        has_room = self.backlog < _MOST_BACKLOG and self._backlog_bytes < _MOST_BACKLOG_BYTES
        if not (self._has_help and has_room) or size > _MOST_BYTES_HANDED_OVER:
            return self._read_here(response, url)
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._hand_over)  # With all the others that have come by then.
        self._waiting.append((response, url, page := loop.create_future()))
        self.backlog, self._backlog_bytes = self.backlog + 1, self._backlog_bytes + size
        self.on_backlog()
        try:
            return await page
        finally:
            self.backlog, self._backlog_bytes = self.backlog - 1, self._backlog_bytes - size

    def format_1_digest(self, response: Response, title: str) -> str:
        return format_1_digest(parse_html(response.body, response.charset), title)

    def scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def sitemap(self, file: IO[bytes], url: str) -> FoundSitemap:
        from ...sitemap_lxml.reader.any_format import open_sitemap

        return open_sitemap(file, url)

    def _read_here(self, response: Response, url: str) -> Page:
        started = time.monotonic()
        page = self._read(response, url)
        self._seconds_parsing += time.monotonic() - started
        is_worth_it = self._seconds_parsing > max(_SECONDS_BEFORE_HELP, _SHARE_BEFORE_HELP * (started - self._began))
        if is_worth_it and self._workers.jobs > 1 and not self._has_asked_for_help:
            self._has_asked_for_help = True
            for _ in range(self._workers.jobs):  # We go on parsing here until one has started and answered.
                self._submit([Response(url, 200, {})], [url], [])
        return page

    def _hand_over(self) -> None:
        if self._waiting and self._idle_workers:
            waiting, self._waiting = self._waiting, []
            self._idle_workers -= 1
            self._submit(*map(list, zip(*waiting, strict=True)))

    def _submit(self, responses: list[Response], urls: list[str], pages: list[asyncio.Future[Page]]) -> None:
        def deliver(task: asyncio.Future[list[Page]]) -> None:
            self._has_help = True
            self._idle_workers += 1
            self._hand_over()
            error = task.exception()
            for number, page in enumerate(pages):
                if not page.cancelled():
                    page.set_exception(error) if error else page.set_result(task.result()[number])

        # Sent as a `map`, the task makes a worker import nothing but the parser.
        task = self._workers.submit(list[Page], map(self._read, responses, urls), urls=_ENOUGH_FOR_PROCESSES)
        asyncio.wrap_future(task).add_done_callback(deliver)
