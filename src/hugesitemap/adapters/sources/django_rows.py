"""What a Django project passes as a plain source. Import it only where Django is loaded."""

from __future__ import annotations

from typing import Any, cast

from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.db.models import Manager, QuerySet
from django.urls import NoReverseMatch, reverse

from ...application.rows import IterableSource
from ...domain.errors import ConfigurationError

_ROWS_AT_ONCE = 5_000


def as_source(given: Any) -> object:
    if isinstance(given, QuerySet | Manager):
        queryset = cast("Any", given)
        # Iterating it directly would keep every row in its cache.
        return IterableSource(queryset.iterator(chunk_size=_ROWS_AT_ONCE), name=queryset.model._meta.label)
    if isinstance(given, Sitemap) or (isinstance(given, type) and issubclass(given, Sitemap)):
        raise ConfigurationError(
            "a Sitemap class is no source. Name it in HUGESITEMAP, for the app hugesitemap.django."
        )
    if isinstance(given, list | tuple) and settings.configured and getattr(settings, "ROOT_URLCONF", None):
        return list(map(_path_if_a_view, cast("list[object]", given)))
    return cast("object", given)


def _path_if_a_view(item: object) -> object:
    """Only Django can tell the view "about" from the path."""
    if not isinstance(item, str) or "/" in item:
        return item
    try:
        return reverse(item)
    except NoReverseMatch:
        return item
