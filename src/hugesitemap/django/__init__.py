"""A Django app that publishes a project's `Sitemap` classes. docs/django.md describes it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .. import GenerateResult

__all__ = ["generate", "urls_of"]


def generate(*, dry_run: bool = False, allow_shrink: bool = False, notify: bool = True) -> GenerateResult:
    """What `manage.py hugesitemap` does. Raises `SitemapError`."""
    from .. import generate_sitemap
    from .project import configured_site

    request = configured_site().request
    return generate_sitemap(replace(request, dry_run=dry_run, allow_shrink=allow_shrink, send_notifications=notify))


def urls_of(*objects: object) -> list[str]:
    """In every section and language. Take them before an object is deleted or its address changes."""
    from .changes import possible_urls
    from .project import configured_site

    sitemaps = configured_site().sitemaps
    return sorted({url for each in objects for url in possible_urls(sitemaps, each)})
