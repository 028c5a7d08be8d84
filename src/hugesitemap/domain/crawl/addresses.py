"""Which URLs belong to a crawl, and which of them are one page."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote_plus

from ..sitemap.limits import MAX_URL_LENGTH
from ..urls import folder_of, host_of, origin_of
from . import actions, views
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
        self._merges = settings.strip_www or settings.merge_schemes or bool(settings.list_as)
        self._include, self._exclude, self._no_follow, self._pages = (
            [re.compile(pattern) for pattern in patterns]
            for patterns in (settings.include, settings.exclude, settings.no_follow, settings.treat_as_page)
        )
        self._rules = [(re.compile(str(rule["match"])), rule) for rule in settings.params]
        self._is_logged_in = settings.is_logged_in
        self._start_folder = _path_of(folder_of(settings.url))
        public = settings.public_url
        self._public_host = host_of(public)
        self._public_folder = _path_of(public) if settings.list_as else "/"
        self._own_folder = self._start_folder if self._public_folder != "/" else "/"
        """What `_public_folder` stands for."""

    def is_own_host(self, url: str) -> bool:
        host = host_of(url)
        if host == self._host or (self._settings.strip_www and host.removeprefix("www.") == self._domain):
            return True
        return self._settings.include_subdomains and f".{host}".endswith(f".{self._domain}")

    def in_scope(self, url: str) -> bool:
        return self.is_own_host(url) and (self._own_folder == "/" or _path_of(url).startswith(self._own_folder))

    def link(
        self, url: str, depth: int, referrer: str, trail: Trail, outcome: str | None = None, detail: str = ""
    ) -> Link:
        wanted = self.to_fetch(url)
        refusal = self.why_not_fetched(wanted, is_start=depth == 0)
        if not refusal and wanted != url and self._acts(url):  # By a parameter that we would drop.
            wanted, refusal = url, "acting_link"
        if refusal:
            wanted = actions.without_tokens(wanted)
        return Link(
            wanted if refusal == "acting_link" else self.key(wanted),
            wanted,
            depth,
            referrer,
            trail,
            refusal or outcome,
            detail,
        )

    def why_not_fetched(self, url: str, *, is_start: bool = False) -> str | None:
        """To start at a URL is to vouch for it, unless it acts."""
        if reason := self.why_never_fetched(url):
            return reason
        if is_start:
            return None
        if not self.is_included(url):
            return "not_included"
        if not self._is_logged_in:
            return None
        if (area := actions.admin_word(url)) and not self._is_asked_for(area, url):
            return "admin_area"
        return "unknown_parameter" if self.unknown_parameters(url) else None

    def why_never_fetched(self, url: str) -> str | None:
        """Not even as a sitemap."""
        if not self.in_scope(url):
            return "out_of_scope"
        if self._exclude and _matches(self._exclude, url):
            return "excluded"
        if len(url) > MAX_URL_LENGTH:
            return "url_too_long"
        return "acting_link" if self._acts(url) else None

    def unknown_parameters(self, url: str) -> set[str]:
        if "?" not in url:
            return set()
        unknown = actions.unknown_parameters(url) - self._kept_names(url) - views.names_in(self._settings.url)
        return {name for name in unknown if not _names(self._pages, name.lower(), url)}

    def is_vouched_for(self, url: str) -> bool:
        return _matches(self._pages, url)

    def is_included(self, url: str) -> bool:
        return not self._include or _matches(self._include, url) or _matches(self._include, self.to_publish(url))

    def is_parsed(self, url: str) -> bool:
        return not (self._no_follow and _matches(self._no_follow, url))

    def is_utility(self, url: str) -> bool:
        path = _path_of(url)
        below_start = path[len(self._start_folder) - 1 :] if path.startswith(self._start_folder) else path
        return any(map(views.is_utility, {path, below_start})) and not self.is_vouched_for(url)

    def view_pairs(self, url: str) -> set[str]:
        if "?" not in url or self.is_vouched_for(url):
            return set()
        kept = self._kept_names(url)
        return {pair for pair in views.view_pairs(url) if _name(pair) not in kept}

    def unwanted_paging(self, url: str) -> set[str]:
        """The parameters that the user's rules drop, and that are followed only for what lies behind them."""
        if "?" not in url or not self._keeps_only_named(url):
            return set()
        kept = self._kept_names(url)
        return {pair for pair in url.partition("?")[2].split("&") if views.is_paging(pair) and _name(pair) not in kept}

    def may_carry_headers(self, url: str) -> bool:
        """What was meant for an encrypted site is not sent in clear."""
        encrypted = self._settings.url.startswith("https:")
        return self.is_own_host(url) and (url.startswith("https:") or not encrypted)

    def to_fetch(self, url: str) -> str:
        url = self._with_wanted_query(self.from_public(url), by_rules=True)
        if self._merges and self._merged(origin := origin_of(url)) == self._merged(self.served_origin):
            return self.served_origin + url[len(origin) :]
        return url

    def to_list(self, served_url: str) -> str:
        """A parameter that the site insists on, by redirecting, stays; a session does not."""
        return self._with_wanted_query(served_url, by_rules=False)

    def to_publish(self, url: str) -> str:
        public = self._settings.list_as
        return public + _path_of(url)[len(self._own_folder) :] if public and self.in_scope(url) else url

    def from_public(self, url: str) -> str:
        if not self._settings.list_as or host_of(url) != self._public_host:
            return url
        below = (path := _path_of(url)).removeprefix(self._public_folder)
        return url if below == path else self.served_origin + self._own_folder[1:] + below

    def key(self, url: str) -> str:
        """Equal for all the URLs of one page."""
        key = self._merged(self._with_wanted_query(self.from_public(url), by_rules=True))
        return in_one_order(key) if "&" in key else key

    def _acts(self, url: str) -> bool:
        word = actions.acting_word(url, logged_in=self._is_logged_in)
        return bool(word) and not _names(self._pages, word, url)

    def _is_asked_for(self, area: str, url: str) -> bool:
        start = self._settings.url
        is_the_site = area == actions.admin_word(start) and not actions.is_back_end(start)
        return is_the_site or _names([*self._include, *self._pages], area, url)

    def _merged(self, url: str) -> str:
        if not self._merges:
            return url
        scheme, _, rest = url.partition("://")
        rest = rest.removeprefix("www.") if self._settings.strip_www else rest
        return f"{'http' if self._settings.merge_schemes or self._settings.list_as else scheme}://{rest}"

    def _rules_for(self, url: str) -> list[Mapping[str, str | Sequence[str]]]:
        return [rule for pattern, rule in self._rules if pattern.search(url)]

    def _kept_names(self, url: str) -> set[str]:
        return {*self._settings.keep_params, *(name for rule in self._rules_for(url) for name in rule.get("keep", ()))}

    def _keeps_only_named(self, url: str) -> bool:
        return self._settings.strip_query or any("keep" in rule for rule in self._rules_for(url))

    def _with_wanted_query(self, url: str, *, by_rules: bool) -> str:
        if "?" not in url and ";" not in url:
            return url
        address, _, query = url.partition("?")
        keep, only_kept = self._kept_names(url), self._keeps_only_named(url)
        drop = {name for rule in self._rules_for(url) for name in rule.get("drop", ())}

        def is_wanted(pair: str) -> bool:
            name = _name(pair)
            if by_rules and (name in drop or (only_kept and name not in keep and not views.is_paging(pair))):
                return False
            return name in keep or not _NOISE.fullmatch(pair)

        pairs = list(filter(is_wanted, dict.fromkeys(filter(None, query.split("&")))))
        return _SESSION_IN_PATH.sub("", address) + (f"?{'&'.join(pairs)}" if pairs else "")


def in_one_order(url: str) -> str:
    """Parameters by name. The order of one name's values may matter to the site, and stays."""
    address, mark, query = url.partition("?")
    return address + mark + "&".join(sorted(query.split("&"), key=lambda pair: pair.partition("=")[0]))


def _name(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])


def _path_of(url: str) -> str:
    return url[url.index("/", len("https://")) :]


def _matches(patterns: Sequence[re.Pattern[str]], url: str) -> bool:
    return any(pattern.search(url) for pattern in patterns)


def _names(patterns: Sequence[re.Pattern[str]], word: str, url: str) -> bool:
    """A broad pattern must not open the way to what its writer never thought of."""
    return any(word in pattern.pattern.lower().replace("\\", "") and pattern.search(url) for pattern in patterns)
