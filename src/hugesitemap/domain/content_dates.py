"""A date that moves only when the content does, for built sites and crawls."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from .sitemap.dates import plausible_seconds, seconds_of, utc_text

DIGEST_LENGTH = 16
"""Digests are published. If what they cover changes, so must this, or every page would seem to have changed."""


class Version(NamedTuple):
    digest: str
    lastmod: str


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()[:DIGEST_LENGTH]


def content_date(digest: str, earlier: Version | None, claims: Sequence[str], now: int) -> str:
    """`claims` are the dates that the page, its builder or its server give, most trusted first. Any may be ""."""
    if earlier is not None and seconds_of(earlier.lastmod) >= plausible_seconds(now).stop:
        earlier = None  # A wrong clock gave that date.
    if earlier is not None and digest and len(digest) == len(earlier.digest) and digest != earlier.digest:
        return _date_of_change(earlier.lastmod, claims, now)
    return (earlier and earlier.lastmod) or next(filter(None, claims), "")


def _date_of_change(earlier: str, claims: Sequence[str], now: int) -> str:
    """Always later than `earlier`: a copy or a reproducible build may give new content an old date."""
    before = seconds_of(earlier)
    return next((claim for claim in claims if seconds_of(claim) > before), None) or utc_text(max(now, before + 1))
