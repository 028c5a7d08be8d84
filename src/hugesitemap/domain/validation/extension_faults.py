"""Findings for images, videos, news and hreflang, from the rules that also govern what we write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from ..sitemap.dates import seconds_of
from ..sitemap.extension_rules import count_problems, problems, retired_tags, row_values
from ..sitemap.extension_tags import NEWS_DATE
from ..sitemap.extensions import Node
from ..sitemap.limits import MAX_URL_LENGTH, NEWS_SECONDS
from .fields import spellings

_CODES = {
    "invalid_image": "image-invalid",
    "too_many_images": "image-invalid",
    "invalid_video": "video-invalid",
    "invalid_news": "news-invalid",
    "invalid_hreflang": "hreflang-invalid",
    "tag_order": "extension-order",
}


def link_targets(extensions: list[Sequence[Node]]) -> dict[str, str]:
    """The spelling of every href and bare image in a batch, found in one go; "" if it is unusable."""
    nodes = [node for each in extensions for node in each]
    hrefs = list({node[1].get("href", "") if node[0] == "xhtml:link" else _bare_image(node) for node in nodes})
    return dict(zip(hrefs, spellings(hrefs), strict=True)) if hrefs else {}


def extension_faults(
    nodes: Sequence[Node], loc: str, targets: Mapping[str, str], now: int
) -> Iterator[tuple[str, str]]:
    if len(nodes) > 1:
        yield from ((_CODES[code], sentence) for code, sentence in count_problems(nodes))
    for node in nodes:
        if _is_plain_link(node[1], targets) if node[0] == "xhtml:link" else _is_spelled(_bare_image(node), targets):
            continue
        for code, sentence in problems(node, loc):
            yield _CODES[code], sentence
        for tag in retired_tags(node):
            yield "extension-retired", f"<{tag}>"
        if node[0] == "news:news":
            date = row_values([node])["news"].get("publication_date")
            if isinstance(date, str) and NEWS_DATE.accepts(date) and seconds_of(date) < now - NEWS_SECONDS:
                yield "news-stale", f"{loc} is dated {date}"


def _bare_image(node: Node) -> str:
    """The URL of an image that has nothing else, as most have; else ""."""
    tag, _, content = node
    if tag != "image:image" or isinstance(content, str) or len(content) != 1:
        return ""
    tag, attributes, url = content[0]
    return url if tag == "image:loc" and isinstance(url, str) and not attributes else ""


def _is_spelled(url: str, targets: Mapping[str, str]) -> bool:
    return 0 < len(url) <= MAX_URL_LENGTH and targets[url] == url


def _is_plain_link(link: Mapping[str, str], targets: Mapping[str, str]) -> bool:
    """Such a link needs no closer look."""
    href, relation = link.get("href", ""), link.get("rel", "")
    if "hreflang" not in link:
        return relation != "alternate" or "-app://" in href  # The page's AMP or app version.
    return _is_spelled(href, targets) and _is_right_but_for_its_url(relation[:20], link["hreflang"][:20])


@lru_cache(maxsize=1024)
def _is_right_but_for_its_url(relation: str, code: str) -> bool:
    return not problems(("xhtml:link", {"rel": relation, "hreflang": code, "href": "https://example.com/"}, ""), "")


def alternates_of(nodes: Sequence[Node], targets: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each hreflang code in lower case, with its spelled URL, if that is usable."""
    return [
        (link["hreflang"].lower(), target)
        for tag, link, _ in nodes
        if tag == "xhtml:link" and "hreflang" in link and (target := targets[link.get("href", "")])
    ]


def alternate_faults(alternates: list[tuple[str, str]], spelled_loc: str) -> Iterator[tuple[str, str]]:
    by_code = dict(alternates)
    if len(by_code) < len(alternates):
        for code in sorted({code for code, target in alternates if by_code[code] != target}):
            yield "hreflang-invalid", f"hreflang {code[:20]!r} names more than one URL."
    if spelled_loc not in [target for _, target in alternates]:
        yield "hreflang-no-self", spelled_loc
