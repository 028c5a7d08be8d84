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
    from .application.request import DirectoryRequest, GenerateRequest
    from .application.result import GenerateResult
    from .composition import generate_sitemap
    from .domain.errors import SitemapError
    from .domain.filters import FilterSpec
    from .domain.model import SitemapEntry
    from .domain.sections import Section

__all__ = [
    "DirectoryRequest",
    "FilterSpec",
    "GenerateRequest",
    "GenerateResult",
    "Section",
    "SitemapEntry",
    "SitemapError",
    "generate_sitemap",
    "get_config",
    "load_sites",
    "print_info",
]

_HOMES = {
    "DirectoryRequest": ".application.request",
    "FilterSpec": ".domain.filters",
    "GenerateRequest": ".application.request",
    "GenerateResult": ".application.result",
    "Section": ".domain.sections",
    "SitemapEntry": ".domain.model",
    "SitemapError": ".domain.errors",
    "generate_sitemap": ".composition",
    "get_config": ".adapters.config.loader",
    "load_sites": ".adapters.config.site_loader",
    "print_info": ".adapters.about",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
