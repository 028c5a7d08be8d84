"""How a crawled page is stored: a line of JSON and then a line for each link, under zlib."""

from __future__ import annotations

import json
import zlib

import deflate

from ..sitemap.extensions import pack, unpack
from ..web.page import Page

_KEYS = (
    *("url", "title", "nofollow_links", "acting_links", "noindex", "nofollow", "canonicals", "refresh", "alternates"),
    *("images", "modified", "digest", "pattern", "is_cut", "is_shell", "unavailable_after"),
)
"""The stored format. What `Page` holds besides is not kept, and a key that is absent has its default."""
_to_json = json.JSONEncoder(default=list, check_circular=False).encode


def packed(page: Page) -> bytearray:
    """Links are most of the bytes, and need no escaping."""
    values = {key: value for key in _KEYS if (value := getattr(page, key))}
    text = "\n".join([_to_json(values), *page.links])
    return deflate.zlib_compress(text.encode(), 1)  # pyright: ignore[reportUnknownMemberType]


def unpacked(stored: bytes) -> Page:
    values, *links = zlib.decompress(stored).decode().split("\n")
    page = Page(**json.loads(values), links=links)
    page.canonicals = set(page.canonicals)
    return page


def stored_extensions(in_memory: str) -> str:
    """JSON: for each element its tag, its attributes, and its text or children."""
    return in_memory and _to_json(unpack(in_memory))


def extensions_in_memory(stored: str) -> str:
    return stored and pack(json.loads(stored))
