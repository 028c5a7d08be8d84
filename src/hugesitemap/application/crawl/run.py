"""One sitting of a crawl: from the start page, or from where the frontier was saved, until it ends or is stopped."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Coroutine, Iterable, Mapping
from typing import Any, NoReturn

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.content import Dating
from ...domain.crawl.records import PAGES, Link, Visit
from ...domain.crawl.traps import Trail
from ...domain.errors import SourceError, TryAgainError
from ...domain.urls import origin_of
from ...domain.web.response import FetchError
from .discovery import Discovery
from .fetching import PoliteClient
from .lockstep import Lockstep
from .permission import Permission
from .ports import Client, Frontier, Readers
from .seeding import SitemapSeeding
from .session import Session
from .visiting import Visitor

_TAKEN_AT_ONCE = 256
_TICK_SECONDS = 0.1
_FAILURES_BEFORE_A_PROBE = 10
_EXCLUDED = "is too long or matches `exclude`. Start elsewhere, or change that rule"


class _OutageError(TryAgainError):
    """The whole site is down, so the failures so far say nothing about their pages."""


class Crawl:
    def __init__(
        self, session: Session, frontier: Frontier, clients: Mapping[str, Client], readers: Readers, dating: Dating
    ) -> None:
        self._settings = settings = session.settings
        self._monitor = monitor = session.monitor
        self._frontier = frontier
        self._save_every = session.save_every
        self._page_limit = session.page_limit(frontier)
        self._addresses = addresses = Addresses(settings)
        self._client = client = PoliteClient(settings, addresses, clients, monitor, frontier.warn)
        self._permission = permission = Permission(settings, client, readers.user_agent)
        self._lockstep = Lockstep()
        self._visitor = Visitor(
            addresses, client, permission, readers, dating, self._lockstep, settings.include_documents
        )
        self._discovery = Discovery(addresses, frontier, settings.max_depth, time.gmtime(dating.now).tm_year)
        self._seeding = SitemapSeeding(addresses, client, permission, readers, frontier, self._discovery)
        monitor.counts = frontier.counts()
        self._pages = sum(monitor.counts.get(outcome, 0) for outcome in PAGES)
        self._ready: deque[Link] = deque()
        self._busy: set[str] = set()
        self._something_settled = asyncio.Event()
        self._unsaved = self._failures_in_a_row = 0

    async def run(self) -> None:
        """Returns when no link is left or `max_pages` is reached. However it ends, progress is saved."""
        try:
            await _until_one_ends([self._crawl(), self._watch_monitor()])
        except _OutageError:
            self._frontier.requeue_failures()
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
            self._lockstep.adjust()
        raise TryAgainError("The crawl was stopped before its end.")

    async def _crawl(self) -> None:
        if self._frontier.origin is None:
            await self._start()
        else:
            self._addresses.served_origin = self._frontier.origin
        while True:
            await _until_one_ends(self._work() for _ in range(self._settings.workers))
            if not self._frontier.wake_dormant() or self._is_full():
                return

    async def _start(self) -> None:
        link = self._addresses.link(self._settings.url, 0, "", Trail())
        way: list[tuple[Link, Visit]] = []
        while True:
            if link.outcome:
                rule = "is outside the crawl. Crawl that address" if link.outcome == "out_of_scope" else _EXCLUDED
                self._refuse(f"it redirects to {link.url}, which {rule}" if way else f"it {rule}")
            visit = await self._visitor.visit(link, self._frontier.record(link.key))
            way.append((link, visit))
            if visit.outcome != "redirect":
                break
            link = self._discovery.redirected(link, visit.target)
        await self._check_start(link, visit)
        self._addresses.served_origin = origin_of(visit.record.url if visit.record else link.url)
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
            self._refuse(f"{where}{visit.problem}. Check the address, and that the site is up")

    def _refuse(self, cause_and_remedy: str) -> NoReturn:
        raise SourceError(f"cannot crawl {self._settings.url}: {cause_and_remedy}.")

    async def _work(self) -> None:
        """Ends when all the workers are idle and nothing is left to take."""
        while (link := self._take()) or self._busy:
            if link is None:
                self._something_settled.clear()
                await self._something_settled.wait()
                continue
            self._busy.add(link.key)
            await self._lockstep.next_step()
            visit = await self._visitor.visit(link, self._frontier.record(link.key))
            await self._lockstep.next_step()
            await self._check_site_is_up(visit)
            self._settle(link, visit)
            self._busy.remove(link.key)
            self._something_settled.set()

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
        self._monitor.log(f"{visit.outcome} {link.url}{f' ({remark})' if remark else ''}")
        self._pages += visit.outcome in PAGES
        self._unsaved += 1
        if self._unsaved >= self._save_every:
            self._save()

    def _save(self) -> None:
        self._frontier.save()
        self._unsaved = 0

    async def _check_site_is_up(self, visit: Visit) -> None:
        """Going on through an outage would pass off a part of the site as the whole."""
        failed = visit.problem and visit.outcome != "broken"
        self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0
        if visit.unreachable or self._failures_in_a_row >= _FAILURES_BEFORE_A_PROBE:
            self._failures_in_a_row = 0
            url = self._addresses.to_fetch(self._settings.url)
            try:
                await self._client.fetch("GET", url, wanted=lambda _: False)
            except FetchError as error:
                raise _OutageError(f"{url} went down during the crawl: {error}. Run again when it is up.") from None


async def _until_one_ends(work: Iterable[Coroutine[Any, Any, object]]) -> None:
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
