"""Telling where a site makes up pages without end.

Verdicts go by the way that led to a page, not by counters, so a resumed crawl stops at the same places.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..urls import folder_of, origin_of
from ..web.page import Page

_MOST_DEPTH = 10_000
_MOST_STALE_PAGES = 1_000
_MOST_STALE_DATED_PAGES = 40
_MOST_REPEATED_SEGMENTS = 2
_MOST_STACKED_PARAMETERS = 5
_REMEMBERED_PATTERNS = 16
"""More than the months of a year, after which a calendar's words recur."""

_NUMBERS_AND_QUERY = re.compile(r"-?\d+|\?.*")
_DATE = re.compile(
    r"(?<!\d)([12]\d{3})(?:[-/_.](?:0?[1-9]|1[0-2])|(?:0[1-9]|1[0-2])[0-3]\d)(?!\d)|[?&](?:y|yr|year)=(\d{4})(?!\d)"
)


class Trail(NamedTuple):
    """What the way to a URL was like."""

    redirects: int = 0
    staleness: int = 0
    """Rises with each page that differs from an earlier one only in its numbers, and falls with each other."""
    digest: str = ""
    """Of the page that links here."""
    patterns: str = ""
    """Of the last pages, newest first, with spaces between."""

    def redirected(self) -> Trail:
        return self._replace(redirects=self.redirects + 1)

    def through(self, page: Page, new_links: Iterable[str], this_year: int) -> Trail:
        recent = self.patterns.split()
        stale, step = page.pattern in recent, 1
        if dated := _DATE.search(page.url):
            stale = stale or not 1800 < int(dated[1] or dated[2]) <= this_year + 1
            step = _MOST_STALE_PAGES // _MOST_STALE_DATED_PAGES
        elif stale and _leads_elsewhere(page.url, new_links):
            stale = False
        patterns = list(dict.fromkeys([page.pattern, *recent]))[:_REMEMBERED_PATTERNS]
        return Trail(0, max(0, self.staleness + (step if stale else -step)), page.digest, " ".join(patterns))


def _leads_elsewhere(page_url: str, links: Iterable[str]) -> bool:
    """As a list of numbered items does, and an empty page of results does not."""
    site, shape = origin_of(page_url), _NUMBERS_AND_QUERY.sub("", page_url)
    return any(url.startswith(site) and _NUMBERS_AND_QUERY.sub("", url) != shape for url in links)


def endless_chain(trail: Trail, depth: int) -> str | None:
    """Why no link is followed from here, if so."""
    if trail.staleness > _MOST_STALE_PAGES:
        return "page after page differs only in its numbers or dates"
    return f"the pages are over {_MOST_DEPTH:,} links from the start" if depth > _MOST_DEPTH else None


def mirrors_its_referrer(page: Page, referrer: str, trail: Trail) -> bool:
    """The same content one folder down, where the relative link that led here leads on."""
    if page.digest != trail.digest or not page.url.startswith(above := folder_of(referrer)):
        return False
    step = page.url[len(above) :]
    return "/" in step.partition("?")[0] and folder_of(page.url) + step in page.links


def endless_link(url: str, page_url: str, *, mirror: bool) -> str | None:
    """Why one link of a page is not followed, if so."""
    address, _, query = url.partition("?")
    page_address, _, page_query = page_url.partition("?")
    if address == page_address:
        stacked = query.count("&") >= _MOST_STACKED_PARAMETERS and query.count("&") > page_query.count("&")
        return "each link adds one more parameter" if stacked and page_query else None
    if mirror and url.startswith(folder_of(page_url)):
        return "every path gives the same page"
    if address.count("/") > page_address.count("/") and url.startswith(folder_of(page_url)):
        segments = address.split("/")[3:]
        # Numbers recur by chance, as in /2011/11/11/, so they count half.
        repeats = sum((segments.count(each) - 1) / (2 if each.isdigit() else 1) for each in set(segments))
        if repeats > _MOST_REPEATED_SEGMENTS:
            return "the path keeps repeating itself"
    return None
