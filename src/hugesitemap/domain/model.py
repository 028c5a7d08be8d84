"""One sitemap entry, as users of the Python API give and receive it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from datetime import date


@dataclass(frozen=True, slots=True)
class SitemapEntry:
    """The fields are the columns of a row. A `lastmod` with no zone is in the request's `timezone`."""

    loc: str
    lastmod: date | str | None = None
    priority: float | None = None
    changefreq: str | None = None
    images: Sequence[str] = ()
    videos: Sequence[Mapping[str, object]] = ()
    news: Mapping[str, object] | None = None
    alternates: Mapping[str, str] | None = None
