"""From saved and deleted objects to the rows and URLs of an update."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Model

from .. import SourceError
from .querysets import Items, can_be_narrowed, each_of
from .sitemaps import ProjectSitemap, Row, SitemapSource

_KEYS_PER_QUERY = 500


def changes_to(
    sitemaps: Sequence[ProjectSitemap], saved: list[Any], deleted: list[Any]
) -> tuple[list[SitemapSource], list[str]]:
    """Saved objects are read again through `items()`, so a task that runs late publishes nothing stale."""
    rows = {each: _listed_rows(each, saved) for each in sitemaps} if saved else {}
    gone = {each for each in deleted if isinstance(each, str)}
    for each in deleted:
        gone.update(() if isinstance(each, str) else possible_urls(sitemaps, each))
    for each in saved:
        with suppress(SourceError):  # A draft may have no address yet.
            gone.update(possible_urls(sitemaps, each))
    gone -= {row["loc"] for listed in rows.values() for row in listed}
    return [SitemapSource(each, listed.copy) for each, listed in rows.items() if listed], sorted(gone)


def possible_urls(sitemaps: Sequence[ProjectSitemap], given: Any) -> set[str]:
    """The URLs that each sitemap of its kind would give an object, listed or not."""
    urls: set[str] = set()
    failure = None
    for sitemap in sitemaps:
        if not sitemap.has_own_paging and _is_of_its_kind(sitemap.items(), given):
            try:
                own = _locs(sitemap.rows_for(Items([given]), every_language=True))
                urls |= own - _locs(sitemap.rows_for(Items()))  # get_urls may add some to every page.
            except SourceError as error:
                failure = error
    has_lost_its_key = isinstance(given, Model) and given.pk is None
    if has_lost_its_key and (failure or any("None" in url for url in urls)):
        raise SourceError(
            f"this {type(given).__name__} has no URL, because delete() has cleared its key. "
            "Take hugesitemap.django.urls_of(object) before deleting, and pass those URLs."
        ) from failure
    if failure and not urls:
        raise failure
    return urls


def _listed_rows(sitemap: ProjectSitemap, saved: list[Any]) -> list[Row]:
    if sitemap.has_own_paging:
        return []
    items = sitemap.items()
    with sitemap.in_default_language():
        if hasattr(items, "model"):
            saved = [each for each in saved if _shares_a_table(items.model, each)]
        if not can_be_narrowed(items):
            members = Items(item for item in each_of(items, _KEYS_PER_QUERY) if item in saved) if saved else None
            return sitemap.rows_for(members) if members else []
    keys = [each.pk for each in saved]
    parts = (keys[at : at + _KEYS_PER_QUERY] for at in range(0, len(keys), _KEYS_PER_QUERY))
    return [row for part in parts for row in sitemap.rows_for(items.filter(pk__in=part))]


def _is_of_its_kind(items: Any, given: Any) -> bool:
    if hasattr(items, "model"):
        return isinstance(given, items.model._meta.concrete_model)
    return not isinstance(given, str) and any(type(item) is type(given) for item in items)


def _shares_a_table(model: Any, given: Any) -> bool:
    """A child model has its parent's key."""
    if not isinstance(given, Model):
        return False
    one, other = model._meta.concrete_model, given._meta.concrete_model
    return other is not None and (issubclass(one, other) or issubclass(other, one))


def _locs(rows: list[Row]) -> set[str]:
    return {row["loc"] for row in rows if row["loc"]}
