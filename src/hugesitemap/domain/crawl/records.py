"""What a crawl keeps: the URLs of this run, and what earlier runs learnt of each page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..web.page import Page
from .traps import Trail

LISTED = ("listed", "unchanged", "kept")
"""Fetched and good; answered 304; fails for now, and keeps the entry it had."""
FORWARDING = ("redirect", "meta_refresh")
_LEFT_OUT = ("noindex", "meta_refresh", "other_canonical", "closed_to_google", "utility_page", "other_view", "paging")
PAGES = (*LISTED, *_LEFT_OUT, "only_the_start", "needs_login", "broken", "failed")
"""The outcomes that count toward `max_pages`."""
FILES = ("document", "not_a_page")
FETCHED = (*PAGES, "redirect", *FILES)
DORMANT = "dormant"
"""Fetched only once no link is left to follow."""
PROVISIONAL = (DORMANT, "too_deep", "nofollow_link", "trap", "acting_link", "view_of_a_view")
"""A better link to the same URL puts it in the queue after all."""

NAMED = "a sitemap names it"
"""The detail of a queued link that the site itself calls a page."""
SHELL = "it is empty until its scripts have run"
"""The detail of such a listed page."""


class Link(NamedTuple):
    key: str
    url: str
    depth: int
    referrer: str
    trail: Trail
    outcome: str | None = None
    """None puts it in the queue."""
    detail: str = ""


class Entry(NamedTuple):
    """What is published of a page. This decides its date, and what it keeps while it fails."""

    url: str
    lastmod: str
    extensions: str
    digest: str

    def differs_from(self, digest: str) -> bool:
        """Digests of different lengths were made in different ways, and say nothing."""
        return len(digest) == len(self.digest) and digest != self.digest


@dataclass(slots=True)
class Record:
    """A URL's last good answer, which spares the next crawl a download."""

    url: str
    """As it is listed."""
    kind: str = ""
    """Page or Document; empty for a redirect."""
    lastmod: str = ""
    extensions: str = ""
    digest: str = ""
    page: Page | None = None
    """None for a redirect, and for an entry that is known only from the published sitemap."""
    etag: str = ""
    last_modified: str = ""

    def agrees_with(self, entry: Entry) -> bool:
        """It does not after a run that was refused, or one on another machine."""
        return (self.lastmod, self.digest) == (entry.lastmod, entry.digest)


class Earlier(NamedTuple):
    published: Entry | None = None
    record: Record | None = None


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
    title: str
    detail: str
    problem: str
    referrer: str
    number: int
    """Its place in the order in which the URLs were met."""


class ListedPage(NamedTuple):
    loc: str
    lastmod: str
    extensions: str
    digest: str
    title: str
    canonical: str
    kind: str
