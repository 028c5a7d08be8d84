"""Findings for images, videos, news and hreflang, from the rules that also govern what we write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from ..extension_rules import count_problems, problems, retired_tags, row_values
from ..extension_tags import DATE
from ..extensions import Node
from ..limits import NEWS_SECONDS
from .fields import date_seconds, spellings

_CODES = {
    "invalid_image": "image-invalid",
    "too_many_images": "image-invalid",
    "invalid_video": "video-invalid",
    "invalid_news": "news-invalid",
    "invalid_hreflang": "hreflang-invalid",
    "tag_order": "extension-order",
}


def extension_faults(nodes: Sequence[Node], loc: str, now: int) -> Iterator[tuple[str, str]]:
    if len(nodes) > 1:
        yield from ((_CODES[code], sentence) for code, sentence in count_problems(nodes))
    for node in filterfalse(_links_to_no_translation, nodes):
        yield from ((_CODES[code], sentence) for code, sentence in problems(node, loc))
        yield from (("extension-retired", f"<{tag}>") for tag in retired_tags(node))
        if node[0] == "news:news":
            date = row_values([node])["news"].get("publication_date")
            if isinstance(date, str) and DATE.accepts(date) and date_seconds(date) < now - NEWS_SECONDS:
                yield "news-stale", f"{loc} is dated {date}"


def _links_to_no_translation(node: Node) -> bool:
    """Links to a page's AMP or app version share the tag of hreflang links."""
    tag, attributes, _ = node
    if tag != "xhtml:link" or "hreflang" in attributes:
        return False
    return attributes.get("rel") != "alternate" or "-app://" in attributes.get("href", "")


def alternates_of(nodes: Sequence[Node]) -> list[tuple[str, str]]:
    """Each hreflang code in lower case, with its spelled URL, if that is usable."""
    links = [attributes for tag, attributes, _ in nodes if tag == "xhtml:link" and "hreflang" in attributes]
    targets = spellings([link.get("href", "") for link in links]) if links else []
    return [(link["hreflang"].lower(), target) for link, target in zip(links, targets, strict=True) if target]


def alternate_faults(alternates: list[tuple[str, str]], spelled_loc: str) -> Iterator[tuple[str, str]]:
    by_code = dict(alternates)
    for code in sorted({code for code, target in alternates if by_code[code] != target}):
        yield "hreflang-invalid", f"hreflang {code[:20]!r} names more than one URL."
    if all(target != spelled_loc for _, target in alternates):
        yield "hreflang-no-self", spelled_loc
