"""Sitemaps on the web, downloaded one at a time."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ...domain.errors import SitemapError
from ...domain.secrets import mask
from ...domain.urls import origin_of, spell
from ...domain.validation.findings import Findings
from ...domain.validation.places import Place
from ...domain.validation.raw import RefusedFileError
from ...domain.validation.traversal import address_of
from ...domain.web.response import FetchError, StatusError, TooLargeError
from ...domain.web.robots import Robots, robots_url
from .downloads import MOST_BYTES, Downloads

if TYPE_CHECKING:
    from ..web.blocking import Web

_REMEMBERED_SITES = 64


class GooglebotRules:
    """What Google may fetch, since a sitemap is addressed to search engines."""

    def __init__(self, web: Web) -> None:
        self._web = web
        self._of_site = lru_cache(_REMEMBERED_SITES)(self._load)

    def of(self, url: str) -> Robots | FetchError:
        return self._of_site(origin_of(url))

    def rule_against(self, url: str) -> str:
        rules = self.of(url)
        return rules.rule_against(url) if isinstance(rules, Robots) else ""

    def _load(self, site: str) -> Robots | FetchError:
        try:
            return self._web.robots(site, "googlebot")
        except FetchError as error:
            return error


def explained(error: FetchError) -> str:
    wants_login = isinstance(error, StatusError) and error.status == 401
    return f"{error} (a login goes in --header 'Authorization: ...')" if wants_login else str(error)


class WebFiles(Downloads):
    name_of = staticmethod(address_of)

    def __init__(self, target: str, web: Web, rules: GooglebotRules, folder: Path) -> None:
        super().__init__(folder)
        url = spell(target)
        if url is None:
            raise SitemapError(f"cannot fetch {mask(target)}. Give an http(s) address with no user name or password.")
        self._url = url
        self._web = web
        self._rules = rules

    def entry_points(self, findings: Findings) -> list[Place]:
        robots, site = robots_url(self._url), origin_of(self._url)
        if self._url not in (site, robots):
            return [Place(self._url, self._url)]
        rules = self._rules.of(site)
        urls = rules.sitemaps(robots) if isinstance(rules, Robots) else []
        if not isinstance(rules, Robots):
            findings.add("unreadable", robots, 0, f"{rules}, so the site's sitemaps are not known")
        elif not urls:
            findings.add(
                "robots-no-sitemap", robots, 0, "it is absent, or has no Sitemap line, so /sitemap.xml was tried"
            )
        return [Place(url, url, site) for url in urls or [site + "sitemap.xml"]]

    def rule_against(self, place: Place) -> str:
        return self._rules.rule_against(place.name) or self._rules.rule_against(place.moved_to or place.name)

    def download(self, place: Place, file: IO[bytes]) -> Place:
        try:
            return replace(place, moved_to=self._web.download(place.name, file, max_bytes=MOST_BYTES).url)
        except FetchError as error:
            code = "oversized" if isinstance(error, TooLargeError) else "unreadable"
            raise RefusedFileError(place.name, code, explained(error)) from None
