"""The entries of a whole set of sitemaps, as its files have them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import NoReturn

from ...domain.sitemap.extensions import Node
from ...domain.validation.findings import Findings
from ...domain.validation.places import Place
from ...domain.validation.raw import RawBatch, RefusedFileError
from ...domain.validation.traversal import Traversal
from .ports import Sitemap, SitemapFiles


class SetReader:
    """Raises `UnreadableSitemapError` rather than end early: a short list would pass for a smaller site."""

    def __init__(self, files: SitemapFiles, open_place: Callable[[Place], AbstractContextManager[Sitemap]]) -> None:
        self._files = files
        self._open_place = open_place
        self._traversal = Traversal(_refuse, files.name_of)

    def batches(self) -> Iterator[RawBatch]:
        """An index gives only its flaws."""
        findings = Findings()
        entry_points = self._files.entry_points(findings)
        for finding in findings.ranked():
            if finding.rule.severity == "error":
                _refuse(finding.code, *finding.examples[0][:3])
        for entry_point in entry_points:
            for place in self._traversal.start([entry_point]):
                yield from self._read(place)

    def _read(self, place: Place) -> Iterator[RawBatch]:
        children: list[Place] = []
        with self._open_place(place) as sitemap:
            for batch in sitemap.batches():
                if sitemap.is_index:
                    children += self._traversal.children(place, batch.locs, batch.lines)
                if batch.flaws or not sitemap.is_index:
                    yield RawBatch(flaws=batch.flaws, file=batch.file) if sitemap.is_index else batch
        news_files = [child for child in children if sitemap.is_ours and child.is_named_as_our_news]
        articles = self._articles(news_files)
        for child in children:
            for batch in () if child.is_delta or child in news_files else self._read(child):
                if articles:
                    pairs = zip(batch.locs, batch.extensions, strict=True)
                    batch.extensions = [[*nodes, *articles[loc]] if loc in articles else nodes for loc, nodes in pairs]
                yield batch

    def _articles(self, news_files: list[Place]) -> dict[str, list[Node]]:
        """Our news files repeat URLs of our shards, so each article is put back on the entry that it came from."""
        return {
            loc: [node for node in nodes if node[0] == "news:news"]
            for file in news_files
            for batch in self._read(file)
            for loc, nodes in zip(batch.locs, batch.extensions, strict=True)
        }


def _refuse(code: str, file: str, line: int, detail: str) -> NoReturn:
    raise RefusedFileError(file, code, detail, line)
