"""The parsers that a crawl uses."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from typing import IO, BinaryIO, cast

from ....application.crawl.ports import FoundSitemap
from ....domain.sitemap.mark import MARK
from ....domain.web.page import Page
from ....domain.web.response import Response
from ...web.html_page import parse_page
from ...web.robots import Robots


@dataclass(frozen=True)
class WebReaders:
    user_agent: str
    images: bool

    def page(self, response: Response, url: str) -> Page:
        return parse_page(response.body, url, charset=response.charset, images=self.images)

    def robots(self, response: Response) -> Robots:
        return Robots.from_response(response, self.user_agent)

    def scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def sitemap(self, file: IO[bytes], url: str) -> FoundSitemap:
        from ...sitemap_lxml.reader.any_format import open_sitemap

        reader = open_sitemap(cast("BinaryIO", file), url)
        is_ours = MARK.search(reader.source.head) is not None
        return FoundSitemap(reader.kind == "sitemapindex", is_ours, (batch.locs for batch in reader.batches()))
