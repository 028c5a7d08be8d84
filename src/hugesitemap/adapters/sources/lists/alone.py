"""A list or sitemap read on its own, with no site's settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import timezone
from typing import Any

from ....application.rows import SortingMeans, sorted_by_rules
from ....domain.rows.normaliser import RowRules
from ....domain.sitemap.batch import Batch
from ....domain.urls import folder_url, host_of
from . import ListSource
from .sitemap import sitemap_rows

_SILENCE = 600


def entries_of_list(
    location: str, base_url: str, means: SortingMeans, now: int, keys: Mapping[str, Any]
) -> Iterator[Batch]:
    """On any host, with times that have no zone in UTC. With the format "xml", `location` may be a folder or a site."""
    base = folder_url(base_url, "base_url")
    if keys.get("format") == "xml" and location != "-":
        pending = sitemap_rows(location, None, means.tally)
    else:
        pending = ListSource(location, **keys, may_be_empty=True).pending_rows(means.tally, _SILENCE)
    rules = RowRules(base, timezone.utc, now, frozenset([host_of(base)]), keys.get("date_format"), any_host=True)
    return sorted_by_rules(pending, rules, means)
