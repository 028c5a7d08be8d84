"""What a web server answered, or why it did not."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timezone
from functools import lru_cache

from ..errors import SourceError
from ..urls import origin_of, spell

MAX_REDIRECTS = 10
"""As many as Google follows."""

_REDIRECTS = (301, 302, 303, 307, 308)
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)


class FetchError(SourceError):
    """No whole answer came. The message is a bare cause, such as "no answer within 30 s", with no URL or secret."""


class UnreachableError(FetchError):
    """No connection could be made."""


class ProxyError(FetchError):
    """The proxy failed, which says nothing about the site behind it."""


class TooLargeError(FetchError):
    """The body goes on past what the caller takes."""


class StatusError(FetchError):
    """The server answered, but not with what was asked for."""

    def __init__(self, response: Response) -> None:
        endless = "it redirects without end, or off the web"
        super().__init__(endless if response.is_redirect else f"it answers {response.status}")
        self.status = response.status


@dataclass(slots=True)
class Response:
    url: str
    """The one that answered, after any redirects that were followed."""
    status: int
    headers: dict[str, str]
    """Names are in lower case, and the values of a repeated header are on a line each."""
    body: bytes = b""
    truncated: bool = False
    """The body went on past the cap."""

    @property
    def is_ok(self) -> bool:
        """The body is the thing asked for. A 203 is a 200 that a proxy has touched."""
        return self.status in (200, 203)

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].partition("\n")[0].strip().lower()

    @property
    def is_html(self) -> bool:
        return self.media_type in _HTML_TYPES

    @property
    def is_xhtml(self) -> bool:
        return self.media_type == "application/xhtml+xml"

    @property
    def charset(self) -> str | None:
        return charset_in(self.headers.get("content-type", ""))

    @property
    def is_redirect(self) -> bool:
        return self.status in _REDIRECTS

    @property
    def location(self) -> str | None:
        """Spelled. None unless this is a redirect to a web address."""
        target = self.headers.get("location") if self.is_redirect else None
        return spell(target.partition("\n")[0], self.url) if target else None

    def retry_after(self, now: float) -> float | None:
        """Seconds to wait. A date is measured against the server's own clock, if it gave it."""
        text = self.headers.get("retry-after", "").strip()
        if text.isascii() and text.isdigit():
            return float(text)
        until = http_seconds(text)
        return None if until is None else max(0.0, until - (http_seconds(self.headers.get("date", "")) or now))


def charset_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return found[1] if found else None


def may_carry_headers(url: str, given_for: str) -> bool:
    """A user's headers stay on their origin, though they follow its move from http to https."""
    return origin_of(url) in (origin := origin_of(given_for), origin.replace("http://", "https://"))


@lru_cache(maxsize=64)
def http_seconds(text: str) -> int | None:
    """An HTTP date as seconds since the epoch."""
    from email.utils import parsedate_to_datetime  # Slow to import, and a walk seldom needs it.

    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return int((moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp())
