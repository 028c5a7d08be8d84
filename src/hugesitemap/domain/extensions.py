"""Image, video, news and hreflang elements as plain trees, and the text that carries them in a batch."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TypeAlias

NAMESPACES = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "xhtml": "http://www.w3.org/1999/xhtml",
}

Node: TypeAlias = "tuple[str, dict[str, str], str | Sequence[Node]]"
"""A tag with its prefix from `NAMESPACES`, its attributes, and its text or children.

Text is stripped and holds no control characters: `("image:image", {}, [("image:loc", {}, "https://...")])`.
"""

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def pack(nodes: Sequence[Node]) -> str:
    """The size of the XML comes first, so that shards are cut to the byte without unpacking anything."""
    return f"{_xml_bytes(nodes)} {_to_json(nodes)}" if nodes else ""


def unpack(packed: str) -> list[Node]:
    return json.loads(packed[packed.index(" ") :]) if packed else []


def packed_xml_bytes(packed: str) -> int:
    return int(packed[: packed.index(" ")]) if packed else 0


def uses_prefix(packed: str, prefix: str) -> bool:
    return f'["{prefix}:' in packed


def _xml_bytes(nodes: Sequence[Node]) -> int:
    size = 0
    for tag, attributes, content in nodes:
        size += 2 * len(tag) + len("<></>")
        for name, value in attributes.items():
            size += len(name) + len(' =""') + _text_bytes(value) + len("quot;") * value.count('"')
        size += _text_bytes(content) if isinstance(content, str) else _xml_bytes(content)
    return size


def _text_bytes(text: str) -> int:
    size = len(text.encode())
    if "&" in text or "<" in text or ">" in text:
        size += len("amp;") * text.count("&") + len("lt;") * (text.count("<") + text.count(">"))
    return size
