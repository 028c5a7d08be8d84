"""The keys of `[[site.crawl]]`."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from ..errors import ConfigurationError
from ..secrets import mask, mask_address
from ..urls import spell

MOST_WORKERS = 256

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PROXY = re.compile(r"https?://(?:[^/?#\s]*@)?[^/?#@\s]+/?", re.IGNORECASE)


@dataclass(frozen=True)
class CrawlSettings:
    url: str
    _: KW_ONLY
    workers: int = 4
    delay: float = 0.0
    requests_per_second: float | None = None
    burst: int = 1
    timeout: float = 30.0
    user_agent: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    proxies: Sequence[str] = field(default=(), repr=False)
    direct: bool = True
    respect_robots: bool = True
    use_sitemaps: bool = True
    include_subdomains: bool = False
    include_documents: bool = False
    include_images: bool = False
    max_pages: int | None = None
    max_depth: int | None = None
    no_follow: Sequence[str] = ()
    exclude: Sequence[str] = ()
    strip_query: bool = False
    strip_www: bool = False
    merge_schemes: bool = False
    params: Sequence[Mapping[str, str | Sequence[str]]] = ()

    def __post_init__(self) -> None:
        spelled = spell(self.url)
        if spelled is None:
            raise ConfigurationError(
                f"cannot crawl {mask(self.url)!r}. Give an http:// or https:// address, such as "
                "https://www.example.com/. A password goes in an Authorization header, not in the address."
            )
        object.__setattr__(self, "url", spelled)
        self._check_numbers()
        self._check_patterns()
        self._check_connections()

    def fingerprint(self) -> str:
        """Of the settings that decide what is listed. Progress made under others is of no use."""
        switches = (self.respect_robots, self.use_sitemaps, self.strip_query, self.strip_www, self.merge_schemes)
        included = (self.include_subdomains, self.include_documents, self.include_images)
        rules = ([*self.no_follow], [*self.exclude], [sorted(rule.items()) for rule in self.params])
        return hashlib.sha256(repr((self.url, switches, included, rules, self.max_depth)).encode()).hexdigest()[:16]

    def _check_numbers(self) -> None:
        for name in ("workers", "burst", "max_pages", "timeout", "requests_per_second"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise ConfigurationError(f"{name} is {value}. Give a number above 0.")
        for name in ("delay", "max_depth"):
            if (value := getattr(self, name)) is not None and not 0 <= value < math.inf:
                raise ConfigurationError(f"{name} is {value}. Give 0 or more.")
        if self.workers > MOST_WORKERS:
            raise ConfigurationError(f"workers is {self.workers}. Give at most {MOST_WORKERS}.")

    def _check_patterns(self) -> None:
        for name in ("no_follow", "exclude", "proxies"):
            if isinstance(getattr(self, name), str):
                raise ConfigurationError(f"{name} is one text. Give a list.")
        for rule in self.params:
            lists = [rule[key] for key in ("keep", "drop") if key in rule]
            if "match" not in rule or len(rule) != 1 + len(lists) or any(isinstance(each, str) for each in lists):
                raise ConfigurationError(f"params holds {rule!r}. Give `match` with a list to `keep` or `drop`.")
        for pattern in (*self.no_follow, *self.exclude, *(str(rule["match"]) for rule in self.params)):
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
