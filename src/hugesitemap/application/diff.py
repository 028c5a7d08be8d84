"""How two sorted streams of entries differ."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..domain.publishing.changes import ADDED, CHANGED, REMOVED
from ..domain.sitemap.batch import Batch
from ..domain.sitemap.dates import seconds_of
from ..domain.sitemap.extension_rules import row_values
from ..domain.sitemap.extensions import unpack, uses_prefix

_PLAIN_FIELDS = ("lastmod", "changefreq", "priority")
_PREFIXES = {"images": "image", "videos": "video", "news": "news", "alternates": "xhtml"}
FIELDS = (*_PLAIN_FIELDS, *_PREFIXES)


class Difference(NamedTuple):
    change: str
    loc: str
    values: Sequence[tuple[str, object, object]] = ()
    """Each field that changed, with its old and its new value; None where it has none."""


def fields_in(batch: Batch) -> set[str]:
    extensions = "".join(batch.extensions)
    plain = {name for name, column in zip(_PLAIN_FIELDS, batch.columns[1:], strict=False) if any(column)}
    return plain | {name for name, prefix in _PREFIXES.items() if uses_prefix(extensions, prefix)}


def differences(old: Iterator[Batch], new: Iterator[Batch], fields: Collection[str]) -> Iterator[list[Difference]]:
    """In the order of their URLs. No batch of either stream is empty."""
    before, after = next(old, Batch()), next(new, Batch())
    while before or after:
        beyond = min(batch.locs[-1] for batch in (before, after) if batch) + "\0"
        (due_before, before), (due_after, after) = before.split_before(beyond), after.split_before(beyond)
        if due_before.columns != due_after.columns:
            yield list(_compared(due_before, due_after, fields))
        before, after = before or next(old, Batch()), after or next(new, Batch())


def _compared(old: Batch, new: Batch, fields: Collection[str]) -> Iterator[Difference]:
    old_rows, new_rows = (set(zip(*batch.columns, strict=True)) for batch in (old, new))
    gone, come = ({row[0]: row for row in rows} for rows in (old_rows - new_rows, new_rows - old_rows))
    for loc in sorted(gone.keys() | come.keys()):
        if loc not in gone or loc not in come:
            yield Difference(ADDED if loc in come else REMOVED, loc)
        elif fields:
            before, after = _values(gone[loc]), _values(come[loc])
            pairs = ((name, before.get(name), after.get(name)) for name in fields)
            if values := [each for each in pairs if each[1] != each[2] and not _is_same_moment(*each)]:
                yield Difference(CHANGED, loc, values)


def _values(row: Sequence[str]) -> dict[str, object]:
    _, lastmod, changefreq, priority, extensions = row
    plain = lastmod or None, changefreq or None, float(priority) if priority else None
    return {**dict(zip(_PLAIN_FIELDS, plain, strict=True)), **row_values(unpack(extensions))}


def _is_same_moment(name: str, old: object, new: object) -> bool:
    return name == "lastmod" and seconds_of(str(old or "")) == seconds_of(str(new or ""))
