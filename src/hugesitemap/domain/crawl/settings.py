"""The keys of `[[site.crawl]]`."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Literal, NamedTuple

from ..errors import ConfigurationError
from ..secrets import mask, mask_address
from ..urls import folder_url, spell

MOST_WORKERS = 256

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HARMLESS_HEADER = re.compile(
    r"accept(-\w+)?|user-agent|from|referer|cache-control|host|x-forwarded-\w+", re.IGNORECASE
)
_PROXY = re.compile(r"https?://(?:[^/?#\s]*@)?[^/?#@\s]+/?", re.IGNORECASE)


class Flag(NamedTuple):
    """How a setting is given on the command line."""

    metavar: str
    """Empty for a switch, which turns the default around or gives `switches_to`."""
    help: str
    name: str = ""
    """Where it is not the key's."""
    number: type[int | float] | None = None
    may_be_zero: bool = False
    switches_to: str = ""
    fetching: bool = True
    """False for one that only shapes the output."""


def _setting(default: Any, metavar: str, help_text: str, **flag: Any) -> Any:
    return field(default=default, metadata={"flag": Flag(metavar, help_text, **flag)})


_HEADER = Flag("'NAME: VALUE'", "Send this to the site, such as a login.", "--header")
_RENDER = Flag("", "Run the scripts of pages that need it, in Chromium.", switches_to="auto")
_RENDER_ALL = Flag("", "Run the scripts of every page.", "--render-always", switches_to="always")
_PROXIES = Flag("URL", "One more client.", "--proxy")


@dataclass(frozen=True)
class CrawlSettings:
    url: str
    _: KW_ONLY
    max_pages: int | None = _setting(None, "N", "Stop after N pages.", number=int)
    max_depth: int | None = _setting(None, "N", "Go at most N links from URL.", number=int, may_be_zero=True)
    include: Sequence[str] = _setting((), "REGEX", "Fetch and list only these URLs, and start at URL.")
    exclude: Sequence[str] = _setting((), "REGEX", "Neither fetch nor list these URLs.")
    no_follow: Sequence[str] = _setting((), "REGEX", "List these URLs without reading them.")
    treat_as_page: Sequence[str] = _setting((), "REGEX", "These only look like a login, a view or a link that acts.")
    include_subdomains: bool = _setting(False, "", "Also crawl the host's subdomains.")
    include_documents: bool = _setting(False, "", "Also list PDF, Office, CSV and the like.")
    include_images: bool = _setting(False, "", "List each page's images with it.", fetching=False)
    strip_query: bool = _setting(False, "", "URLs that differ only in their query are one page.")
    keep_params: Sequence[str] = _setting((), "NAME", "This query parameter says which page.", name="--keep-param")
    strip_www: bool = _setting(False, "", "URLs with and without www. are one page.")
    merge_schemes: bool = _setting(False, "", "http and https URLs are one page.")
    params: Sequence[Mapping[str, str | Sequence[str]]] = ()
    list_as: str | None = _setting(None, "URL", "List the pages under this public address, as for a staging site.")
    ignore_noindex: bool = _setting(False, "", "Disregard noindex and nofollow on pages, as for a staging site.")
    respect_robots: bool = _setting(True, "", "Disregard robots.txt, on a site of your own.", name="--ignore-robots")
    use_sitemaps: bool = True
    render: Literal["never", "auto", "always"] = field(default="never", metadata={"flag": _RENDER, "also": _RENDER_ALL})
    browser: str | None = _setting(None, "PATH", "Chromium or Chrome, if it is not found by itself.")
    workers: int = _setting(4, "N", "Requests at once; 1 is serial. Default: 4.", number=int)
    delay: float = _setting(0.0, "S", "Seconds between requests.", number=float, may_be_zero=True)
    requests_per_second: float | None = _setting(None, "N", "The most that each client sends.", number=float)
    burst: int = 1
    timeout: float = _setting(30.0, "S", "Seconds for one whole answer. Default: 30.", number=float)
    user_agent: str | None = _setting(None, "TEXT", "The name to crawl under, also for robots.txt.")
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False, metadata={"flag": _HEADER})
    proxies: Sequence[str] = field(default=(), repr=False, metadata={"flag": _PROXIES})
    direct: bool = True
    may_be_empty: bool = False

    def __post_init__(self) -> None:
        spelled = spell(self.url)
        if spelled is None:
            raise ConfigurationError(
                f"cannot crawl {mask(self.url)!r}. Give an http:// or https:// address, such as "
                "https://www.example.com/. A password goes in an Authorization header, not in the address."
            )
        object.__setattr__(self, "url", spelled)
        self._check_staging()
        self._check_numbers()
        self._check_patterns()
        self._check_connections()

    def fingerprint(self) -> str:
        """Of the settings that decide what is listed. Progress made under others is of no use."""
        import hashlib  # OpenSSL would cost every command that shares these flags 4 MB.

        switches = (self.respect_robots, self.use_sitemaps, self.strip_query, self.strip_www, self.merge_schemes)
        included = (self.include_subdomains, self.include_documents, self.include_images)
        rules = ([*self.no_follow], [*self.exclude], [sorted(rule.items()) for rule in self.params])
        decisive: list[object] = [self.url, switches, included, rules, self.max_depth]
        # Later keys count only when they are set, so that a crawl that was paused before they existed can go on.
        later = ([*self.include], [*self.treat_as_page], [*self.keep_params], self.list_as, self.ignore_noindex)
        if any(later) or self.render != "never":
            decisive.append((*later, self.render))
        return hashlib.sha256(repr(tuple(decisive)).encode()).hexdigest()[:16]

    @property
    def public_url(self) -> str:
        """An address on the host whose URLs are listed."""
        return self.list_as or self.url

    @property
    def is_logged_in(self) -> bool:
        """Any header that we do not know may be a credential."""
        return any(not _HARMLESS_HEADER.fullmatch(name) for name in self.headers)

    def _check_staging(self) -> None:
        if self.list_as is not None:
            object.__setattr__(self, "list_as", folder_url(self.list_as, "list_as"))
            if self.include_subdomains:
                raise ConfigurationError("list_as names one host, so it cannot go with include_subdomains. Drop one.")
        if self.render not in ("never", "auto", "always"):
            raise ConfigurationError(f"render is {self.render!r}. Give never, auto or always.")

    def _check_numbers(self) -> None:
        for each in fields(self):
            flag, value = each.metadata.get("flag"), getattr(self, each.name)
            if (
                flag
                and flag.number
                and value is not None
                and not (0 < value < math.inf or (flag.may_be_zero and value == 0))
            ):
                raise ConfigurationError(
                    f"{each.name} is {value}. Give {'0 or more' if flag.may_be_zero else 'a number above 0'}."
                )
        if self.burst < 1:
            raise ConfigurationError(f"burst is {self.burst}. Give a number above 0.")
        if self.workers > MOST_WORKERS:
            raise ConfigurationError(f"workers is {self.workers}. Give at most {MOST_WORKERS}.")

    def _check_patterns(self) -> None:
        for name in ("include", "exclude", "no_follow", "treat_as_page", "keep_params", "proxies"):
            if isinstance(getattr(self, name), str):
                raise ConfigurationError(f"{name} is one text. Give a list.")
        for rule in self.params:
            lists = [rule[key] for key in ("keep", "drop") if key in rule]
            if "match" not in rule or len(rule) != 1 + len(lists) or any(isinstance(each, str) for each in lists):
                raise ConfigurationError(f"params holds {rule!r}. Give `match` with a list to `keep` or `drop`.")
        patterns = (*self.include, *self.exclude, *self.no_follow, *self.treat_as_page)
        for pattern in (*patterns, *(str(rule["match"]) for rule in self.params)):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ConfigurationError(f"{pattern!r} is not a regular expression ({error}). Correct it.") from None

    def _check_connections(self) -> None:
        for name, value in {"User-Agent": self.user_agent or "", **self.headers}.items():
            if not _HEADER_NAME.fullmatch(name):
                raise ConfigurationError("a header's name is not valid. Give one word, such as Authorization.")
            if not value.replace("\t", " ").isprintable():
                raise ConfigurationError(f"the header {name} holds a line break or control character. Remove it.")
        for proxy in self.proxies:
            if not _PROXY.fullmatch(proxy) or not spell("http://" + proxy.partition("://")[2].rpartition("@")[2]):
                raise ConfigurationError(
                    f"the proxy {mask_address(proxy)!r} is not usable. Give http://HOST:PORT, with USER:PASSWORD@ "
                    "before the host if it needs them, and percent-encode any / ? # in them."
                )
        if not self.direct and not self.proxies:
            raise ConfigurationError("direct is false and there are no proxies. Add a proxy, or remove direct.")
