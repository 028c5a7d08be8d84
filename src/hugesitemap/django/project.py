"""From the project's HUGESITEMAP setting to a request."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.utils.module_loading import import_string
from pydantic import ValidationError

from .. import ConfigurationError, GenerateRequest, Section
from ..adapters.config.models import SiteConfig
from ..application.request import LOCK_WAIT
from ..composition import request_for
from .sitemaps import ProjectSitemap, SitemapSource

_LONGEST_SECTION_NAME = 64


class Site(NamedTuple):
    request: GenerateRequest
    sitemaps: list[ProjectSitemap]


def configured_site() -> Site:
    request, given = checked_settings()
    sitemaps = [
        ProjectSitemap(name, _instance(each, request), request.base_url, request.max_silence)
        for name, each in given.items()
    ]
    sections = {section.name: section for section in request.sections}
    for each in sitemaps:
        sections.setdefault(each.section, Section(each.section, max_urls=min(each.limit, request.max_urls)))
    sources = [*(SitemapSource(each, each.all_rows) for each in sitemaps), *request.sources]
    return Site(replace(request, sources=sources, sections=list(sections.values())), sitemaps)


def checked_settings() -> tuple[GenerateRequest, dict[str, Any]]:
    """The request without the project's sitemaps, and those by the names of their sections."""
    given = getattr(settings, "HUGESITEMAP", None)
    if not isinstance(given, Mapping) or "sitemaps" not in given:
        raise ConfigurationError(
            'HUGESITEMAP must be a dict with "base_url", "output_path" and "sitemaps". Add it to your settings.'
        )
    keys = dict(cast("Mapping[str, Any]", given))
    sitemaps = _by_section(_imported(keys.pop("sitemaps")))
    try:
        site = SiteConfig.model_validate({"name": "django", "timezone": settings.TIME_ZONE} | _as_in_toml(keys))
    except ValidationError as error:
        from lib_layered_config import Config

        from ..adapters.config.problems import first_problem

        raise first_problem(Config({}, {}), ["HUGESITEMAP"], SiteConfig, error) from None
    return replace(request_for(site), lock_wait=LOCK_WAIT), sitemaps


def _as_in_toml(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as_in_toml(each) for key, each in cast("Mapping[str, Any]", value).items()}
    if isinstance(value, list | tuple):
        return [_as_in_toml(each) for each in cast("list[Any]", value)]
    return os.fspath(cast("os.PathLike[str]", value)) if isinstance(value, os.PathLike) else value


def _imported(value: Any) -> Any:
    try:
        return import_string(value) if isinstance(value, str) else value
    except ImportError as error:
        raise ConfigurationError(f"HUGESITEMAP.sitemaps: cannot import {value!r}: {error}.") from error


def _by_section(sitemaps: Any) -> dict[str, Any]:
    if not isinstance(sitemaps, Mapping) or not sitemaps:
        raise ConfigurationError(
            "HUGESITEMAP.sitemaps: give the dotted path of the dict that Django's sitemap view takes, "
            'such as "shop.urls.sitemaps" for {"products": ProductSitemap}.'
        )
    found: dict[str, Any] = {}
    for key, value in cast("Mapping[object, Any]", sitemaps).items():
        name = re.sub(r"[^A-Za-z0-9_-]", "-", str(key))[:_LONGEST_SECTION_NAME] or "-"
        if name.lower() in map(str.lower, found):
            raise ConfigurationError(f"HUGESITEMAP.sitemaps: two keys give the file name {name!r}. Rename {key!r}.")
        found[name] = _imported(value)
        if not _may_give_a_sitemap(found[name]):
            raise ConfigurationError(f"HUGESITEMAP.sitemaps: {key!r} is no Sitemap. Give a class or an instance.")
    return found


def _may_give_a_sitemap(given: object) -> bool:
    if isinstance(given, type):
        return issubclass(given, Sitemap)
    return isinstance(given, Sitemap) or callable(given)


def _instance(given: Callable[..., Any] | Any, request: GenerateRequest) -> Any:
    """Django's view calls a class with no arguments. Wagtail's passes these two."""
    if not callable(given):
        return given
    wanted, arguments = inspect.signature(given).parameters, dict[str, object]()
    if "request" in wanted:
        from django.test import RequestFactory

        url = urlsplit(request.base_url)
        port = str(url.port or (443 if url.scheme == "https" else 80))
        factory = RequestFactory(headers={"host": url.netloc})
        arguments["request"] = factory.get(url.path or "/", secure=url.scheme == "https", SERVER_PORT=port)
    if "alternates" in wanted and getattr(settings, "WAGTAIL_I18N_ENABLED", False):
        arguments["alternates"] = True
    return given(**arguments)
