"""Making sure that what a crawl saw was the site, and not a firewall, an outage or a maintenance page."""

from __future__ import annotations

from typing import NoReturn

from ...domain.crawl.health import Doubt
from ...domain.crawl.records import Earlier, Entry, Link, Visit
from ...domain.errors import TryAgainError
from ...domain.publishing.guard import Loss
from .ports import Frontier
from .visiting import Visitor

_WELL = ("listed", "unchanged")


class SickSiteError(TryAgainError):
    """The odd answers so far say nothing about their pages."""

    def __init__(self, message: str, digest: str = "", target: str = "") -> None:
        """`digest` and `target` are of the page that it shows, or redirects to, in place of the real ones."""
        super().__init__(message)
        self.digest, self.target = digest, target


class Checkup:
    def __init__(self, frontier: Frontier, visitor: Visitor, max_shrink: float | None) -> None:
        """With no `max_shrink`, any number of pages may fare alike."""
        self._frontier = frontier
        self._visitor = visitor
        self._max_shrink = max_shrink
        self._doubt = Doubt()
        self._last_well: Link | None = None

    async def watch(self, link: Link, visit: Visit, published: Entry | None) -> None:
        """Call once the visit is settled."""
        if not self._doubt.weigh(visit, published):
            self._last_well = link if visit.outcome in _WELL else self._last_well
        elif self._doubt.is_due:
            await self._ask_again()

    async def at_the_end(self) -> None:
        if self._doubt.is_due_at_the_end:
            await self._ask_again()
        symptom, published = self._frontier.commonest_symptom(), self._frontier.count_published()
        if symptom is None or self._max_shrink is None:
            return
        if Loss(published, published - symptom.pages, symptom.pages).is_accident(self._max_shrink):
            raise SickSiteError(
                f"{symptom.pages:,} of the {published:,} published pages now fare like {symptom.example}: {symptom}. "
                "That looks like a firewall or maintenance, so nothing was published. Run again when the site is "
                "well or, if it has really changed so, once with --allow-shrink.",
                target=symptom.target,
            )

    async def _ask_again(self) -> None:
        """For the first good page and the latest: a cache may hold the one when all else is down."""
        self._doubt.clear()
        first = min(
            (link for outcome in _WELL for link in self._frontier.examples(outcome, 1)),
            key=lambda link: link.depth,
            default=None,
        )
        for key, link in {link.key: link for link in (first, self._last_well) if link}.items():
            before, now = self._frontier.find(key), await self._visitor.visit(link, Earlier())
            if before and (symptom := self._doubt.relapse(before, now)):
                self._fail(link, symptom, now)

    def _fail(self, link: Link, symptom: str, now: Visit) -> NoReturn:
        raise SickSiteError(
            f"the site went down during the crawl, or began to turn us away: {link.url} was well, and now {symptom}. "
            "Nothing was published. Run again when it is up; if a firewall stopped us, let us in or set a delay.",
            now.record.digest if now.record else "",
            now.target,
        )
