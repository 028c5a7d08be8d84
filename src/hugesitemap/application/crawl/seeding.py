"""Reading the site's own sitemaps, for the pages that no link leads to."""

from __future__ import annotations

import asyncio
from collections import deque
from dataclasses import dataclass
from typing import IO

from ...domain.crawl.addresses import Addresses
from ...domain.errors import UnreadableSitemapError
from ...domain.sitemap.limits import MAX_BYTES
from ...domain.urls import spell_all
from ...domain.validation.places import Place
from ...domain.validation.raw import ReaderWarnings, RefusedFileError
from ...domain.validation.traversal import Traversal
from ...domain.web.response import FetchError, Response, StatusError
from ..web import follow
from .discovery import Discovery
from .fetching import PoliteClient
from .permission import Permission
from .ports import Frontier, Readers

_NO_SITEMAP = ("html-page", "not-a-sitemap")


@dataclass
class SitemapSeeding:
    addresses: Addresses
    client: PoliteClient
    permission: Permission
    readers: Readers
    frontier: Frontier
    discovery: Discovery

    async def seed(self) -> None:
        origin = self.addresses.served_origin
        try:
            named = (await self.permission.rules(origin)).sitemaps(origin)
        except FetchError:
            named = []
        guess = f"{origin}sitemap.xml"
        traversal = Traversal(self._note_unfollowed)
        waiting = deque(traversal.start(Place(url, url) for url in [*named, guess]))
        while waiting:
            place = waiting.popleft()
            try:
                waiting += await self._read(place, traversal)
            except FetchError as error:
                self.discovery.recall()
                self._warn(place.url, str(error))
            except UnreadableSitemapError as error:
                is_absent = not isinstance(error, RefusedFileError) or error.code in _NO_SITEMAP
                if not is_absent:
                    self.discovery.recall()
                if not is_absent or place.url != guess or guess in named:
                    self._warn(place.url, str(error))

    def _note_unfollowed(self, code: str, index: str, _line: int, detail: str) -> None:
        if code != "index-loop":
            self._warn(index, detail)

    def _warn(self, url: str, cause: str) -> None:
        self.frontier.warn(
            f"Pages that only {url} names may be missing, as it was not read whole: {cause.rstrip('.')}."
        )

    async def _read(self, place: Place, traversal: Traversal) -> list[Place]:
        """Returns an index's children."""
        children: list[Place] = []
        with self.readers.scratch_file() as file:
            await self._download(place.url, file)
            file.seek(0)
            sitemap = self.readers.sitemap(file, place.url)
            for batch in map(ReaderWarnings(self.frontier.warn).watch, sitemap.batches()):
                if sitemap.is_index:
                    children += traversal.children(place, batch.locs, batch.lines)
                else:
                    urls = spell_all(list(filter(None, batch.locs)), self.addresses.served_origin)
                    self.discovery.add_from_sitemap(filter(None, urls), place.url, ours=sitemap.is_ours)
                await asyncio.sleep(0)
        return children

    async def _download(self, url: str, file: IO[bytes]) -> None:
        async def get(url: str) -> Response:
            url = self.addresses.from_public(url)
            if self.addresses.why_never_fetched(url):
                raise UnreadableSitemapError(f"{url} is outside the crawl")
            if not await self.permission.allows(url):
                raise UnreadableSitemapError("robots.txt forbids it")
            return await self.client.fetch("GET", url, max_bytes=MAX_BYTES, file=file)

        if not (response := await follow(get, url)).is_ok:
            if response.status not in (404, 410):
                self.discovery.recall()
            raise UnreadableSitemapError(str(StatusError(response)))
