"""Whom to tell about a changed sitemap, and what their answers mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from os import PathLike
from urllib.parse import quote

from .errors import ConfigurationError
from .urls import origin_of, spell
from .web.retry import is_temporary

INDEXNOW_KEY = re.compile(r"[A-Za-z0-9-]{8,128}")
INDEXNOW_URLS_PER_REQUEST = 10_000


@dataclass(frozen=True, kw_only=True)
class NotifySettings:
    """The keys of `[site.notify]`. Errors never quote a value: keys, key locations and ping addresses are secrets."""

    indexnow_key: str | None = field(default=None, repr=False)
    indexnow_key_location: str | None = field(default=None, repr=False)
    indexnow_endpoint: str = field(default="https://api.indexnow.org/indexnow", repr=False)
    search_console_credentials: str | PathLike[str] | None = field(default=None, repr=False)
    """The path of a service account's JSON key."""
    search_console_property: str | None = None
    """None takes the site's `base_url`."""
    search_console_endpoint: str = field(default="https://www.googleapis.com/webmasters/v3/", repr=False)
    ping: Sequence[str] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "ping", (self.ping,) if isinstance(self.ping, str) else tuple(self.ping))
        if self.indexnow_key is not None and not INDEXNOW_KEY.fullmatch(self.indexnow_key):
            raise ConfigurationError(
                "indexnow_key must be 8 to 128 letters, digits and dashes. `openssl rand -hex 16` makes one."
            )
        if self.indexnow_key_location is not None:
            if self.indexnow_key is None:
                raise ConfigurationError("indexnow_key_location is set without indexnow_key. Add the key.")
            location = _web_address(self.indexnow_key_location, "indexnow_key_location")
            if location.endswith("/") or "?" in location:
                raise ConfigurationError("indexnow_key_location must be the URL of a file, with no query.")
            object.__setattr__(self, "indexnow_key_location", location)
        _web_address(self.indexnow_endpoint, "indexnow_endpoint")
        _web_address(self.search_console_endpoint, "search_console_endpoint")
        if self.search_console_property is not None:
            if self.search_console_credentials is None:
                raise ConfigurationError(
                    "search_console_property is set without search_console_credentials. "
                    "Add the path of a service account's JSON key."
                )
            if not re.fullmatch(r"sc-domain:[^/\s]+|https?://\S+", self.search_console_property):
                raise ConfigurationError(
                    "search_console_property must be spelled as in Search Console: "
                    "https://www.example.com/ or sc-domain:example.com."
                )
        for number, template in enumerate(self.ping, 1):
            address = ping_address(template, "")
            if "{" in address:
                raise ConfigurationError(f"ping address {number} has an unknown placeholder. Use {{sitemap}}.")
            _web_address(address, f"ping address {number}")

    def key_file_url(self, loc: str) -> str:
        """The key file that vouches for a URL: a key covers only its own host, from its own folder down."""
        location = self.indexnow_key_location
        if location and loc.startswith(location[: location.rindex("/") + 1]):
            return location
        return f"{origin_of(loc)}{self.indexnow_key}.txt"

    def key_file_label(self, url: str) -> str:
        """How messages speak of a key file without giving it away."""
        if url == self.indexnow_key_location:
            return "the address in indexnow_key_location"
        return f"{url.rpartition('/')[0]}/<key>.txt"


def ping_address(template: str, sitemap_url: str) -> str:
    return template.replace("{sitemap}", quote(sitemap_url, safe=""))


def _web_address(url: str, setting: str) -> str:
    spelled = spell(url)
    if spelled is None:
        raise ConfigurationError(f"{setting} must be a full http:// or https:// address, with no user or password.")
    return spelled


class Reception(Enum):
    ACCEPTED = auto()
    KEY_UNCHECKED = auto()
    """Accepted, though the service has yet to fetch the key file."""
    KEY_REJECTED = auto()
    """Stays queued. Other keys may still work."""
    UNAVAILABLE = auto()
    """Stays queued, and the service is left alone for the rest of the run."""
    REJECTED = auto()
    """Sending the same again would not help."""


@dataclass(frozen=True)
class Answer:
    reception: Reception
    detail: str = ""
    """What happened and the remedy, to follow the service's name in a sentence. Holds no secret."""
    retry_after: float | None = None


def reception_of(status: int) -> Reception:
    """What a status means where the service gives it no meaning of its own."""
    if 200 <= status < 300:
        return Reception.ACCEPTED
    return Reception.UNAVAILABLE if is_temporary(status) or status == 425 else Reception.REJECTED
