"""Image, video, news and hreflang elements as plain trees, and the text that carries them in a batch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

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

_SHAPE_STEP = re.compile(r"<([^@(=/]+)([^(=/]*)([(=/])|\)")
_PLAIN_BYTES = bytes(byte for byte in range(32, 127) if byte not in b"&<>|\\")


class Flat(NamedTuple):
    """Sibling nodes as their markup and their texts. Repeating a known shape is far cheaper than building nodes."""

    shape: str
    values: list[str]
    quotes: int = 0
    """How many quotation marks the attributes hold."""


def flatten(nodes: Sequence[Node]) -> Flat:
    steps: list[str] = []
    values: list[str] = []
    quotes = _flatten(nodes, steps, values)
    return Flat("".join(steps), values, quotes)


def pack(nodes: Sequence[Node]) -> str:
    return pack_flat([flatten(nodes)])


def pack_flat(parts: Iterable[Flat]) -> str:
    """The size of the XML, the shape of the tree, and its texts: `75 <image:image(<image:loc=)|https://...`.

    Shards are cut to the byte by the size alone, and the writer builds elements once for each shape.
    """
    shape, size = "", 0
    values: list[str] = []
    for more_shape, more_values, quotes in parts:
        shape += more_shape
        values += more_values
        size += len("quot;") * quotes
    if not shape:
        return ""
    text = "".join(values).encode()
    size += _markup_bytes(shape) + len(text)
    if odd := text.translate(None, _PLAIN_BYTES):
        size += len("amp;") * odd.count(b"&") + len("lt;") * (odd.count(b"<") + odd.count(b">"))
        # Only the shape has a "<", so that `uses_prefix` cannot be misled by a text.
        values = [each.encode("unicode_escape").decode().replace("<", r"\x3c").replace("|", r"\x7c") for each in values]
    return "|".join([f"{size} {shape if shape.isascii() else shape.encode('ascii', 'replace').decode()}", *values])


def shape_and_values(packed: str) -> tuple[str, list[str]]:
    head, *values = packed.split("|")
    if "\\" in packed:
        values = [value.encode().decode("unicode_escape") for value in values]
    return head.partition(" ")[2], values


def unpack(packed: str) -> list[Node]:
    if not packed:
        return []
    shape, values = shape_and_values(packed)
    texts = iter(values)
    levels: list[list[Node]] = [[]]
    for tag, names, ending in _SHAPE_STEP.findall(shape):
        if not tag:
            levels.pop()
            continue
        attributes = {name: next(texts) for name in names.split("@")[1:]}
        children: list[Node] = []
        levels[-1].append((tag, attributes, children if ending == "(" else next(texts) if ending == "=" else ""))
        levels += [children] * (ending == "(")
    return levels[0]


def packed_xml_bytes(packed: str) -> int:
    return int(packed[: packed.index(" ")]) if packed else 0


def uses_prefix(packed: str, prefix: str) -> bool:
    return f"<{prefix}:" in packed


def _flatten(nodes: Sequence[Node], shape: list[str], values: list[str]) -> int:
    """Returns how many quotation marks the attributes hold."""
    quotes = 0
    for tag, attributes, content in nodes:
        if attributes:
            tag = f"{tag}@{'@'.join(attributes)}"
            values += attributes.values()
            quotes += "".join(attributes.values()).count('"')
        if not content:
            shape.append(f"<{tag}/")
        elif isinstance(content, str):
            shape.append(f"<{tag}=")
            values.append(content)
        else:
            shape.append(f"<{tag}(")
            quotes += _flatten(content, shape, values)
            shape.append(")")
    return quotes


@lru_cache(maxsize=256)
def _markup_bytes(shape: str) -> int:
    size = 0
    for tag, names, ending in _SHAPE_STEP.findall(shape):
        if tag:
            size += len(tag) + len("</>") if ending == "/" else 2 * len(tag) + len("<></>")
            size += len(names) + len('=""') * names.count("@")
    return size
