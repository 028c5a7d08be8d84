"""What reading other people's sitemaps borrows: a temporary folder, and the web if it is needed."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...application.validate.ports import SitemapFiles
from ...domain.errors import ConfigurationError, SitemapError
from ...domain.locations import bucket_place, check_readable_location, is_web_address
from ...domain.urls import folder_of, origin_of
from .disk import DiskFiles

if TYPE_CHECKING:
    from ..web.blocking import Web
    from .web import GooglebotRules

_TIMEOUT = 60


class ReadingSession(ExitStack):
    def __init__(self, site: str, headers: Mapping[str, str] | None = None, user_agent: str | None = None) -> None:
        """`headers` go only to the origin of `site`."""
        super().__init__()
        if headers and not is_web_address(site):
            raise ConfigurationError(
                "--header is sent only to the site whose address you give, and this is no web address. "
                "Give the sitemap's http(s) URL, or leave --header out."
            )
        self._site, self._headers, self._user_agent = site, headers, user_agent

    @cached_property
    def folder(self) -> Path:
        try:
            return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="hugesitemap-")))
        except OSError as error:
            raise no_room(error) from error

    def files_at(self, target: str) -> SitemapFiles:
        check_readable_location(target, "the sitemap")
        if is_web_address(target):
            from .web import WebFiles

            return WebFiles(target, self._web, self.rules, self.folder)
        if bucket_place(target):
            from .bucket import BucketFiles

            return BucketFiles(target, self.folder)
        return DiskFiles(target)

    def sitemap_of(self, start_url: str) -> str:
        """A site that is served below a folder has no say in robots.txt, and keeps its sitemap in that folder."""
        from ...domain.web.response import FetchError

        site, own = origin_of(start_url), folder_of(start_url) + "sitemap.xml"
        with suppress(FetchError):
            if own != site + "sitemap.xml" and (found := self._web.get(own, max_bytes=1)).is_ok and not found.is_html:
                return own
        return site

    def inspect_pages(self, urls: list[str]) -> list[tuple[str, str] | None]:
        from .pages import inspect_pages

        return inspect_pages(self._web, self.rules, urls, logged_in=bool(self._headers))

    @cached_property
    def _web(self) -> Web:
        from ..web.blocking import Web

        web = Web(timeout=_TIMEOUT, user_agent=self._user_agent, headers=self._headers, headers_for=self._site)
        return self.enter_context(web)

    @cached_property
    def rules(self) -> GooglebotRules:
        from .web import GooglebotRules

        return GooglebotRules(self._web)


def no_room(error: OSError) -> SitemapError:
    return SitemapError(f"cannot work in the temporary folder: {error}. Free some space, or set TMPDIR.")
