"""Which column of a table is which, by its name."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

_SPELLINGS = {
    "loc": ("loc", "url", "path", "address", "pageurl", "urls"),
    "lastmod": ("lastmod", "lastmodiso", "lastmodified"),
    "changefreq": ("changefreq", "changefrequency"),
    "priority": ("priority",),
    "images": ("images", "img"),
    "videos": ("videos", "video"),
    "news": ("news",),
    "alternates": ("alternates", "links"),
    "deleted": ("deleted", "isdeleted"),
    "change": ("change",),
    "status code": ("statuscode", "httpstatuscode", "httpstatus", "responsecode"),
    "indexability": ("indexability", "indexable", "indexablestatus", "isindexablepage", "indexierbarkeit"),
}
"""In order of preference. `img`, `video`, `links` and `lastmodISO` are those of npm's `sitemap`."""

KNOWN_COLUMNS = tuple(_SPELLINGS)
COLUMNS = KNOWN_COLUMNS[:8]
"""Those that are published."""
EXTENSION_COLUMNS = COLUMNS[4:]
NODES = "nodes"
"""A sitemap that is read as a list has its elements under this name, in place of `EXTENSION_COLUMNS`."""


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def column_named(name: str) -> str | None:
    plain = plain_name(name)
    return next((column for column, spellings in _SPELLINGS.items() if plain in spellings), None)


def find_columns(header: Sequence[object], renamed: Mapping[str, str] | None = None) -> dict[str, int]:
    """Our name to the position in the header. `renamed` maps our names to the header's own."""
    renamed = renamed or {}
    names = [plain_name(str(name)[:100]) for name in header]
    taken = {plain_name(name) for name in renamed.values()}
    found: dict[str, int] = {}
    for column, usual in _SPELLINGS.items():
        spellings = [plain_name(renamed[column])] if column in renamed else [s for s in usual if s not in taken]
        if positions := [names.index(spelling) for spelling in spellings if spelling in names]:
            found[column] = positions[0]
    return found
