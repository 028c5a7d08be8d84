"""Entries as values for a program to use."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from ..model import SitemapEntry
from ..sitemap.dates import date_form, moment_of
from ..sitemap.extension_rules import row_values
from .fields import is_priority
from .raw import RawBatch


def sitemap_entries(batch: RawBatch) -> Iterator[SitemapEntry]:
    priorities = {text: float(text) for text in set(batch.priorities) if is_priority(text)}
    for loc, lastmod, changefreq, priority, nodes in batch.rows():
        if loc:
            extensions = row_values(nodes) if nodes else {}
            yield SitemapEntry(loc, _lastmod(lastmod), priorities.get(priority), changefreq or None, **extensions)


def _lastmod(text: str) -> date | str | None:
    """A day is a `date` and a time with a zone a `datetime`. Anything else stays text."""
    if date_form(text) not in ("whole", "no-seconds"):
        return text or None
    return moment_of(text) if "T" in text else date.fromisoformat(text)
