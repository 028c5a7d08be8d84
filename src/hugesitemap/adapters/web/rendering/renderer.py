"""Which pages go to the browser, and what their settled form means for the crawl."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ....application.web import RenderedSite
from ....domain.crawl.settings import CrawlSettings
from ....domain.web.page import MAX_PAGE_BYTES
from ....domain.web.response import FetchError, Response
from .chromium import Chromium
from .missing import MissingPages
from .tab import Visit
from .traffic import Log, Traffic
from .views import View

_FIRST_SAMPLES = 2
_SAMPLE_EVERY = 100
_MOST_TEMPLATES = 10_000


class _Rendering(NamedTuple):
    response: Response
    view: View | None
    """None for a redirect."""
    log: Log


@dataclass
class _Template:
    """What is known of the pages that load the same scripts."""

    pages: int = 0
    samples_under_way: int = 0
    needs_browser: bool = False
    sample_ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def wants_a_sample(self) -> bool:
        number = self.pages + self.samples_under_way
        return number < _FIRST_SAMPLES or number % _SAMPLE_EVERY == 0


class SettlingRenderer:
    def __init__(self, settings: CrawlSettings) -> None:
        self._always = settings.render == "always"
        self._browser = Chromium(settings)
        self._traffic = Traffic(settings)
        self._templates: defaultdict[int, _Template] = defaultdict(_Template)
        self._missing = MissingPages(settings.url, self._view_of)

    async def close(self) -> None:
        await self._missing.close()
        await self._traffic.close()
        await self._browser.close()

    async def settled(self, response: Response, site: RenderedSite) -> Response | None:
        served = View.of(response)
        rendering = await self._render_if_needed(response, served, site)
        if rendering is None:
            return response
        settled, view, log = rendering
        if view is None:
            self._missing.note_redirect(response.url, settled.headers["location"])
            return settled
        if not view.adds_to(served) and not served.page.is_shell:
            return settled if self._always else response
        if view.is_short and (status := log.status_of_own_data(response.url, among=(401, 403))):
            return Response(response.url, status, {})  # So it is judged like any page that turns a visitor away.
        is_missing = await self._missing.include(view, log, site)
        if (is_missing or view.is_empty) and log.failed_elsewhere:
            raise FetchError(f"its scripts need {log.failed_elsewhere[0]}")
        if view.is_empty and not is_missing and not view.page.links:
            raise FetchError("; ".join(["it stays empty after its scripts have run", *log.denied[:1]]))
        return None if is_missing else settled

    async def _render_if_needed(self, response: Response, served: View, site: RenderedSite) -> _Rendering | None:
        if not served.has_scripts and not self._always:
            return None
        if self._always or served.is_short or served.has_unfilled_mount:
            return await self._render(response, site)
        if len(self._templates) > _MOST_TEMPLATES:
            self._templates.clear()
        template = self._templates[served.template]
        # Pages wait for the samples' verdict, so that none slips by unrendered.
        while template.samples_under_way and not (template.needs_browser or template.wants_a_sample):
            template.sample_ended.clear()
            await template.sample_ended.wait()
        if template.needs_browser:
            return await self._render(response, site)
        rendering = None
        if template.wants_a_sample:
            template.samples_under_way += 1
            try:
                rendering = await self._render(response, site)
            finally:
                template.samples_under_way -= 1
                template.sample_ended.set()
            template.needs_browser |= rendering.view is None or rendering.view.adds_to(served)
        template.pages += 1
        return rendering

    async def _render(self, response: Response, site: RenderedSite) -> _Rendering:
        log, views = Log(), dict[bytes, View]()

        def view_of(html: bytes) -> View:
            if html not in views:
                views[html] = View.of(_with_html(response, html))
            return views[html]

        visit = Visit(
            response, lambda request: self._traffic.answer(request, site, log), lambda html: view_of(html).is_empty
        )
        shown = await self._browser.show(visit)
        if log.failed_in_scope:
            raise FetchError(f"its scripts need {log.failed_in_scope[0]}")
        # Apps tidy their address, by a slash or a parameter, without meaning another page.
        if shown.has_left or _bare(shown.url) != _bare(response.url):
            return _Rendering(Response(response.url, 302, {"location": shown.url}), None, log)
        return _Rendering(_with_html(response, shown.html), view_of(shown.html), log)

    async def _view_of(self, response: Response, site: RenderedSite) -> View | None:
        return (await self._render(response, site)).view


def _with_html(response: Response, html: bytes) -> Response:
    """The shell's date and tag say nothing about what its scripts show."""
    headers = {name: value for name, value in response.headers.items() if name not in ("etag", "last-modified")}
    headers["content-type"] = "text/html; charset=utf-8"
    is_cut = response.truncated or len(html) > MAX_PAGE_BYTES
    return replace(response, headers=headers, body=b"<!doctype html>" + html[:MAX_PAGE_BYTES], truncated=is_cut)


def _bare(url: str) -> str:
    return url.partition("?")[0].rstrip("/")
