"""A Django app that publishes a project's `Sitemap` classes. docs/django.md describes it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .. import GenerateResult

__all__ = ["generate", "update", "urls_of"]


def generate(*, dry_run: bool = False, allow_shrink: bool = False, notify: bool = True) -> GenerateResult:
    """What `manage.py hugesitemap` does. Raises `SitemapError`."""
    from .. import generate_sitemap
    from .project import configured_site

    request = configured_site().request
    return generate_sitemap(replace(request, dry_run=dry_run, allow_shrink=allow_shrink, send_notifications=notify))


def update(saved: Iterable[object] = (), deleted: Iterable[object] = ()) -> GenerateResult:
    """Lay these objects' entries over the published sitemap. Call it once they are committed.

    A saved object that its class no longer lists is removed. `deleted` also takes URLs, as `urls_of` gives them.
    Raises `SitemapError`, or `TryAgainError` if another run would not end.
    """
    from .. import update_sitemap
    from .changes import changes_to
    from .project import configured_site

    site = configured_site()
    sources, removed = changes_to(site.sitemaps, list(saved), list(deleted))
    result = update_sitemap(site.request, rows=sources, removed=removed)
    result.warnings.extend(
        f"{each.label} has its own paging, so it cannot be updated. Its changes wait for the next full run."
        for each in site.sitemaps
        if each.has_own_paging
    )
    return result


def urls_of(*objects: object) -> list[str]:
    """In every section and language. Take them before an object is deleted or its address changes."""
    from .changes import possible_urls
    from .project import configured_site

    sitemaps = configured_site().sitemaps
    return sorted({url for each in objects for url in possible_urls(sitemaps, each)})
