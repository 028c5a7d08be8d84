"""Wiring of updates."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ..adapters.sitemap_lxml import write_sitemap
from ..application.ports import Source
from ..application.request import LOCK_WAIT
from ..application.update import run
from . import announcer_for, as_request, streamed

if TYPE_CHECKING:
    from ..adapters.config.models import SiteConfig
    from ..application.request import GenerateRequest
    from ..application.result import GenerateResult
    from ..domain.sitemap.batch import Batch


def update_sitemap(
    site: SiteConfig | GenerateRequest,
    rows: Iterable[object] | Source = (),
    removed: Iterable[object] | Source = (),
    *,
    watch: Callable[[Batch], object] | None = None,
) -> GenerateResult:
    """Lay changed rows over the published sitemap. Given none, it runs each query's `changes_sql`."""
    request = as_request(site)
    return run.update_sitemap(
        replace(request, lock_wait=request.lock_wait or LOCK_WAIT),
        _as_sources(rows),
        _as_sources(removed),
        write_sitemap=write_sitemap,
        announcer_for=announcer_for,
        watch=watch,
    )


def _as_sources(rows: Iterable[object] | Source) -> list[object]:
    if isinstance(rows, list | tuple):
        items = cast("list[object]", rows)
        if rows == () or (items and all(isinstance(each, Source) for each in items)):
            return list(items)
    return [streamed(rows)]
