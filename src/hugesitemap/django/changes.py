"""From saved and deleted objects to the rows and URLs of an update."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Model, Q, SlugField

from .. import SourceError
from .querysets import Items, can_be_narrowed, each_of
from .sitemaps import ProjectSitemap, Row, SitemapSource

_PER_QUERY = 200


def changes_to(
    sitemaps: Sequence[ProjectSitemap], saved: list[Any], deleted: list[Any]
) -> tuple[list[SitemapSource], list[str]]:
    """Saved objects are read again through `items()`, so a task that runs late publishes nothing stale."""
    rows = {each: _listed_rows(each, saved, deleted) for each in sitemaps}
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


def _listed_rows(sitemap: ProjectSitemap, saved: list[Any], deleted: list[Any]) -> list[Row]:
    """Those of the saved objects, and of any with the same slug: a draft's or another site's must not cost its URL."""
    if sitemap.has_own_paging:
        return []
    items = sitemap.items()
    with sitemap.in_default_language():
        if hasattr(items, "model"):
            saved, deleted = (
                [each for each in some if _shares_a_table(items.model, each)] for some in (saved, deleted)
            )
        if not can_be_narrowed(items):
            members = Items(item for item in each_of(items, _PER_QUERY) if item in saved) if saved else None
            return sitemap.rows_for(members) if members else []
        slugs = [each.name for each in items.model._meta.fields if isinstance(each, SlugField) or each.name == "slug"]
        rows: list[Row] = []
        for at in range(0, len(given := saved + deleted), _PER_QUERY):
            part = given[at : at + _PER_QUERY]
            alike = Q(*((f"{name}__in", _values(part, name)) for name in ("pk", *slugs)), _connector=Q.OR)
            rows += sitemap.rows_for(items.filter(alike).exclude(pk__in=_values(deleted, "pk")))
        return rows


def _values(objects: list[Any], name: str) -> list[Any]:
    """A deleted object cannot load a field that was deferred."""
    values = (each.pk if name == "pk" else each.__dict__.get(name) for each in objects)
    return [value for value in values if value not in (None, "")]


def _is_of_its_kind(items: Any, given: Any) -> bool:
    if hasattr(items, "model"):
        return isinstance(given, items.model._meta.concrete_model)
    return not isinstance(given, str) and any(type(item) is type(given) for item in items)


def _shares_a_table(model: Any, given: Any) -> bool:
    """A child model has its parent's key."""
    other = getattr(getattr(given, "_meta", None), "concrete_model", None)
    return other is not None and (isinstance(given, model._meta.concrete_model) or issubclass(model, other))


def _locs(rows: list[Row]) -> set[str]:
    return {row["loc"] for row in rows if row["loc"]}
