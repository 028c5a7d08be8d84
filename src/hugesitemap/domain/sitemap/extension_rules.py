"""The rules for image, video, news and hreflang nodes, shared by writing and checking."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..urls import host_of, spell, spell_all
from .extension_tags import MAX_IMAGES, RELATIONSHIP, RETIRED_ATTRIBUTES, TAGS_OF, URL, Kind, Tag, is_hreflang
from .extensions import Flat, Node, flatten
from .limits import MAX_URL_LENGTH

_CODES = {"image": "invalid_image", "video": "invalid_video", "news": "invalid_news", "xhtml": "invalid_hreflang"}
_ORDER = "The schema wants the tags of"
_IMAGE_SHAPE = flatten([("image:image", {}, [("image:loc", {}, "URL")])])[0]
_ALTERNATE_SHAPE = flatten([("xhtml:link", {"rel": "alternate", "hreflang": "code", "href": "URL"}, "")])[0]


def problems(node: Node, page_loc: str) -> list[tuple[str, str]]:
    """A code and a sentence for each rule that one child of `<url>` breaks."""
    tag, attributes, content = node
    if tag == "xhtml:link":
        sentences = list(_link_problems(attributes))
    elif tag in TAGS_OF:
        sentences = list(_child_problems(tag, content, TAGS_OF[tag]))
        if tag == "video:video" and not isinstance(content, str):
            sentences += _video_problems(content, page_loc)
    else:
        sentences = [f"{tag} cannot stand directly in a url element."]
    code = _CODES[tag.partition(":")[0]]
    return [("tag_order" if sentence.startswith(_ORDER) else code, sentence) for sentence in sentences]


def count_problems(nodes: Sequence[Node]) -> list[tuple[str, str]]:
    """As `problems`, for the limits on all the nodes of one URL."""
    tags = [node[0] for node in nodes]
    return [
        (code, f"A URL may have {most:,} {tag}, and this one has {tags.count(tag):,}.")
        for code, tag, most in (("too_many_images", "image:image", MAX_IMAGES), ("invalid_news", "news:news", 1))
        if tags.count(tag) > most
    ]


def retired_tags(node: Node) -> list[str]:
    """Children that the schema allows and Google no longer reads."""
    tag, _, content = node
    rules = TAGS_OF.get(tag, {})
    children = () if isinstance(content, str) else content
    return [child for child, _, _ in children if (rule := rules.get(_name(child))) and rule.content is None]


def linked_url(url: str, base: str | None) -> str | None:
    """The spelling of a URL inside an extension, or None if it is unusable."""
    spelled = spell(url := url.strip(), base)
    return spelled if spelled and _is_linkable(url, spelled) else None


def linked_urls(urls: list[str], base: str | None) -> list[str]:
    """As `linked_url` on each, with "" for None, at a fraction of the cost."""
    spelled = spell_all(urls := list(map(str.strip, urls)), base)
    if urls and (min(urls) < "$" or max(map(len, spelled)) > MAX_URL_LENGTH):
        return [each if _is_linkable(url, each) else "" for url, each in zip(urls, spelled, strict=True)]
    return spelled


def _is_linkable(url: str, spelled: str) -> bool:
    """A blank or a lone fragment would resolve to the base."""
    return url[:1] not in ("", "#") and len(spelled) <= MAX_URL_LENGTH


def valid_images(urls: Iterable[str], base: str | None = None) -> tuple[Flat, list[str]]:
    """Each image once, in order, and the URLs that were unusable or over the limit."""
    urls = list(urls)
    return usable_images(urls, [linked_url(url, base) or "" for url in urls])


def usable_images(urls: list[str], spelled: list[str]) -> tuple[Flat, list[str]]:
    """As `valid_images`, given the `linked_urls`."""
    if len(spelled) <= MAX_IMAGES and all(spelled) and len(set(spelled)) == len(spelled):
        return (_IMAGE_SHAPE * len(spelled), spelled, 0), []
    kept = dict.fromkeys(list(dict.fromkeys(filter(None, spelled)))[:MAX_IMAGES])
    dropped = [url for url, each in zip(urls, spelled, strict=True) if each not in kept]
    return (_IMAGE_SHAPE * len(kept), list(kept), 0), dropped


def valid_alternates(pairs: Iterable[tuple[str, str]], base: str | None = None) -> tuple[Flat, list[str]]:
    """Links in the order of their codes, and "code URL" for each that was invalid or contradicted an earlier one."""
    pairs = list(pairs)
    spelled = [linked_url(url, base) or "" for _, url in pairs]
    return usable_alternates(tuple(code for code, _ in pairs), [url for _, url in pairs], spelled)


def usable_alternates(codes: tuple[str, ...], urls: list[str], spelled: list[str]) -> tuple[Flat, list[str]]:
    """As `valid_alternates`, given the `linked_urls`."""
    if all(spelled) and (plan := _plan_for_sound_codes(codes)):
        shape, values, order = plan
        values = values.copy()
        values[2::3] = [spelled[index] for index in order]
        return (shape, values, 0), []
    kept: dict[str, tuple[str, str, str]] = {}
    dropped: list[str] = []
    for given, url, href in zip(codes, urls, spelled, strict=True):
        code = given.strip().replace("_", "-")
        if not (href and is_hreflang(code) and kept.setdefault(code.lower(), ("alternate", code, href))[2] == href):
            dropped.append(f"{given} {url}")
    return (_ALTERNATE_SHAPE * len(kept), [value for code in sorted(kept) for value in kept[code]], 0), dropped


@lru_cache(maxsize=256)
def _plan_for_sound_codes(codes: tuple[str, ...]) -> tuple[str, list[str], list[int]] | None:
    """A site's rows share a few sets of codes: their shape, their values less the URLs, and the URLs' order."""
    if len(set(map(str.lower, codes))) < len(codes) or not all(map(is_hreflang, codes)):
        return None
    order = sorted(range(len(codes)), key=lambda index: codes[index].lower())
    return _ALTERNATE_SHAPE * len(codes), [text for index in order for text in ("alternate", codes[index], "")], order


def row_values(nodes: Sequence[Node]) -> dict[str, Any]:
    """The columns `images`, `videos`, `news` and `alternates` that the nodes fill. An attribute is `tag:name`."""
    row: dict[str, Any] = {}
    for tag, attributes, content in nodes:
        if tag == "image:image":
            row.setdefault("images", []).append(_fields(content).get("loc", ""))
        elif tag == "video:video":
            row.setdefault("videos", []).append(_fields(content))
        elif tag == "news:news":
            row.setdefault("news", _fields(content))
        elif tag == "xhtml:link" and "hreflang" in attributes:
            row.setdefault("alternates", {}).setdefault(attributes["hreflang"], attributes.get("href", ""))
    return row


def _fields(content: str | Sequence[Node]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for tag, attributes, inner in () if isinstance(content, str) else content:
        name = _name(tag)
        value = inner if isinstance(inner, str) else _fields(inner)
        if name == "tag":
            fields.setdefault(name, []).append(value)
        else:
            fields.setdefault(name, value)
        fields.update({f"{name}:{attribute}": text for attribute, text in attributes.items()})
    return fields


def _name(tag: str) -> str:
    return tag.partition(":")[2]


def _link_problems(attributes: Mapping[str, str]) -> Iterator[str]:
    if "hreflang" not in attributes and "media" in attributes:
        return  # It names the page's mobile version, not a translation.
    if attributes.get("rel") != "alternate":
        yield 'xhtml:link needs rel="alternate".'
    code = attributes.get("hreflang", "")
    if not is_hreflang(code[:20]):
        yield (
            f"hreflang is {code[:20]!r}. Give an ISO 639-1 language with an optional script and ISO 3166-1 region, "
            "such as en-GB or zh-Hant, or x-default."
        )
    yield from _value_problems("href of xhtml:link", attributes.get("href", ""), URL)


def _child_problems(parent: str, content: str | Sequence[Node], rules: Mapping[str, Tag]) -> Iterator[str]:
    children = () if isinstance(content, str) else content
    prefix = parent.partition(":")[0] + ":"
    names = [tag.removeprefix(prefix) for tag, _, _ in children]
    for name, (tag, attributes, inner) in zip(names, children, strict=True):
        rule = rules.get(name)
        if rule is None:
            yield f"{tag} does not belong in {parent}."
        elif isinstance(rule.content, Kind):
            yield from _value_problems(tag, inner if isinstance(inner, str) else "", rule.content)
            if attributes or rule.attributes:
                yield from _attribute_problems(tag, attributes, rule)
        elif rule.content:
            yield from _child_problems(tag, inner, rule.content)
    for name, rule in rules.items():
        if rule.required and name not in names:
            yield f"{parent} lacks {prefix}{name}."
        elif len(names) > rule.most and names.count(name) > rule.most:
            yield f"{parent} has {names.count(name)} {prefix}{name}, and may have {rule.most}."
    known = [name for name in names if name in rules]
    in_order = sorted(known, key=list(rules).index)
    if known != in_order:
        yield f"{_ORDER} {parent} in this order: {', '.join(dict.fromkeys(in_order))}."


def _attribute_problems(tag: str, attributes: Mapping[str, str], rule: Tag) -> Iterator[str]:
    for name in attributes:
        if name not in rule.attributes and name not in RETIRED_ATTRIBUTES:
            yield f"{tag} has no attribute {name[:40]!r}."
    for name, kind in rule.attributes.items():
        if name in attributes or kind is RELATIONSHIP:
            yield from _value_problems(f"{name} of {tag}", attributes.get(name, ""), kind)


def _value_problems(what: str, text: str, kind: Kind) -> Iterator[str]:
    if not kind.accepts(text):
        shown = repr(text) if len(text) <= 80 else f"{len(text):,} characters long"
        yield f"{what} is {shown if text else 'empty'}. Give {kind.wanted}."


def _video_problems(children: Sequence[Node], page_loc: str) -> Iterator[str]:
    sources = [(tag, text) for tag, _, text in children if tag in ("video:content_loc", "video:player_loc")]
    if not sources:
        yield "video:video needs video:content_loc or video:player_loc."
    page = spell(page_loc)
    for tag, text in sources:
        if page and isinstance(text, str) and spell(text) == page:
            yield f"{tag} is the page's own URL. Give the address of the video file or of its player."
    for tag, attributes, _ in children:
        if tag == "video:uploader" and page and (info := spell(attributes.get("info", ""))):
            shorter, longer = sorted(("." + host_of(url).removeprefix("www.") for url in (info, page)), key=len)
            if not longer.endswith(shorter):
                yield "info of video:uploader must be on the page's domain."
