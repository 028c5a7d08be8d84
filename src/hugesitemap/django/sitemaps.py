"""One of the project's `Sitemap` objects as a source of rows."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.core.exceptions import ImproperlyConfigured, ObjectDoesNotExist
from django.core.paginator import EmptyPage, Page, Paginator
from django.utils import translation

from .. import IterableSource, SitemapError, SourceError
from ..application.sources import SourceFacts
from .patience import queries_end_within
from .querysets import Items, parts_of

if TYPE_CHECKING:
    from ..application.ports import Workspace
    from ..domain.sitemap.batch import Batch

Row = dict[str, Any]

_PART_ITEMS = 1_000
_PAGING = ("paginator", "_items")
_URL_MAKING = ("get_urls", "_urls", "_location", "_get")


class ProjectSitemap:
    def __init__(self, section: str, sitemap: Any, base_url: str, max_silence: float) -> None:
        self.section = section
        self.label = f"the sitemap {section!r}"
        self.limit: int = sitemap.limit
        self.may_be_empty = bool(getattr(sitemap, "may_be_empty", False))
        self._sitemap = copy.copy(sitemap)  # Requests in other threads may be using the project's own.
        self._base = urlsplit(base_url)
        self._max_silence = max_silence

    @cached_property
    def domain(self) -> str:
        with self.in_default_language():
            return self._sitemap.get_domain(self._site)

    @contextmanager
    def in_default_language(self) -> Generator[None]:
        """Also gives whatever the project's code raises the name of its sitemap."""
        try:
            with translation.override(settings.LANGUAGE_CODE):
                yield
        except SitemapError:
            raise
        except Exception as error:
            raise SourceError(
                f"{self.label} stopped with {type(error).__name__}: {error}. The published sitemap was left as it is."
            ) from error

    def items(self) -> Any:
        with self.in_default_language():
            return self._sitemap.items()

    @property
    def has_own_paging(self) -> bool:
        return self._overrides(_PAGING)

    def all_rows(self) -> Iterator[Row]:
        # Each part is made in one go, because the caller reads other sources in between, in its own language.
        parts = self._own_pages() if self.has_own_paging else self._parts()
        while True:
            with queries_end_within(self._max_silence, self.label), self.in_default_language():
                rows = next(parts, None)
            if rows is None:
                return
            yield from rows

    def rows_for(self, items: Iterable[Any], *, every_language: bool = False) -> list[Row]:
        """`every_language` goes beyond `get_languages_for_item`, to the URLs that the items may once have had."""
        with self.in_default_language():
            return self._rows(items, 1, every_language)

    def _own_pages(self) -> Iterator[list[Row]]:
        for number in self._sitemap.paginator.page_range:
            yield self._asked(self._sitemap, number)

    def _parts(self) -> Iterator[list[Row]]:
        # An overridden get_urls may make use of the page's number, so it gets as many pages as from Django's view.
        size = _PART_ITEMS
        if self._overrides(["get_urls"]):
            size = max(1, self.limit // (len(self._sitemap._languages()) or 1)) if self._sitemap.i18n else self.limit
        for number, part in enumerate(parts_of(self._sitemap.items(), size), 1):
            yield self._rows(part, number, every_language=False)

    def _rows(self, items: Any, number: int, every_language: bool) -> list[Row]:
        if not self._overrides(_URL_MAKING):
            return self._stock_rows(list(items), every_language)
        if self._sitemap.i18n:
            items = Items((item, code) for item in items for code in self._languages_of(item, every_language))
        self._pinned.paginator = _OnePage(items, self.limit)
        with suppress(EmptyPage):
            return self._asked(self._pinned, number)
        return []

    @cached_property
    def _pinned(self) -> Any:
        """A copy whose paginator can be set."""
        pinned = copy.copy(self._sitemap)
        pinned.__class__ = type(pinned.__class__.__name__, (pinned.__class__,), {"paginator": None})
        return pinned

    def _asked(self, sitemap: Any, number: int) -> list[Row]:
        return [
            _row(
                url["location"] and str(url["location"]),
                url.get("lastmod"),
                url.get("changefreq"),
                url.get("priority"),
                {str(each["lang_code"]): str(each["location"] or "") for each in url.get("alternates") or ()},
            )
            for url in sitemap.get_urls(page=number, site=self._site, protocol=self._base.scheme)
        ]

    def _stock_rows(self, items: Sequence[Any], every_language: bool) -> list[Row]:
        """What `get_urls` gives. But that switches language for every URL, and works out each alternate anew."""
        sitemap = self._sitemap
        origin = f"{sitemap.get_protocol(self._base.scheme)}://{self.domain}"
        location, *others = map(self._getter, ("location", "lastmod", "changefreq", "priority"))
        values = zip(*(map(each, items) for each in others), strict=True)
        if not sitemap.i18n:
            return [_row(f"{origin}{location(item)}", *each) for item, each in zip(items, values, strict=True)]
        versions = [dict.fromkeys(self._languages_of(item, every_language), "") for item in items]
        by_language: dict[str, list[tuple[Any, dict[str, str]]]] = defaultdict(list)
        for item, urls in zip(items, versions, strict=True):
            for code in urls:
                by_language[code].append((item, urls))
        for code, members in by_language.items():
            with translation.override(code):
                for item, urls in members:
                    urls[code] = f"{origin}{location(item)}"
        default = settings.LANGUAGE_CODE
        rows: list[Row] = []
        for urls, (lastmod, changefreq, priority) in zip(versions, values, strict=True):
            alternates = urls if sitemap.alternates else None
            if alternates and sitemap.x_default and default in urls:
                alternates = urls | {"x-default": urls[default].replace(f"/{default}/", "/", 1)}
            shared = _row("", lastmod, changefreq, priority, alternates)
            rows += [shared | {"loc": url} for url in urls.values()]
        return rows

    def _getter(self, name: str) -> Callable[[Any], Any]:
        attribute = getattr(self._sitemap, name, None)
        return attribute if callable(attribute) else lambda _: attribute

    def _languages_of(self, item: Any, every_language: bool) -> Iterable[str]:
        own = self._sitemap.get_languages_for_item(item)
        return dict.fromkeys([*own, *self._sitemap._languages()]) if every_language else own

    def _overrides(self, names: Iterable[str]) -> bool:
        kind, own = self._sitemap.__class__, self._sitemap.__dict__
        return any(name in own or getattr(kind, name) is not getattr(Sitemap, name) for name in names)

    @cached_property
    def _site(self) -> Any:
        """The sites framework's, if there is one. Its domain is often still example.com, so `base_url` decides."""
        site: Any = SimpleNamespace(name=self._base.netloc)
        if apps.is_installed("django.contrib.sites"):
            sites: Any = apps.get_model("sites.Site").objects
            with suppress(ObjectDoesNotExist, ImproperlyConfigured):
                has_id = getattr(settings, "SITE_ID", None)
                site = copy.copy(sites.get_current() if has_id else sites.get(domain__iexact=self._base.netloc))
        site.domain = self._base.netloc
        return site


@dataclass(frozen=True)
class SitemapSource:
    sitemap: ProjectSitemap
    rows: Callable[[], Iterable[Mapping[str, Any]]]

    @property
    def facts(self) -> SourceFacts:
        sitemap = self.sitemap
        identity = f"django {sitemap.section}"
        return SourceFacts(identity, sitemap.label, sitemap.may_be_empty, (sitemap.domain,), sitemap.section)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return IterableSource(self.rows()).batches(workspace)


class _OnePage(Paginator):  # pyright: ignore[reportMissingTypeArgument]
    def page(self, number: Any) -> Any:
        whole: Any = self
        return Page(whole.object_list, number, whole)

    def _check_object_list_is_ordered(self) -> None:
        """Order does not matter where nothing is cut by offset."""


def _row(loc: str, lastmod: Any, changefreq: Any, priority: Any, alternates: dict[str, str] | None = None) -> Row:
    """Workers cannot import the project, so its enums and lazy strings become text."""
    return {
        "loc": loc,
        "lastmod": lastmod,
        "changefreq": str(changefreq) if changefreq else None,
        "priority": None if priority in (None, "") else str(priority),
        "alternates": alternates or None,
    }
