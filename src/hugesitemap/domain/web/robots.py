"""robots.txt, by RFC 9309. Where that leaves a choice, as Google's parser reads it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from ..urls import origin_of, respell, spell

MAX_ROBOTS_BYTES = 512_000
"""Google reads no further."""

_LINE = re.compile(r"\s*(?:([^:]*):(.*)|(\S+)\s+(\S+)\s*)", re.ASCII)
"""Google accepts two words with no colon between them."""
_KEY = re.compile(
    r"(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    r"|(?P<sitemap>site-?map)|(?P<delay>crawl[- ]?delay)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*")
_PRODUCT = re.compile(r"(?:^|(?<=compatible; ))[a-z_-]+|(?<![\w./-])[a-z_-]+(?=\w*/\d)")
_SECONDS = re.compile(r"\d{1,9}(?:\.\d{1,9})?", re.ASCII)
_AFTER_ALL_URLS = "\x7f"
_LONGEST_RUN = 64
"""Of URLs that are taken as one folder's. Its subfolders lie among them, and would be repeated."""


class _Rule(NamedTuple):
    length: int
    allows: bool
    head: str
    """What stands before the first `*`."""
    pieces: tuple[str, ...]
    """What follows each `*`."""
    longest_word: str
    """Of the pieces. It lies within one segment of a path, or ends with that segment's slash."""
    to_the_end: bool
    names_query: bool
    number: int
    line: str

    def matches(self, path: str) -> bool:
        """Taking each piece at its first place is never wrong, so nothing is tried twice."""
        if self.names_query:
            path = _plain_query(path)
        if not path.startswith(self.head):
            return False
        at = len(self.head)
        for piece in self.pieces:
            if (at := path.find(piece, at)) < 0:
                return False
            at += len(piece)
        return not self.to_the_end or (path.endswith(self.pieces[-1]) if self.pieces else at == len(path))


class Robots:
    """The rules that bind one robot. URLs are spelled, and lie on the origin that served the file."""

    def __init__(self, body: bytes = b"", agent: str = "hugesitemap") -> None:
        """`agent` is a robot's name or a whole User-Agent. With no body, everything is allowed."""
        self._body = body[:MAX_ROBOTS_BYTES]
        self._sitemaps: list[str] = []
        self._rules: list[_Rule] = []
        self.crawl_delay = 0.0
        lines = list(_lines(self._body))
        names = set(_PRODUCT.findall(agent.lower()))
        if not any(key == "agent" and _token(value) in names for key, value, _, _ in lines):
            names = {"*"}
        self._read(lines, names)
        self._rules.sort(key=lambda rule: (-rule.length, not rule.allows))

    def _read(self, lines: list[tuple[str, str, int, str]], names: set[str]) -> None:
        # Only a rule ends a group. A Crawl-delay, which Google does not know, is for the names directly above it.
        in_group = in_last_names = has_rules = False
        last_key = ""
        for key, value, number, line in lines:
            if key == "sitemap":
                self._sitemaps.append(value)
                continue
            if key == "agent":
                in_last_names = _token(value) in names or (in_last_names and last_key == "agent")
                in_group, has_rules = in_last_names or (in_group and not has_rules), False
            elif key == "delay":
                if in_last_names and (seconds := _SECONDS.match(value)):
                    self.crawl_delay = max(self.crawl_delay, float(seconds[0]))
            else:
                has_rules = True
                if in_group and value:
                    self._rules += _rules(value, key == "allow", number, line)
            last_key = key

    def for_agent(self, agent: str) -> Robots:
        """The same file, as another robot reads it."""
        return Robots(self._body, agent)

    @property
    def allows_all(self) -> bool:
        return all(rule.allows for rule in self._rules)

    def allows(self, url: str) -> bool:
        rule = self._deciding(url) if self._rules else None
        return rule is None or rule.allows

    def rule_against(self, url: str) -> str:
        """Such as "line 2, 'Disallow: /'", or "" for a URL that is allowed."""
        rule = self._deciding(url)
        return "" if rule is None or rule.allows else f"line {rule.number}, {rule.line[:200]!r}"

    def below(self, prefix: str) -> Robots:
        """Only the rules that can match a URL that starts with `prefix`."""
        path, narrowed = _path(prefix), copy(self)
        narrowed._rules = [
            rule
            for rule in self._rules
            if rule.head.startswith(path) or (path.startswith(rule.head) and (rule.pieces or not rule.to_the_end))
        ]
        return narrowed

    def closed(self, urls: Sequence[str]) -> list[int]:
        """The places, in sorted `urls`, of those that are not allowed. Only URLs that may match a rule cost time."""
        if not urls or self.allows_all:
            return []
        origin, text = origin_of(urls[0])[:-1], _without_repeated_folders(urls)
        if "?" in text or ("%" in text and _plain(text) != text):
            return [at for at, url in enumerate(urls) if not self.allows(url)]
        suspects: set[int] = set()
        for rule in self._rules:
            if rule.allows or rule.names_query:
                continue
            start = bisect_left(urls, origin + rule.head)
            end = bisect_left(urls, origin + rule.head + _AFTER_ALL_URLS, start)
            word = rule.longest_word
            # A lone character is looked for many times faster than a word.
            if start < end and all(character in text for character in word) and word in text:
                suspects.update(
                    at for at in range(start, end) if word in urls[at] and rule.matches(urls[at][len(origin) :])
                )
        return [at for at in sorted(suspects) if not self.allows(urls[at])]

    def sitemaps(self, robots_url: str) -> list[str]:
        """Spelled, once each."""
        return list(dict.fromkeys(filter(None, (spell(text, robots_url) for text in self._sitemaps if text))))

    def _deciding(self, url: str) -> _Rule | None:
        path = _path(url)
        if path != "/robots.txt":
            for rule in self._rules:
                if (rule.names_query or path.startswith(rule.head)) and rule.matches(path):
                    return rule
        return None


def robots_url(url: str) -> str:
    return f"{origin_of(url)}robots.txt"


def _without_repeated_folders(urls: Sequence[str]) -> str:
    """Every segment of the sorted URLs, in about a third of their length."""
    texts: list[str] = []
    at = 0
    while at < len(urls):
        cut = urls[at].rfind("/") + 1
        end = bisect_left(urls, urls[at][:cut] + _AFTER_ALL_URLS, at + 1, min(at + _LONGEST_RUN, len(urls)))
        texts += [urls[at], *[url[cut:] for url in urls[at + 1 : end]]]
        at = end
    return "\n".join(texts)


def _lines(body: bytes) -> Iterator[tuple[str, str, int, str]]:
    """The key, value, number and text of each line that means something."""
    for number, raw in enumerate(body.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        content = raw.partition(b"#")[0].decode(errors="surrogateescape")
        if (parts := _LINE.fullmatch(content.strip())) and (key := _KEY.match(parts[1] or parts[3] or "")):
            value = (parts[2] or parts[4] or "").strip(" \t")
            yield str(key.lastgroup), value, number, raw.decode(errors="replace").strip()


def _token(value: str) -> str:
    """`Googlebot/2.1` and `googlebot*` name Googlebot."""
    found = _TOKEN.match(value.lower())
    return found[0] if found else ""


def _rules(value: str, allows: bool, number: int, line: str) -> Iterator[_Rule]:
    pattern = respell(value)
    patterns = [pattern]
    folder, _, name = pattern.rpartition("/")
    if allows and name.startswith("index.htm"):  # To Google, allowing a folder's index page allows the folder's URL.
        patterns.append(f"{folder}/$")
    for each in patterns:
        head, *pieces = map(_plain, _plain_query(each.removesuffix("$")).split("*"))
        word = max((word for piece in pieces for word in re.findall("[^/]*/?", piece)), key=len, default="")
        yield _Rule(len(each), allows, head, tuple(pieces), word, each.endswith("$"), "?" in each, number, line)


def _path(url: str) -> str:
    return _plain(url[len(origin_of(url)) - 1 :])


def _plain(text: str) -> str:
    """A rule can name `*` and `$` only by their escapes, and our spelling of `'` depends on where it stands."""
    return text.replace("%2A", "*").replace("%24", "$").replace("%27", "'") if "%" in text else text


def _plain_query(path: str) -> str:
    """To RFC 9309, an address in a query is the same whether it is escaped or not."""
    if "%" not in path:
        return path
    before, mark, query = path.partition("?")
    return before + mark + query.replace("%3A", ":").replace("%2F", "/")
