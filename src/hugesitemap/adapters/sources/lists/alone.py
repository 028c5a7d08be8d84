"""A list or sitemap read on its own, with no site's settings."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timezone

from ....application.rows import SortingMeans, sorted_by_rules
from ....domain.rows.normaliser import RowRules
from ....domain.sitemap.batch import Batch
from ....domain.urls import folder_url, host_of
from . import ListSource
from .sitemap import sitemap_rows

_SILENCE = 600


def entries_of_list(
    location: str, base_url: str, means: SortingMeans, now: int, *, format: str | None = None
) -> Iterator[Batch]:
    """On any host, with times that have no zone in UTC. With the format "xml", `location` may be a folder or a site."""
    base = folder_url(base_url, "base_url")
    if format == "xml" and location != "-":
        pending = sitemap_rows(location, None, means.tally)
    else:
        pending = ListSource(location, format, may_be_empty=True).pending_rows(means.tally, _SILENCE)
    return sorted_by_rules(pending, RowRules(base, timezone.utc, now, frozenset([host_of(base)]), any_host=True), means)
