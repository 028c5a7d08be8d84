"""What a crawl keeps: the URLs of this run, and what earlier runs learnt of each page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..web.page import Page
from .traps import Trail

LISTED = ("listed", "unchanged", "kept")
"""Fetched and good; answered 304; fails for now, and keeps the entry it had."""
PAGES = (*LISTED, "noindex", "meta_refresh", "other_canonical", "broken", "failed")
"""The outcomes that count toward `max_pages`."""
FETCHED = (*PAGES, "redirect", "document", "not_a_page")
DORMANT = "dormant"
"""Fetched only once no link is left to follow."""
PROVISIONAL = (DORMANT, "too_deep", "nofollow_link", "trap")
"""A better link to the same URL puts it in the queue after all."""


class Link(NamedTuple):
    key: str
    url: str
    depth: int
    referrer: str
    trail: Trail
    outcome: str | None = None
    """None puts it in the queue."""
    detail: str = ""


@dataclass(slots=True)
class Record:
    """A URL's last good answer."""

    url: str
    kind: str = ""
    """Page or Document; empty for a redirect."""
    lastmod: str = ""
    extensions: str = ""
    page: Page | None = None
    """None for a redirect, and for an entry recovered from the published sitemap."""
    etag: str = ""
    last_modified: str = ""

    @property
    def digest(self) -> str:
        return self.page.digest if self.page else ""


@dataclass(slots=True)
class Visit:
    """What came of fetching a URL."""

    outcome: str
    record: Record | None = None
    detail: str = ""
    """Why it is not listed, as a clause."""
    target: str = ""
    """The URL that it redirects to, or names as canonical."""
    problem: str = ""
    """What makes it a broken link."""
    dropped: tuple[str, ...] = ()
    """A reason for each value that was left out of its entry."""
    is_fresh: bool = True
    """False when `record` is the stored one."""
    unreachable: bool = False


class Settled(NamedTuple):
    """A URL of this run, read back."""

    key: str
    url: str
    outcome: str | None
    target_key: str
    digest: str
    detail: str
    problem: str
    referrer: str
    number: int
    """Its place in the order in which the URLs were met."""


class ListedPage(NamedTuple):
    loc: str
    lastmod: str
    extensions: str
    title: str
    canonical: str
    kind: str
