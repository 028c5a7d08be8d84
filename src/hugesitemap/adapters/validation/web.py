"""Sitemaps on the web, downloaded one at a time."""

from __future__ import annotations

import os
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import IO

from ...domain.errors import SitemapError
from ...domain.secrets import mask
from ...domain.sitemap.limits import MAX_BYTES
from ...domain.urls import host_of, origin_of, spell
from ...domain.validation.findings import Findings
from ...domain.validation.places import Place
from ...domain.validation.raw import RefusedFileError
from ...domain.web.response import FetchError, Response
from ..web.client import BlockingClient
from ..web.robots import MAX_ROBOTS_BYTES, MAX_ROBOTS_REDIRECTS, Robots, robots_url

TIMEOUT = 60
_MOST_BYTES = 2 * MAX_BYTES
_MOST_REDIRECTS = 10
_MOST_SILENCES = 5
_LONGEST_WAIT = 30


class Fetcher:
    """Waits once when a server asks it to, and gives up on a host that keeps not answering."""

    def __init__(self, client: BlockingClient) -> None:
        self._client = client
        self._silences: Counter[str] = Counter()

    def get(self, url: str, max_bytes: int, redirects: int = 0, file: IO[bytes] | None = None) -> Response:
        host = host_of(url)
        if self._silences[host] >= _MOST_SILENCES:
            raise FetchError(f"not tried, since {host} failed to answer {_MOST_SILENCES} times in a row")
        try:
            response = self._client.request("GET", url, max_bytes=max_bytes, redirects=redirects, file=file)
            wait = response.retry_after(time.time()) if response.status in (429, 503) else None
            if wait is not None and wait <= _LONGEST_WAIT:
                time.sleep(wait)
                response = self._client.request("GET", url, max_bytes=max_bytes, redirects=redirects, file=file)
        except FetchError:
            self._silences[host] += 1
            raise
        self._silences[host] = 0
        return response

    def robots(self, url: str) -> Robots:
        """What Google may fetch, since a sitemap is addressed to search engines."""
        return Robots.from_response(self.get(robots_url(url), MAX_ROBOTS_BYTES, MAX_ROBOTS_REDIRECTS), "googlebot")


class WebStore:
    def __init__(self, target: str, fetcher: Fetcher, folder: Path) -> None:
        url = spell(target)
        if url is None:
            raise SitemapError(f"cannot fetch {mask(target)}. Give an http(s) address with no user name or password.")
        self._url = url
        self._fetcher = fetcher
        self._folder = folder

    def entry_points(self, findings: Findings) -> list[Place]:
        robots = robots_url(self._url)
        site = origin_of(self._url)
        if self._url not in (site, robots):
            return [Place(self._url, self._url)]
        try:
            urls, cause = self._fetcher.robots(site).sitemaps(robots), "it is absent, or has no Sitemap line"
        except FetchError as error:
            urls, cause = [], str(error)
        if not urls:
            findings.add("robots-no-sitemap", robots, 0, f"{cause}, so /sitemap.xml was tried")
        return [Place(url, url, site) for url in urls or [site + "sitemap.xml"]]

    def name_of(self, url: str, index: Place) -> str:
        return url.partition("#")[0]

    def fetch(self, place: Place) -> tuple[str, Place]:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            try:
                response = self._fetcher.get(place.name, _MOST_BYTES, _MOST_REDIRECTS, file)
            except FetchError as error:
                raise RefusedFileError(place.name, "unreadable", str(error)) from None
        if response.truncated and response.status == 200:
            self.release(file.name)
            raise RefusedFileError(place.name, "oversized", f"it is over {_MOST_BYTES:,} bytes long")
        if response.status != 200:
            cause = (
                "it redirects without end, or off the web" if response.is_redirect else f"it answers {response.status}"
            )
            raise RefusedFileError(place.name, "unreadable", cause)
        return file.name, replace(place, moved_to=response.url)

    def release(self, path: str) -> None:
        os.unlink(path)
