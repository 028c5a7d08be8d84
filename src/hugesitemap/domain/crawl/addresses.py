"""Which URLs belong to a crawl, and which of them are one page."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import unquote_plus

from ..sitemap.limits import MAX_URL_LENGTH
from ..urls import host_of, origin_of
from .records import Link
from .settings import CrawlSettings
from .traps import Trail

_TRACKING = (
    r"utm_\w+|[gd]clid|[gw]braid|gad_(source|campaignid)|(fb|tt|tw|y)clid|msclkid|srsltid|igshid"
    r"|mc_[ce]id|_ga|_gl|_hs(enc|mi)|mkt_tok|(pk|mtm)_(campaign|source|medium|kwd|keyword|content)"
)
_SESSION = r"phpsessid|jsessionid|aspsessionid\w*|session_?id|sessid|cfid|cftoken|oscsid|zenid"
# A short `sid` is more often a story's or a section's number than a session's.
_NOISE = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=.*)?|sid=\w{{16,}}", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)


class Addresses:
    """Takes spelled URLs."""

    def __init__(self, settings: CrawlSettings) -> None:
        self.served_origin = origin_of(settings.url)
        """Where the start page was really found. Links to merged variants of it are fetched there."""
        self._settings = settings
        self._host = host_of(settings.url)
        self._domain = self._host.removeprefix("www.")
        self._merges = settings.strip_www or settings.merge_schemes
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self._no_follow = [re.compile(pattern) for pattern in settings.no_follow]
        self._rules = [(re.compile(str(rule["match"])), rule) for rule in settings.params]

    def in_scope(self, url: str) -> bool:
        host = host_of(url)
        if host == self._host or (self._settings.strip_www and host.removeprefix("www.") == self._domain):
            return True
        return self._settings.include_subdomains and f".{host}".endswith(f".{self._domain}")

    def link(self, url: str, depth: int, referrer: str, trail: Trail, outcome: str | None = None) -> Link:
        wanted = self.to_fetch(url)
        return Link(self.key(wanted), wanted, depth, referrer, trail, self.why_not_fetched(wanted) or outcome)

    def why_not_fetched(self, url: str) -> str | None:
        if not self.in_scope(url):
            return "out_of_scope"
        if self._exclude and _matches(self._exclude, url):
            return "excluded"
        return "url_too_long" if len(url) > MAX_URL_LENGTH else None

    def is_parsed(self, url: str) -> bool:
        return not (self._no_follow and _matches(self._no_follow, url))

    def may_carry_headers(self, url: str) -> bool:
        """What was meant for an encrypted site is not sent in clear."""
        encrypted = self._settings.url.startswith("https:")
        return self.in_scope(url) and (url.startswith("https:") or not encrypted)

    def to_fetch(self, url: str) -> str:
        url = self._with_wanted_query(url, by_rules=True)
        if self._merges and self._merged(origin := origin_of(url)) == self._merged(self.served_origin):
            return self.served_origin + url[len(origin) :]
        return url

    def to_list(self, served_url: str) -> str:
        """A parameter that the site insists on, by redirecting, stays; a session does not."""
        return self._with_wanted_query(served_url, by_rules=False)

    def key(self, url: str) -> str:
        """Equal for all the URLs of one page."""
        return self._merged(self._with_wanted_query(url, by_rules=True))

    def _merged(self, url: str) -> str:
        if not self._merges:
            return url
        scheme, _, rest = url.partition("://")
        rest = rest.removeprefix("www.") if self._settings.strip_www else rest
        return f"{'http' if self._settings.merge_schemes else scheme}://{rest}"

    def _with_wanted_query(self, url: str, *, by_rules: bool) -> str:
        if "?" not in url and ";" not in url:
            return url
        address, _, query = url.partition("?")
        rules = [rule for pattern, rule in self._rules if pattern.search(url)]
        keep = {name for rule in rules for name in rule.get("keep", ())}
        drop = {name for rule in rules for name in rule.get("drop", ())}
        only_kept = self._settings.strip_query or any("keep" in rule for rule in rules)

        def is_wanted(pair: str) -> bool:
            name = unquote_plus(_name(pair))
            if by_rules and (name in drop or (only_kept and name not in keep)):
                return False
            return name in keep or not _NOISE.fullmatch(pair)

        pairs = list(filter(is_wanted, dict.fromkeys(filter(None, query.split("&")))))
        if by_rules:
            pairs.sort(key=_name)  # Stable: the order of one name's values may matter to the site.
        return _SESSION_IN_PATH.sub("", address) + (f"?{'&'.join(pairs)}" if pairs else "")


def _name(pair: str) -> str:
    return pair.partition("=")[0]


def _matches(patterns: Sequence[re.Pattern[str]], url: str) -> bool:
    return any(pattern.search(url) for pattern in patterns)
