"""One URL's images, videos and alternates, gathered from all the rows that name it."""

from __future__ import annotations

from collections.abc import Sequence

from .extension_tags import MAX_IMAGES
from .extensions import Node, pack, unpack

_ORDER = ("image:image", "video:video", "news:news", "xhtml:link")
_ADDRESSES = ("image:loc", "video:content_loc", "video:player_loc")


def pooled(packed: Sequence[str]) -> tuple[str, int]:
    """The elements of all, and how many images were too many. Of two versions of one element the later stays.

    The result is in an order of its own, so it is the same whether the rows are pooled at once or a few at a time.
    """
    filled = [text for text in packed if text]
    if len(set(filled)) <= 1:
        return "".join(filled[:1]), 0
    nodes = {_identity(node): node for text in filled for node in unpack(text)}
    ordered = [nodes[identity] for identity in sorted(nodes)]
    images = sum(node[0] == _ORDER[0] for node in ordered)
    del ordered[MAX_IMAGES:images]
    return pack(ordered), max(0, images - MAX_IMAGES)


def _identity(node: Node) -> tuple[int, str]:
    tag, attributes, content = node
    if isinstance(content, str):
        return _ORDER.index(tag), attributes.get("hreflang", "").lower()
    return _ORDER.index(tag), next((str(text) for name, _, text in content if name in _ADDRESSES), "")
