"""Running a page's scripts in Chromium. Only this package's modules import Playwright."""

from __future__ import annotations

from importlib.util import find_spec

from ....application.web import Renderer
from ....domain.crawl.settings import CrawlSettings
from ....domain.errors import ConfigurationError


class BrowserRenderer:
    """An async context manager that lends a `Renderer`. Raises `ConfigurationError` if there is no browser."""

    def __init__(self, settings: CrawlSettings) -> None:
        if find_spec("playwright") is None:
            raise ConfigurationError(
                "rendering needs the 'browser' extra. Install the package 'playwright' beside this one."
            )
        from .renderer import SettlingRenderer

        self._renderer = SettlingRenderer(settings)

    async def __aenter__(self) -> Renderer:
        return self._renderer

    async def __aexit__(self, *_: object) -> None:
        await self._renderer.close()
