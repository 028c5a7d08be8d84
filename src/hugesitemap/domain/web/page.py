"""What a page says about itself, and whether that lets a sitemap list it."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..sitemap.dates import date_form, seconds_of
from ..urls import spell
from .response import http_seconds

MAX_PAGE_BYTES = 8 * 2**20
"""Read of one page, after decompression. Googlebot reads 2 MB."""

ROBOT_NAMES = ("robots", "googlebot", "hugesitemap")
"""Whose directives bind us. Google reports a listed page that is closed to its robot as an error."""

_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_ROBOT_PREFIX = re.compile(r"\s*([\w-]+)\s*:(.*)")
_VALUED_DIRECTIVE = re.compile(r"[\w-]+\s*:\s*[^\s,;]*")
_EXPIRY = re.compile(r"unavailable_after\s*:\s*(?:[a-z]{3,9},\s*(?=\d))?([^,;]{6,50})")
_MOST_REFRESH_SECONDS = 30
"""A page that stays longer is there to be read: its refresh is a session timeout or a slide show."""
_REFRESH = re.compile(r"""\s*(\d{1,9})(?!\d)[\d.]*[;,\s]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE)
_LINK_VALUE = re.compile(r"""<([^<>]*)>((?:"[^"]*"|[^,"\n<])*)""")
_LINK_PARAMETER = re.compile(r""";\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))""")


@dataclass(slots=True)
class Page:
    """All URLs are spelled. Crawls store its fields by name, so a field may be added but not renamed."""

    url: str
    title: str = ""
    links: Sequence[str] = ()
    """Once each, in the page's order."""
    nofollow_links: Sequence[str] = ()
    acting_links: Sequence[str] = ()
    """Those whose markup says that they change something, such as `data-method="delete"`. They are in no other list."""
    noindex: bool = False
    nofollow: bool = False
    canonicals: set[str | None] = field(default_factory=set["str | None"])
    """Every one that is declared; None stands for text that is no web address."""
    refresh: str | None = None
    """Where a meta refresh or a Refresh header sends the reader."""
    alternates: dict[str, str] = field(default_factory=dict[str, str])
    """hreflang code, unchecked, to URL."""
    images: Sequence[str] = ()
    modified: str = ""
    """The page's own modified date, as it wrote it."""
    digest: str = ""
    """Of the title, and the text and links of the main content."""
    pattern: str = ""
    """A short digest that takes no notice of numbers."""
    is_cut: bool = False
    """Only its beginning was read."""
    is_shell: bool = False
    """As served, it is empty until its scripts have run."""
    unavailable_after: int = 0
    """When it asks to leave search results, in seconds since the epoch; 0 for never."""

    @property
    def canonical(self) -> str | None:
        """None when there is none, or none that makes sense."""
        return next(iter(self.canonicals)) if len(self.canonicals) == 1 else None

    @property
    def has_senseless_canonical(self) -> bool:
        return bool(self.canonicals) and self.canonical is None

    def add_directives(self, text: str) -> None:
        # `max-image-preview: none` is not the directive `none`.
        words = re.split(r"[\s,;]+", _VALUED_DIRECTIVE.sub("", text.lower()))
        self.noindex |= "noindex" in words or "none" in words
        self.nofollow |= "nofollow" in words or "none" in words
        if (found := _EXPIRY.search(text.lower())) and (seconds := _seconds(found[1].strip().upper())):
            self.unavailable_after = min(seconds, self.unavailable_after or seconds)

    def add_refresh(self, text: str, base: str) -> None:
        """The first that leads anywhere counts."""
        found = _REFRESH.match(text)
        if found and int(found[1]) <= _MOST_REFRESH_SECONDS and (target := found[2] or found[3] or found[4]):
            self.refresh = self.refresh or spell(target, base)

    def add_link(self, attributes: Mapping[str, str | None], base: str) -> None:
        """A `<link>` of the head, or one value of a Link header."""
        relations = (attributes.get("rel") or "").lower().split()
        href = (attributes.get("href") or "").strip()
        if "canonical" in relations and href and not attributes.keys() & {"hreflang", "lang", "media", "type"}:
            self.canonicals.add(spell(href, base))
        language = (attributes.get("hreflang") or "").strip()
        if "alternate" in relations and language and href and (target := spell(href, base)):
            self.alternates.setdefault(language, target)

    def add_headers(self, headers: Mapping[str, str]) -> None:
        """Take in X-Robots-Tag, Link and Refresh from `Response.headers`."""
        for line in headers.get("x-robots-tag", "").lower().splitlines():
            binds_us = True
            for directive in _EXPIRY.sub(r"unavailable_after: \1", line).split(","):  # A weekday has a comma.
                addressed = _ROBOT_PREFIX.match(directive)
                if addressed and addressed[1] not in _DIRECTIVES_WITH_VALUES:
                    binds_us, directive = addressed[1] in ROBOT_NAMES, addressed[2]
                if binds_us:
                    self.add_directives(directive)
        for href, parameters in _LINK_VALUE.findall(headers.get("link", "")):
            attributes = {name.lower(): quoted or bare for name, quoted, bare in _LINK_PARAMETER.findall(parameters)}
            self.add_link({**attributes, "href": href}, self.url)
        if "refresh" in headers:
            self.add_refresh(headers["refresh"], self.url)


def _seconds(date: str) -> int | None:
    """Google takes the dates of ISO 8601, RFC 822 and RFC 850."""
    iso = re.sub(r"(?<=\d) (?=\d\d:)", "T", date)
    if date_form(iso) not in (None, "no-day"):
        return seconds_of(iso)
    return http_seconds(date) or http_seconds(f"{date} 00:00:00 GMT")


def why_unlisted(page: Page, own_urls: Sequence[str] = ()) -> tuple[str, str] | None:
    """A reason for the tally and a clause for people, or None for a page to list.

    `own_urls` are other spellings under which the page may name itself.
    """
    itself = (None, page.url, *own_urls)
    if page.noindex:
        return "noindex", "it is marked noindex"
    if page.unavailable_after and page.unavailable_after < time.time():
        return "noindex", "its unavailable_after date has passed"
    if page.refresh not in itself:
        return "meta_refresh", f"it redirects to {page.refresh} by a meta refresh"
    if page.canonical not in itself:
        return "other_canonical", f"it names {page.canonical} as its canonical URL"
    return None
