"""Reading a sitemap's items a part at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.db.models import QuerySet


class Items(list[Any]):
    """Stands in for a queryset where a sitemap only runs through it, as Wagtail's does."""

    def iterator(self, chunk_size: int | None = None) -> Iterator[Any]:
        return iter(self)


def parts_of(items: Iterable[Any], size: int) -> Iterator[Any]:
    """At least one. A queryset is cut into querysets by ranges of its key.

    That needs no cursor to stay open, which MySQL and PgBouncer cannot offer. And unlike pages by offset, it misses no
    row when an earlier one is deleted meanwhile.
    """
    if can_be_narrowed(items):
        whole: Any = items
        rest = whole
        while last := list(rest.order_by("pk").values_list("pk", flat=True)[size - 1 : size]):
            yield rest.filter(pk__lte=last[0])
            rest = whole.filter(pk__gt=last[0])
        yield rest.all()
        return
    remaining = each_of(items, size)
    yield Items(islice(remaining, size))
    while part := Items(islice(remaining, size)):
        yield part


def each_of(items: Any, size: int) -> Iterator[Any]:
    """A queryset would keep every row in its cache."""
    return items.iterator(chunk_size=size) if _is_queryset(items) else iter(items)


def can_be_narrowed(items: Any) -> bool:
    """Whether a further filter by key leaves the other rows as they were."""
    if not _is_queryset(items):
        return False
    query = items.query
    merges_rows = query.distinct_fields or (query.values_select and (query.distinct or query.group_by))
    ranks_rows = any(getattr(each, "contains_over_clause", False) for each in query.annotations.values())
    return not (query.is_sliced or query.combinator or merges_rows or ranks_rows)


def _is_queryset(items: object) -> bool:
    return isinstance(items, QuerySet)
