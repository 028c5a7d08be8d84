"""The parsers that a crawl uses."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from typing import IO

from ....application.crawl.ports import FoundSitemap
from ....domain.web.page import Page
from ....domain.web.response import Response
from ...web.html_page import read_page


@dataclass
class WebReaders:
    user_agent: str
    images: bool

    async def page(self, response: Response, url: str) -> Page:
        return read_page(response, url, images=self.images)

    def scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def sitemap(self, file: IO[bytes], url: str) -> FoundSitemap:
        from ...sitemap_lxml.reader.any_format import open_sitemap

        return open_sitemap(file, url)
