"""The entries of a whole set of sitemaps, as its files have them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from ...domain.sitemap.extensions import Node
from ...domain.urls import spell
from ...domain.validation.findings import Findings
from ...domain.validation.places import MOST_FILES, MOST_LEVELS, Place
from ...domain.validation.raw import RawBatch, RefusedFileError
from .ports import OpenSitemap, SitemapStore


class Listing:
    """Raises `UnreadableSitemapError` rather than end early: a short list would pass for a smaller site."""

    def __init__(self, store: SitemapStore, open_file: Callable[[str, str], AbstractContextManager[OpenSitemap]]):
        self._store = store
        self._open_file = open_file
        self._seen: dict[str, str] = {}

    def batches(self) -> Iterator[RawBatch]:
        for place in self._store.entry_points(Findings()):
            yield from self._read(place)

    def _read(self, place: Place) -> Iterator[RawBatch]:
        if place.name in place.ancestors:
            raise RefusedFileError(place.ancestors[0], "index-loop", f"it leads back to {place.name}", place.line)
        if place.name in self._seen:
            if (first := self._seen[place.name]) != place.url:
                raise RefusedFileError(place.name, "child-missing", f"it cannot be both {first} and {place.url}")
            return
        if len(self._seen) >= MOST_FILES or len(place.ancestors) >= MOST_LEVELS:
            raise RefusedFileError(
                place.name, "too-many-files", f"it is past {MOST_FILES:,} files or {MOST_LEVELS} levels"
            )
        self._seen[place.name] = place.url
        path, place = self._store.fetch(place)
        try:
            with self._open_file(path, place.name) as sitemap:
                if not sitemap.is_index:
                    yield from sitemap.batches
                    return
                children = self._children(place, sitemap.batches)
        finally:
            self._store.release(path)
        yield from self._read_children(children, sitemap.is_ours)

    def _children(self, index: Place, batches: Iterator[RawBatch]) -> list[Place]:
        children: list[Place] = []
        for batch in batches:
            for loc, line in zip(batch.locs, batch.lines, strict=True):
                if not (url := loc and spell(loc, index.url or None)):
                    raise RefusedFileError(index.name, "loc-invalid", f"{loc[:200]!r} is no sitemap's URL", line)
                children.append(Place(self._store.name_of(url, index), url, index.site, index, line))
            if len(children) > MOST_FILES:
                raise RefusedFileError(index.name, "too-many-files", f"it lists over {MOST_FILES:,} files")
        return [child for child in children if not child.is_delta]

    def _read_children(self, children: list[Place], ours: bool) -> Iterator[RawBatch]:
        """Our news files repeat URLs of our shards, so each article is put back on the entry that it came from."""
        news: dict[str, list[Node]] = {}
        for child in children:
            for batch in self._read(child) if ours and child.is_named_as_our_news else ():
                for loc, nodes in zip(batch.locs, batch.extensions, strict=True):
                    news[loc] = [node for node in nodes if node[0] == "news:news"]
        for child in children:
            for batch in self._read(child):
                if news:
                    pairs = zip(batch.locs, batch.extensions, strict=True)
                    batch.extensions = [[*nodes, *news[loc]] if loc in news else nodes for loc, nodes in pairs]
                yield batch
