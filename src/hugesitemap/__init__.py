"""Sitemaps for very large sites.

Names are imported on first use: worker processes and `--help` should not pay for the whole library.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .adapters.about import print_info
    from .adapters.config.loader import get_config
    from .adapters.config.site_loader import load_sites
    from .adapters.sources.crawl import CrawlSource
    from .adapters.sources.lists import ListSource
    from .adapters.sources.query import QuerySource
    from .application.directory import DirectoryRequest
    from .application.request import GenerateRequest
    from .application.result import GenerateResult
    from .application.rows import IterableSource
    from .composition import generate_sitemap
    from .composition.awaitable import generate_sitemap_async
    from .composition.update import update_sitemap
    from .composition.validate import read_sitemap, validate_sitemap
    from .domain.errors import (
        ConfigurationError,
        PublishError,
        SitemapError,
        SourceError,
        TryAgainError,
        UnreadableSitemapError,
    )
    from .domain.filters import FilterSpec
    from .domain.model import SitemapEntry
    from .domain.notify import NotifySettings
    from .domain.sections import Section

__all__ = [
    "ConfigurationError",
    "CrawlSource",
    "DirectoryRequest",
    "FilterSpec",
    "GenerateRequest",
    "GenerateResult",
    "IterableSource",
    "ListSource",
    "NotifySettings",
    "PublishError",
    "QuerySource",
    "Section",
    "SitemapEntry",
    "SitemapError",
    "SourceError",
    "TryAgainError",
    "UnreadableSitemapError",
    "generate_sitemap",
    "generate_sitemap_async",
    "get_config",
    "load_sites",
    "print_info",
    "read_sitemap",
    "update_sitemap",
    "validate_sitemap",
]

_HOMES = {
    "ConfigurationError": ".domain.errors",
    "CrawlSource": ".adapters.sources.crawl",
    "DirectoryRequest": ".application.directory",
    "FilterSpec": ".domain.filters",
    "GenerateRequest": ".application.request",
    "GenerateResult": ".application.result",
    "IterableSource": ".application.rows",
    "ListSource": ".adapters.sources.lists",
    "NotifySettings": ".domain.notify",
    "PublishError": ".domain.errors",
    "QuerySource": ".adapters.sources.query",
    "Section": ".domain.sections",
    "SitemapEntry": ".domain.model",
    "SitemapError": ".domain.errors",
    "SourceError": ".domain.errors",
    "TryAgainError": ".domain.errors",
    "UnreadableSitemapError": ".domain.errors",
    "generate_sitemap": ".composition",
    "generate_sitemap_async": ".composition.awaitable",
    "get_config": ".adapters.config.loader",
    "load_sites": ".adapters.config.site_loader",
    "print_info": ".adapters.about",
    "read_sitemap": ".composition.validate",
    "update_sitemap": ".composition.update",
    "validate_sitemap": ".composition.validate",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
