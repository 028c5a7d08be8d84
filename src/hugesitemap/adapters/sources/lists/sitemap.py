"""An existing sitemap as a list. An index stands for its children, which lie beside it on disk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from ....application.validate.listing import Listing
from ....domain.errors import SourceError
from ....domain.rows.columns import EXTENSION_COLUMNS
from ....domain.rows.normaliser import Rows
from ....domain.sitemap.extension_rules import retired_tags, row_values
from ....domain.tally import Tally
from ....domain.validation.raw import RawBatch
from ...sitemap_lxml.reader import SitemapReader
from ...validation.disk import DiskStore
from ...validation.files import OpenFile, open_file

_LOSSY_FLAWS = ("element-unknown", "element-repeated")


def sitemap_rows(stream: BinaryIO, name: str, path: Path | None, tally: Tally) -> Iterator[Rows]:
    reader = SitemapReader(stream, name)
    if reader.kind == "urlset":
        yield from (_rows(batch, name, tally) for batch in reader.batches())
        return
    if path is None:
        raise SourceError(f"{name} holds a sitemap index. Give its path instead, so that its children can be found.")

    def open_child(child_path: str, child_name: str) -> AbstractContextManager[OpenFile]:
        nonlocal name
        name = child_name
        return open_file(child_path, child_name)

    for batch in Listing(DiskStore(str(path)), open_child).batches():
        yield _rows(batch, name, tally)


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
