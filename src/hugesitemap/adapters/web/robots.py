"""robots.txt, by RFC 9309."""

from __future__ import annotations

from protego import Protego

from ...domain.crawl.addresses import origin_of
from ...domain.urls import spell
from ...domain.web.response import FetchError, Response
from ...domain.web.robots import MAX_ROBOTS_BYTES


class Robots:
    def __init__(self, body: bytes = b"", agent: str = "hugesitemap") -> None:
        """`agent` is a robot's name or a whole User-Agent. With no body, everything is allowed."""
        self._text = body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", errors="replace")
        self._agent = agent
        self._rules = Protego.parse(self._text)
        self.crawl_delay = self._rules.crawl_delay(agent) or 0.0

    @staticmethod
    def from_response(response: Response, agent: str = "hugesitemap") -> Robots:
        """Raises `FetchError` for a status that means "nothing may be crawled"."""
        if response.status >= 500 or response.status == 429:
            raise FetchError(f"it answers {response.status}")
        return Robots(response.body if response.status < 300 else b"", agent)

    def allows(self, url: str) -> bool:
        return not self._text or self._rules.can_fetch(url, self._agent)

    def sitemaps(self, robots_url: str) -> list[str]:
        """Spelled, once each."""
        return list(dict.fromkeys(filter(None, (spell(text, robots_url) for text in self._rules.sitemaps))))

    def rule_against(self, url: str) -> str:
        """For a URL that is not allowed, such as "line 2, 'Disallow: /'". Protego itself gives only the verdict."""
        lines = self._text.splitlines()
        disallows = {number for number, line in enumerate(lines) if line.lstrip().lower().startswith("dis")}
        for number in sorted(disallows):
            if not Protego.parse(f"User-agent: *\n{lines[number]}").can_fetch(url, self._agent):
                alone = ("Disallow:" if at in disallows and at != number else line for at, line in enumerate(lines))
                if not Protego.parse("\n".join(alone)).can_fetch(url, self._agent):
                    return f"line {number + 1}, {lines[number].strip()[:200]!r}"
        return "a Disallow rule"


def robots_url(url: str) -> str:
    """Of the scheme, host and port of a spelled URL."""
    return f"{origin_of(url)}/robots.txt"
