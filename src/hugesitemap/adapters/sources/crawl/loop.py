"""Running a crawl on an event loop in a thread of its own.

So the caller may be any thread, or a coroutine, and a signal never lands in the middle of an update of the frontier.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack

from ....application.crawl.ports import Client, Monitor, Readers
from ....application.crawl.run import Crawl
from ....domain.crawl.settings import CrawlSettings
from ...web.client import HttpClient
from ...web.identity import USER_AGENT
from ...workers.waiting import wait_for
from .readers import WebReaders


def run_crawl(
    settings: CrawlSettings, monitor: Monitor, make: Callable[[Mapping[str, Client], Readers], Crawl]
) -> None:
    ended: Future[None] = Future()

    def work() -> None:
        try:
            ended.set_result(asyncio.run(_with_clients(settings, make)))
        except BaseException as error:
            ended.set_exception(error)

    thread = threading.Thread(target=work, name="crawl", daemon=True)
    try:
        thread.start()
        wait_for(ended)
    except BaseException:
        monitor.stopping = True
        if thread.is_alive():
            wait_for(ended)
        raise
    ended.result()


async def _with_clients(settings: CrawlSettings, make: Callable[[Mapping[str, Client], Readers], Crawl]) -> None:
    user_agent = settings.user_agent or USER_AGENT
    proxies: dict[str, str | None] = {"the direct connection": None} if settings.direct else {}
    for number, proxy in enumerate(settings.proxies, 1):
        proxies[f"proxy {number} ({proxy.partition('://')[2].rpartition('@')[2]})"] = proxy
    async with AsyncExitStack() as cleanup:
        clients: dict[str, Client] = {}
        for name, proxy in proxies.items():
            clients[name] = client = HttpClient(timeout=settings.timeout, user_agent=user_agent, proxy=proxy)
            cleanup.push_async_callback(client.close)
        await make(clients, WebReaders(user_agent, settings.include_images)).run()
