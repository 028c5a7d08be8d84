"""The one place that wires adapters to use cases. What only some runs need is imported when they need it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..adapters import filesystem, sitemap_lxml
from ..adapters.config.overwrites import refuse_overwrites
from ..application.request import LOCK_WAIT, SITE_KEYS, GenerateRequest, StrPath
from ..domain.filters import FilterSpec
from ..domain.locations import bucket_place
from ..domain.model import SitemapEntry

if TYPE_CHECKING:
    from ..adapters.config.models import SiteConfig
    from ..adapters.filesystem.explain import Explanation
    from ..application.generate import ContentSource
    from ..application.ports import Announcer, Source
    from ..application.publishing.output import Output, WriteSitemap
    from ..application.result import GenerateResult
    from ..domain.sitemap.batch import Batch


def directory_source(**options: Any) -> Source:
    if bucket_place(options["root"]):
        from ..adapters.sources.bucket import list_bucket

        return list_bucket(**options)
    return filesystem.walk_directory(**options)


def generate_sitemap(
    site: SiteConfig | GenerateRequest,
    *,
    content_source: ContentSource = directory_source,
    write_sitemap: WriteSitemap = sitemap_lxml.write_sitemap,
    watch: Callable[[Batch], object] | None = None,
) -> GenerateResult:
    """Publish one site's sitemap. Raises `SitemapError`, with the cause and the remedy."""
    from ..application import generate

    return generate.generate_sitemap(
        as_request(site),
        content_source=content_source,
        write_sitemap=write_sitemap,
        announcer_for=announcer_for,
        watch=watch,
    )


def as_request(site: SiteConfig | GenerateRequest) -> GenerateRequest:
    request = site if isinstance(site, GenerateRequest) else request_for(site)
    refuse_overwrites([request], {}, [])
    return replace(request, sources=list(map(streamed, request.sources)))


def streamed(source: Any) -> Any:
    if "django.db.models" not in sys.modules:
        return source
    from ..adapters.sources.django_rows import as_source

    return as_source(source)


def explain_path(request: GenerateRequest, path: StrPath) -> list[Explanation]:
    from ..adapters.filesystem import explain

    return explain.explain_path(request, path)


def request_for(site: SiteConfig) -> GenerateRequest:
    filters = site.filters
    return GenerateRequest(
        site.base_url,
        site.output_path,
        name=site.name,
        other_outputs=site.other_outputs,
        **{key.name: getattr(site, key.name) for key in SITE_KEYS},
        directories=[each.settings() for each in site.directories],
        explicit_entries=[SitemapEntry(**each.model_dump()) for each in site.explicit_urls],
        filter_spec=FilterSpec(
            keep_patterns=filters.keep, patterns=filters.ignore, **filters.model_dump(exclude={"keep", "ignore"})
        ),
        sources=_sources(site),
        # Cron starts the nightly run in the same second as an update, which must not keep it out.
        lock_wait=LOCK_WAIT if any("changes_sql" in query.given() for query in site.queries) else 0,
        sections=[each.settings() for each in site.sections],
        delta_keep=site.delta.keep if site.delta else None,
        notify=site.notify and site.notify.settings(),
    )


def _sources(site: SiteConfig) -> list[Source]:
    sources: list[Source] = []
    if site.lists:
        from ..adapters.sources.lists import ListSource

        sources += [ListSource(**each.given()) for each in site.lists]
    if site.queries:
        from ..adapters.sources.query import QuerySource

        sources += [QuerySource(**each.given()) for each in site.queries]
    if site.crawls:
        from ..adapters.sources.crawl import CrawlSource

        sources += [CrawlSource(**each.given()) for each in site.crawls]
    return sources


def announcer_for(output: Output) -> Announcer:
    from .notify import announcer_of

    return announcer_of(output)
