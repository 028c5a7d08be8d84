"""An existing sitemap or feed as a list. An index stands for its children."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import IO

from ....domain.rows.columns import NODES
from ....domain.rows.table import PendingRows, RowTable, described
from ....domain.tally import Tally
from ....domain.validation.raw import RawBatch
from ...validation.entries import listed_entries

_LOSSY_FLAWS = ("element-unknown", "element-repeated")
_CHARACTERS_PER_NODE = 300
"""What an element weighs in memory, roughly."""


def sitemap_rows(target: str, stream: IO[bytes] | None, tally: Tally) -> Generator[PendingRows]:
    with closing(listed_entries(target, tally.warnings.append, stream=stream)) as batches:
        for batch in batches:
            for flaw in batch.flaws:
                if flaw.code in _LOSSY_FLAWS:
                    tally.drop("unused_tag", described(f"{batch.file}, line", flaw.line, flaw.detail))
            yield _pending(batch)


def _pending(batch: RawBatch) -> PendingRows:
    given = {"lastmod": batch.lastmods, "changefreq": batch.changefreqs, "priority": batch.priorities}
    columns: dict[str, Sequence[object]] = {
        "loc": batch.locs,
        **{key: each for key, each in given.items() if any(each)},
    }
    table = RowTable(f"{batch.file}, line", batch.lines, columns)
    if not any(batch.extensions):
        return table.packed()
    columns[NODES] = batch.extensions
    characters = sum(map(len, batch.locs)) + _CHARACTERS_PER_NODE * sum(map(len, batch.extensions))
    return PendingRows(partial(_as_it_is, table), characters)


def _as_it_is(table: RowTable, _: Tally) -> RowTable:
    return table
