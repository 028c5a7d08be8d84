"""Giving a crawl its frontier, its clients and an event loop."""

from __future__ import annotations

import sqlite3
from collections.abc import Generator, Iterable
from contextlib import AsyncExitStack, contextmanager
from datetime import tzinfo

from ....application.crawl.ports import Client, Frontier
from ....application.crawl.run import Crawl
from ....application.crawl.session import Session
from ....application.ports import Workers
from ....domain.crawl.content import Dating
from ....domain.errors import SourceError
from ....domain.sitemap.batch import Batch
from ....domain.tally import Tally
from ...state.database import SqliteState
from ...state.frontier import SqliteFrontier
from ...web.client import HttpClient
from ...web.identity import USER_AGENT
from ...web.loop import LoopThread
from ...workers.pool import open_workers
from .readers import WebReaders
from .side_files import SideFiles


@contextmanager
def crawled(
    session: Session,
    state: SqliteState,
    tally: Tally,
    now: int,
    zone: tzinfo,
    side_files: SideFiles,
    published: Iterable[Batch] = (),
) -> Generator[Frontier]:
    """Lends the filled frontier."""
    try:
        frontier = SqliteFrontier(state.connection, session.settings.url)
        continues = session.continues(frontier, now)
        with side_files.kept(session, frontier, state, continues):
            with frontier.cheap_commits():
                session.open(frontier, published, tally, continues)
                fetch_queued(session, frontier, Dating(now, zone))
                session.conclude(frontier, tally)
            if side_files.keeps_progress and tally.skipped:
                tally.notes.append(f"Every URL and what became of it: {side_files.log}")
            yield frontier
            session.close(frontier)
    except sqlite3.Error as error:
        raise SourceError(
            f"cannot keep the crawl's progress in {state.path}: {error}. Free some space there, or set state_dir."
        ) from error


def fetch_queued(session: Session, frontier: Frontier, dating: Dating) -> None:
    # Never the run's own workers: those may be a cluster, and are too far away for single pages.
    with open_workers(session.jobs, max_silence=session.max_silence) as workers, LoopThread() as loop:
        loop.run(_with_clients(session, frontier, dating, workers), stop=session.monitor.stop)


async def _with_clients(session: Session, frontier: Frontier, dating: Dating, workers: Workers) -> None:
    settings = session.settings
    user_agent = settings.user_agent or USER_AGENT
    proxies: dict[str, str | None] = {"the direct connection": None} if settings.direct else {}
    for number, proxy in enumerate(settings.proxies, 1):
        proxies[f"proxy {number} ({proxy.partition('://')[2].rpartition('@')[2]})"] = proxy
    async with AsyncExitStack() as cleanup:
        clients: dict[str, Client] = {}
        for name, proxy in proxies.items():
            clients[name] = client = HttpClient(timeout=settings.timeout, user_agent=user_agent, proxy=proxy)
            cleanup.push_async_callback(client.close)
        renderer = None
        if settings.render != "never":
            from ...web.rendering import BrowserRenderer

            renderer = await cleanup.enter_async_context(BrowserRenderer(settings))
        await Crawl(
            session, frontier, clients, WebReaders(user_agent, settings.include_images, workers), dating, renderer
        ).run()
