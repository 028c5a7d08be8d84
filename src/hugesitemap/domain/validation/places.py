"""Where a sitemap is, and how we came to it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath

from ..publishing.naming import Naming

MOST_LEVELS = 4
"""Of files below one another. The protocol allows two."""

MOST_FILES = 100_000


@dataclass(frozen=True)
class Place:
    name: str
    """A path or a spelled URL."""
    url: str = ""
    """Where it is published, as far as we know."""
    site: str = ""
    """The root of the site whose robots.txt vouches for it."""
    parent: Place | None = None
    line: int = 0
    """Of its entry in the parent."""
    moved_to: str = ""
    """Where redirects led."""

    @property
    def ancestors(self) -> list[str]:
        return [self.parent.name, *self.parent.ancestors] if self.parent else []

    @property
    def is_delta(self) -> bool:
        """By its own name alone, since the index may have been copied under another."""
        stem, found, _ = (name := PurePath(self.name).name).rpartition("-delta-")
        part = Naming(stem, Naming.of(name).suffix, gzip=True).part_of(name) if found else None
        return part is not None and part.kind == "delta"

    @property
    def is_named_as_our_news(self) -> bool:
        part = self.parent and Naming.of(PurePath(self.parent.name).name).part_of(PurePath(self.name).name)
        return part is not None and part.kind == "news"

    @property
    def scopes(self) -> tuple[str, ...]:
        """The prefixes under which it may list URLs."""
        urls = filter(None, (self.site, self.url, self.moved_to))
        return tuple(url.partition("?")[0].rpartition("/")[0] + "/" for url in urls)
