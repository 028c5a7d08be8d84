"""One sitting of a crawl: from the start page, or from where the frontier was saved, until it ends or is stopped."""

from __future__ import annotations

import asyncio
import math
import time
from collections import deque
from collections.abc import Collection, Coroutine, Iterable, Mapping
from typing import Any, NoReturn

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.content import Dating
from ...domain.crawl.records import PAGES, SHELL, Earlier, Link, Visit
from ...domain.crawl.traps import Trail
from ...domain.errors import SourceError, TryAgainError
from ...domain.urls import origin_of
from ..web import Renderer
from .checkup import Checkup, SickSiteError
from .discovery import Discovery
from .fetching import PoliteClient
from .findings import NEEDS_A_BROWSER
from .permission import Permission
from .ports import Client, Frontier, Readers
from .seeding import SitemapSeeding
from .session import Session
from .visiting import Visitor

_TAKEN_AT_ONCE = 256
_TICK_SECONDS = 0.1
_START_REFUSALS = {
    "out_of_scope": "is outside the crawl. Crawl that address",
    "acting_link": "looks like a link that acts, such as logging out. Start elsewhere, or name it in --treat-as-page",
}
_EXCLUDED = "is too long or matches `exclude`. Start elsewhere, or change that rule"
_LOGIN = 'Give a login with --header (headers), as in --header "Authorization: Basic ..."'


class Crawl:
    def __init__(
        self,
        session: Session,
        frontier: Frontier,
        clients: Mapping[str, Client],
        readers: Readers,
        dating: Dating,
        renderer: Renderer | None,
    ) -> None:
        self._settings = settings = session.settings
        self._monitor = monitor = session.monitor
        self._frontier = frontier
        self._takes_shells = session.takes_shells
        self._save_every = session.save_every
        self._page_limit = session.page_limit(frontier)
        self._addresses = addresses = Addresses(settings)
        client = PoliteClient(settings, addresses, clients, monitor, frontier.warn)
        self._permission = permission = Permission(settings, client, readers.user_agent)
        self._visitor = Visitor(settings, addresses, client, permission, readers, dating, renderer)
        self._checkup = Checkup(frontier, self._visitor, session.max_shrink)
        self._discovery = Discovery(addresses, frontier, settings.max_depth, time.gmtime(dating.now).tm_year)
        self._seeding = SitemapSeeding(addresses, client, permission, readers, frontier, self._discovery)
        self._count()
        self._ready: deque[Link] = deque()
        self._busy: dict[str, asyncio.Task[Visit]] = {}
        self._readers = readers
        self._is_resumed = frontier.origin is not None
        self._unsaved = 0

    async def run(self) -> None:
        """Returns when no link is left or `max_pages` is reached. However it ends, progress is saved."""
        try:
            await _until_one_ends([self._crawl(), self._watch_monitor()])
        except SickSiteError as sick:
            self._frontier.requeue_suspects(sick.digest, sick.target and self._addresses.key(sick.target))
            raise
        finally:
            self._frontier.save()

    async def _watch_monitor(self) -> NoReturn:
        next_count = 0.0
        while not self._monitor.stopping:
            if self._monitor.paused and self._unsaved:
                self._save()
            if self._monitor.queued is not None and (now := time.monotonic()) > next_count:
                self._monitor.queued = self._frontier.count_queued()
                next_count = now + 50 * (time.monotonic() - now)
            await asyncio.sleep(_TICK_SECONDS)
        raise TryAgainError("The crawl was stopped before its end.")

    async def _crawl(self) -> None:
        if self._frontier.origin is None:
            await self._start()
        else:
            self._addresses.served_origin = self._frontier.origin
        await self._empty_the_queue()
        if not self._frontier.has_met_a_page_as_published():
            # A maintenance page in place of the start page has no links, so the others must be asked.
            self._discovery.recall()
            await self._empty_the_queue()
        await self._checkup.at_the_end()
        # A firewall that turns away only some requests lets more through each time.
        before = math.inf
        while 0 < self._frontier.doubtful() < before and not self._is_full():
            before = self._frontier.doubtful(requeue=True)
            self._count()
            await self._empty_the_queue()

    async def _empty_the_queue(self) -> None:
        while True:
            await self._work()
            if not self._frontier.wake_dormant() or self._is_full():
                return

    def _count(self) -> None:
        self._monitor.counts = counts = self._frontier.counts()
        self._pages = sum(counts.get(outcome, 0) for outcome in PAGES)

    async def _start(self) -> None:
        link = self._addresses.link(self._settings.url, 0, "", Trail())
        way: list[tuple[Link, Visit]] = []
        while True:
            if link.outcome:
                rule = _START_REFUSALS.get(link.outcome, _EXCLUDED)
                self._refuse(f"it redirects to {link.url}, which {rule}" if way else f"it {rule}")
            visit = await self._visitor.visit(link, self._frontier.earlier(link.key))
            way.append((link, visit))
            if visit.outcome != "redirect":
                break
            link = self._discovery.redirected(link, visit.target)
        await self._check_start(link, visit)
        self._addresses.served_origin = origin_of(
            visit.record.page.url if visit.record and visit.record.page else link.url
        )
        self._frontier.add(link for link, _ in way)
        if self._settings.use_sitemaps:
            await self._seeding.seed()
        for link, visit in way:
            self._settle(link, visit)
        self._frontier.origin = self._addresses.served_origin
        self._save()

    async def _check_start(self, link: Link, visit: Visit) -> None:
        if visit.outcome == "robots_txt":
            rule = (await self._permission.rules(link.url)).rule_against(link.url)
            self._refuse(
                f"{origin_of(link.url)}robots.txt forbids {link.url} ({rule}). Allow hugesitemap there or, "
                "if the site is yours, set respect_robots = false (--ignore-robots)"
            )
        if visit.problem:
            where = f"it redirects to {link.url}, where " if link.referrer else ""
            remedy = _LOGIN if visit.problem == "it answers 401" else "Check the address, and that the site is up"
            self._refuse(f"{where}{visit.problem}. {remedy}")
        if visit.detail == SHELL and not self._takes_shells:
            self._refuse(f"the page comes {NEEDS_A_BROWSER}")

    def _refuse(self, cause_and_remedy: str) -> NoReturn:
        raise SourceError(f"cannot crawl {self._settings.url}: {cause_and_remedy}.")

    async def _work(self) -> None:
        """Ends when nothing is under way and nothing is left to take.

        Requests start here and are settled here, several in a row, which keeps the processor's caches warm.
        """
        stirred, ended = asyncio.Event(), deque[tuple[Link, Earlier]]()
        self._readers.on_backlog = stirred.set

        async def visit(link: Link, earlier: Earlier) -> Visit:
            try:
                # It may have been queued before there was a login, or by a version that knew no caution.
                refusal = self._is_resumed and self._addresses.why_not_fetched(link.url, is_start=link.depth == 0)
                return Visit(refusal) if refusal else await self._visitor.visit(link, earlier)
            finally:
                ended.append((link, earlier))
                stirred.set()

        try:
            while True:
                while len(self._busy) - self._readers.backlog < self._settings.workers and (link := self._take()):
                    self._busy[link.key] = asyncio.create_task(visit(link, self._frontier.earlier(link.key)))
                if not self._busy:
                    return
                await stirred.wait()
                stirred.clear()
                while ended:
                    link, earlier = ended.popleft()
                    self._settle(link, outcome := self._busy.pop(link.key).result())
                    if earlier.published and outcome.outcome == "robots_txt":
                        self._discovery.recall()  # The pages that it led to are not gone for being cut off.
                    await self._checkup.watch(link, outcome, earlier.published)
        finally:
            await _cancel(self._busy.values())

    def _is_full(self) -> bool:
        return self._page_limit is not None and self._pages + len(self._busy) >= self._page_limit

    def _take(self) -> Link | None:
        if self._is_full():
            return None
        if not self._ready:
            links = self._frontier.queued(_TAKEN_AT_ONCE + len(self._busy))
            if self._settings.max_depth is not None:
                # Level by level, or a page's depth would depend on which answer came first.
                links = [link for link in links if link.depth == links[0].depth]
            self._ready.extend(link for link in links if link.key not in self._busy)
        return self._ready.popleft() if self._ready else None

    def _settle(self, link: Link, visit: Visit) -> None:
        self._frontier.settle(link.key, visit, visit.target and self._addresses.key(visit.target))
        self._discovery.follow(link, visit)
        counts, remark = self._monitor.counts, visit.problem or visit.detail
        counts[visit.outcome] = counts.get(visit.outcome, 0) + 1
        remark += f", on {link.referrer}" if visit.problem and link.referrer else ""
        self._monitor.log(f"{visit.outcome} {link.url}{f' ({remark})' if remark else ''}")
        self._pages += visit.outcome in PAGES
        self._unsaved += 1
        if self._unsaved >= self._save_every:
            self._save()

    def _save(self) -> None:
        self._frontier.save()
        self._unsaved = 0


async def _until_one_ends(work: Iterable[Coroutine[Any, Any, object]]) -> None:
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await _cancel(tasks)
    for task in done:
        task.result()


async def _cancel(tasks: Collection[asyncio.Future[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
