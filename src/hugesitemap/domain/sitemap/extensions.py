"""Image, video, news and hreflang elements as plain trees, and the text that carries them in a batch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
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

_SHAPE_STEP = re.compile(r"<([^@(=/]+)([^(=/]*)([(=/])|\)")
_PLAIN_BYTES = bytes(byte for byte in range(32, 127) if byte not in b"&<>|\\")
_IN_TEXT = str.maketrans({"\r": "&#13;"})
_IN_ATTRIBUTES = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
"""What a parser would otherwise read as something else."""


Flat: TypeAlias = tuple[str, list[str], int]
"""Sibling nodes as their shape, their texts, and how many quotation marks their attributes hold.

Repeating a known shape is far cheaper than building nodes.
"""


def flatten(nodes: Sequence[Node]) -> Flat:
    steps: list[str] = []
    values: list[str] = []
    quotes = _flatten(nodes, steps, values)
    return "".join(steps), values, quotes


def pack(nodes: Sequence[Node]) -> str:
    return pack_flat([flatten(nodes)])


def pack_flat(parts: Iterable[Flat]) -> str:
    """The size of the XML, the shape of the tree, and its texts: `75 <image:image(<image:loc=)|https://...`.

    Shards are cut to the byte by the size alone, and the writer makes the markup once for each shape.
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
        if odd.strip(b"&"):
            # Only the shape has a "<", so that `uses_prefix` cannot be misled by a text.
            escaped = (each.encode("unicode_escape").decode() for each in values)
            values = [each.replace("<", r"\x3c").replace("|", r"\x7c") for each in escaped]
    return "|".join([f"{size} {shape if shape.isascii() else shape.encode('ascii', 'replace').decode()}", *values])


def packed_as_xml(packed: str) -> str:
    if "\\" in packed or '"' in packed or ">" in packed:
        shape, values = shape_and_values(packed)
        pairs = zip(values, _escapes_of(shape), strict=True)
        return _markup(shape) % tuple(escaped_text(text).translate(escapes) for text, escapes in pairs)
    head, bar, texts = packed.partition("|")
    return _markup(head.partition(" ")[2]) % (tuple(texts.replace("&", "&amp;").split("|")) if bar else ())


def escaped_text(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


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
def _markup(shape: str) -> str:
    """The XML of a shape, with `%s` for each text."""
    pieces: list[str] = []
    open_tags: list[str] = []
    for tag, names, ending in _SHAPE_STEP.findall(shape.replace("%", "%%")):
        if not tag:
            pieces.append(f"</{open_tags.pop()}>")
            continue
        attributes = "".join(f' {name}="%s"' for name in names.split("@")[1:])
        pieces.append(f"<{tag}{attributes}" + {"/": "/>", "=": f">%s</{tag}>", "(": ">"}[ending])
        open_tags += [tag] * (ending == "(")
    return "".join(pieces)


@lru_cache(maxsize=256)
def _escapes_of(shape: str) -> list[Mapping[int, str]]:
    """For each text of a shape."""
    return [_IN_ATTRIBUTES if sign == "@" else _IN_TEXT for sign in shape if sign in "@="]


@lru_cache(maxsize=256)
def _markup_bytes(shape: str) -> int:
    return len(_markup(shape) % (("",) * len(_escapes_of(shape))))
