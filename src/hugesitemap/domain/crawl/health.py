"""Telling a site that is sick from one that has changed."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from .records import FILES, FORWARDING, Entry, Settled, Visit

NOT_FOUND_VIEW = "it shows the view for pages that do not exist"
GONE = ("it answers 404", "it answers 410", NOT_FOUND_VIEW)
CHALLENGED = "it answers 202"
"""As some firewalls do while they test for a browser."""
_NO_PAGE = (*FORWARDING, *FILES)
"""A gateway may give its error as JSON or plain text, with status 200."""

# How much doubt an answer casts on the site.
_PUBLISHED_PAGE_DIFFERS = 15
_REFUSED = 5
_COMMONPLACE = 1
_DOUBT_AT_THE_END = 15
_FIRST_DOUBT_ON_THE_WAY = 50
_MOST_DOUBT_ON_THE_WAY = 800
_REMEMBERED_SUSPECTS = 32


class Symptom(NamedTuple):
    """What many published pages now have in common."""

    pages: int
    example: str
    problem: str
    target: str
    """Where they redirect. With no problem and no target, they show one content."""

    def __str__(self) -> str:
        return self.problem or (f"it redirects to {self.target}" if self.target else "it shows what the others show")


class Doubt:
    """Adds up odd answers, and says when to ask again for a page that was well."""

    def __init__(self) -> None:
        self._doubt = 0
        self._limit = _FIRST_DOUBT_ON_THE_WAY
        self._last_sign = ""
        self._suspects: deque[str] = deque(maxlen=2 * _REMEMBERED_SUSPECTS)

    @property
    def is_due(self) -> bool:
        return self._doubt >= self._limit

    @property
    def is_due_at_the_end(self) -> bool:
        return self._doubt >= _DOUBT_AT_THE_END

    def weigh(self, visit: Visit, published: Entry | None) -> bool:
        """Whether the answer was odd."""
        record, is_forwarded = visit.record, visit.outcome in FORWARDING
        sign = visit.target.partition("?")[0] if is_forwarded else record.digest if record else ""
        is_repeat, self._last_sign = bool(sign) and sign == self._last_sign, sign
        if visit.unreachable:
            weight = self._limit
        elif published and (visit.problem or visit.outcome in _NO_PAGE or published.differs_from(sign)):
            weight = _PUBLISHED_PAGE_DIFFERS
        elif visit.problem:
            weight = _COMMONPLACE if visit.problem in GONE else _REFUSED
        elif is_repeat and not published:
            weight = _REFUSED if is_forwarded else _COMMONPLACE
        else:
            return False
        self._doubt += weight
        if record and record.page and not visit.problem:
            self._suspects += (record.digest, record.page.title)
        return True

    def clear(self) -> None:
        """A site on which much has changed is asked less and less often."""
        self._doubt = 0
        self._limit = min(2 * self._limit, _MOST_DOUBT_ON_THE_WAY)

    def relapse(self, before: Settled, now: Visit) -> str:
        """How a page that was well earlier in this crawl shows that the site is not, or ""."""
        if now.problem or now.outcome in _NO_PAGE:
            return now.problem or now.detail
        page = now.record and now.record.page
        # A maintenance page that gives each request a number keeps at least its title.
        signs = ((page.digest, before.digest), (page.title, before.title)) if page else ()
        is_alike = any(sign != earlier and sign in self._suspects for sign, earlier in signs)
        return "it shows the same page as other URLs do" if is_alike else ""
