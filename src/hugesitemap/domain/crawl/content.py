"""What kind of thing a URL holds, and when it last changed."""

from __future__ import annotations

import re
from datetime import tzinfo
from typing import Literal, TypeAlias

from ..content_dates import Version, content_date
from ..rows.dates import read_lone_date
from ..sitemap.dates import DAY, plausible_seconds, seconds_of, utc_text
from ..web.page import Page
from ..web.response import Response, http_seconds
from .records import Entry

Kind: TypeAlias = Literal["Page", "Document"]

_DOCUMENT_ENDINGS = r"pdf|(?:doc|xls|ppt|pps)[xm]?|od[tspg]|rtf|[ct]sv|txt|epub"
_ASSET_ENDINGS = (
    r"jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|mov|avi|mkv|webm|og[gv]|wav|flac"
    r"|zip|tar|t?gz|bz2|xz|zst|7z|rar|iso|dmg|exe|msi|deb|rpm|apk|jar|whl|css|js|json|woff2?|ttf"
)
_DOCUMENT_PATH = re.compile(rf"\.(?:{_DOCUMENT_ENDINGS})$", re.IGNORECASE)
_FILE_PATH = re.compile(rf"\.(?:{_DOCUMENT_ENDINGS}|{_ASSET_ENDINGS})$", re.IGNORECASE)
_DOCUMENT_TYPE = re.compile(r"pdf|msword|ms-(?:word|excel|powerpoint)|officedocument|opendocument|rtf|csv|epub")
_SAME_MOMENT_SECONDS = 2


def looks_like_a_file(url: str) -> bool:
    """Only a hint, as /wiki/Node.js is a page."""
    return _FILE_PATH.search(url.partition("?")[0]) is not None


def kind_of(response: Response) -> Kind | None:
    media_type = response.media_type
    if response.is_html or not (media_type or looks_like_a_file(response.url)):
        return "Page"
    is_document = _DOCUMENT_TYPE.search(media_type) or _DOCUMENT_PATH.search(response.url.partition("?")[0])
    return "Document" if is_document else None


class Dating:
    def __init__(self, now: int, zone: tzinfo) -> None:
        self.now = now
        self._zone = zone

    def server_date(self, response: Response) -> str:
        """Last-Modified, if it can be believed."""
        seconds = http_seconds(response.headers.get("last-modified", ""))
        return utc_text(seconds) if seconds and self._is_believable(seconds, response) else ""

    def lastmod(self, page: Page, response: Response, server_date: str, published: Entry | None) -> str:
        own_date = page.modified and read_lone_date(page.modified, self._zone)
        if own_date and self._is_believable(seconds_of(own_date), response):
            return own_date
        # A date that lies ahead was made by a wrong clock.
        if published is None or seconds_of(published.lastmod) > self.now + DAY:
            return server_date
        if not page.digest:
            return server_date or published.lastmod
        return content_date(page.digest, Version(published.digest, published.lastmod), [server_date], self.now)

    def _is_believable(self, seconds: int, response: Response) -> bool:
        """Pages made on request often give the time of the request, and a cache keeps that for `Age` seconds."""
        answered = http_seconds(response.headers.get("date", "")) or self.now
        age = response.headers.get("age", "")
        made = answered - int(age) if age.isdecimal() and len(age) < 10 else answered
        is_request_time = min(abs(answered - seconds), abs(made - seconds)) <= _SAME_MOMENT_SECONDS
        return seconds in plausible_seconds(max(self.now, answered)) and not is_request_time
