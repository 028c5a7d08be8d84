"""An existing sitemap as a list. An index stands for its children, which lie beside it on disk."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from ...domain.columns import EXTENSION_COLUMNS
from ...domain.errors import SourceError
from ...domain.extension_rules import retired_tags, row_values
from ...domain.rows import Rows
from ...domain.secrets import mask
from ...domain.tally import Tally
from ...domain.urls import path_spelled_as
from ...domain.validation.raw import RawBatch
from ..sitemap_lxml.reader import SitemapReader
from ..sitemap_lxml.reader_any import open_sitemap

_DELTA = re.compile(r"-delta-\d{8}-\d{6}-\d+\.xml\.gz$")
_LOSSY_FLAWS = ("element-unknown", "element-repeated")


def sitemap_chunks(stream: BinaryIO, name: str, path: Path | None, tally: Tally) -> Iterator[Rows]:
    reader = SitemapReader(stream, name)
    if reader.kind == "urlset":
        yield from (_rows(batch, name, tally) for batch in reader.batches())
        return
    if path is None:
        raise SourceError(f"{name} holds a sitemap index. Give its path instead, so that its children can be found.")
    for child in _children(reader, name, path.parent):
        try:
            with child.open("rb") as file:
                entries = open_sitemap(file, str(child))
                if entries.kind == "sitemapindex":
                    raise SourceError(f"{name} names {child}, which is an index too. List that one by itself.")
                yield from (_rows(batch, str(child), tally) for batch in entries.batches())
        except OSError as error:
            raise SourceError(f"cannot read {child}, which {name} names: {error.strerror}.") from error


def _children(index: SitemapReader, name: str, folder: Path) -> list[Path]:
    urls: dict[Path, str] = {}
    for batch in index.batches():
        for url, line in zip(batch.locs, batch.lines, strict=True):
            if _DELTA.search(url):
                continue  # It repeats the shards, as they were at some earlier time.
            child = _file_for(url, folder)
            if child is None or urls.setdefault(child, url) != url:
                raise SourceError(
                    f"{name}, line {line} names {mask(url[:200])}, which has no file of its own in {folder}. "
                    "Put every child of the index beside it."
                )
    return list(urls)


def _file_for(url: str, folder: Path) -> Path | None:
    """The longest end of the URL's path that exists under the folder. It cannot lead out of it."""
    names = [path_spelled_as(segment) for segment in url.split("/")[-8:]]
    for start in range(len(names)):
        if not any(re.search(r"^\.{0,2}$|[/\\:\0]", each) for each in names[start:]):
            candidate = folder.joinpath(*names[start:])
            if os.path.isfile(candidate):
                return candidate
    return None


def _rows(batch: RawBatch, name: str, tally: Tally) -> Rows:
    place = f"{name}, line"
    for code, line, detail in batch.flaws:
        if code in _LOSSY_FLAWS:
            tally.skip("unused_tag", f"{place} {line}: {detail}")
    given = {"lastmod": batch.lastmods, "changefreq": batch.changefreqs, "priority": batch.priorities}
    columns: dict[str, Sequence[object]] = {
        "loc": batch.locs,
        **{key: each for key, each in given.items() if any(each)},
    }
    if any(batch.extensions):
        values = list(map(row_values, batch.extensions))
        columns |= {column: [row.get(column) for row in values] for column in EXTENSION_COLUMNS}
        for nodes, line in zip(batch.extensions, batch.lines, strict=True):
            # The column `images` has no room for these, so the normaliser cannot count them.
            for tag in (tag for node in nodes if node[0] == "image:image" for tag in retired_tags(node)):
                tally.skip("unused_tag", f"{place} {line}: {tag}")
    return Rows(place, batch.lines, columns)
