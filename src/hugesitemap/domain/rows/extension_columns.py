"""The columns `images`, `videos`, `news` and `alternates` of one row, turned into valid elements."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache
from typing import cast

from ..settings import nearest_hint
from ..sitemap import extension_tags as tags
from ..sitemap.extension_rules import linked_url, problems, valid_alternates, valid_images
from ..sitemap.extensions import Flat, Node, flatten, pack_flat
from .dates import read_lone_date

_NOT_XML_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_YES_NO = {"true": "yes", "1": "yes", "false": "no", "0": "no"}
_COMMON_KEYS = frozenset(("url", "loc", "href", "lang", "hreflang"))
_CHINESE = {"zh-cn": "zh-cn", "zh-hans": "zh-cn", "zh-tw": "zh-tw", "zh-hant": "zh-tw"}


class _MalformedError(Exception):
    """One value has not the shape of its column."""


@dataclass
class ExtensionColumns:
    base: str
    zone: tzinfo
    date_format: str | None
    drop: Callable[[str, str], None]
    """Takes the reason, and what was dropped."""

    def packed(self, loc: str, images: object, videos: object, news: object, alternates: object) -> str:
        """Each column is JSON, as text or decoded."""
        parts: list[Flat] = []
        for value, reason, read in (
            (images, "invalid_image", self._images),
            (videos, "invalid_video", self._videos),
            (news, "invalid_news", self._news),
            (alternates, "invalid_hreflang", self._alternates),
        ):
            try:
                if value and (value := _decoded(value)):
                    parts.append(read(value, loc))
            except _MalformedError as error:
                self.drop(reason, str(error))
        return pack_flat(parts)

    def _images(self, value: object, loc: str) -> Flat:
        if isinstance(value, str):
            if not re.search(r"/|\.[A-Za-z]", value):
                raise _MalformedError(f"{value} is no URL.")  # Crawlers' exports have a count under this name.
            value = re.split(r"\s*(?:[\s,;|]\s*(?=https?://)|[\n|]|[,;]\s*(?=/))", value)
        urls = [image if isinstance(image, str) else self._image_url(image) for image in _items(value)]
        images, dropped = valid_images(urls, self.base)
        for url in dropped:
            self.drop("too_many_images" if linked_url(url, self.base) else "invalid_image", url)
        return images

    def _image_url(self, image: object) -> str:
        if not isinstance(image, dict):
            return ""
        fields = _fields(cast("object", image))
        url = fields.pop("url", None) or fields.pop("loc", None)
        for name in fields:
            self.drop("unused_tag", f"image:{name}")
        return url if isinstance(url, str) else ""

    def _alternates(self, value: object, loc: str) -> Flat:
        if isinstance(value, dict):
            pairs = list(cast("Mapping[object, object]", value).items())
        else:
            links = map(_fields, _items(value))
            pairs = [(link.get("hreflang", link.get("lang")), link.get("href", link.get("url", ""))) for link in links]
        texts = [(str(code), url if isinstance(url, str) else "") for code, url in pairs if url is not None]
        alternates, dropped = valid_alternates(texts, self.base)
        for link in dropped:
            self.drop("invalid_hreflang", link)
        return alternates

    def _videos(self, value: object, loc: str) -> Flat:
        nodes: list[Node] = []
        for video in _items(value):
            try:
                nodes.append(self._valid_node("video:video", _fields(video), loc))
            except _MalformedError as error:
                self.drop("invalid_video", str(error))
        return flatten(nodes)

    def _news(self, value: object, loc: str) -> Flat:
        articles = _items(value)
        if len(articles) != 1:
            raise _MalformedError("a URL has one news:news.")
        fields = _fields(articles[0])
        if not isinstance(fields.get("publication"), dict):
            name = fields.pop("publication", None) or fields.pop("publication_name", None) or fields.pop("name", None)
            language = fields.pop("publication_language", None) or fields.pop("language", None)
            fields["publication"] = {"name": name, "language": language}
        return flatten([self._valid_node("news:news", fields, loc)])

    def _valid_node(self, tag: str, fields: dict[str, object], loc: str) -> Node:
        node: Node = (tag, {}, self._children(tag.partition(":")[0], fields, tags.TAGS_OF[tag]))
        if broken := problems(node, loc):
            raise _MalformedError(broken[0][1])
        return node

    def _children(self, prefix: str, fields: dict[str, object], rules: Mapping[str, tags.Tag]) -> list[Node]:
        if "tags" in fields:
            fields["tag"] = fields.pop("tags")
        children: list[Node] = []
        for name, rule in rules.items():
            if rule.content is None or name not in fields:
                continue
            tag, value = f"{prefix}:{name}", fields.pop(name)
            if not isinstance(rule.content, tags.Kind):
                children.append((tag, {}, self._children(prefix, _fields(value), rule.content)))
                continue
            attributes = {
                attribute: self._text(fields.pop(f"{name}:{attribute}"), kind)
                for attribute, kind in rule.attributes.items()
                if f"{name}:{attribute}" in fields
            }
            texts = [self._text(each, rule.content) for each in (_items(value) if rule.most > 1 else [value])]
            children += [(tag, attributes, text) for text in texts if text]
        for name in fields:
            hint = "" if name.partition(":")[0] in rules else _hint(name[:40], prefix)
            self.drop("unused_tag", f"{prefix}:{name}{hint}")
        return children

    def _text(self, value: object, kind: tags.Kind) -> str:
        """The schema's spelling of a value. What has none stays as it is, for the rules to name."""
        if kind in (tags.COUNTRIES, tags.PLATFORMS):
            words = " ".join(map(str, _items(value))).replace(",", " ").split()
            return " ".join(words).upper() if kind is tags.COUNTRIES else " ".join(words).lower()
        if isinstance(value, dict | list):
            raise _MalformedError(f"a list or object stands in place of {kind.wanted}.")
        text = _NOT_XML_TEXT.sub(" ", str(value)).strip()
        if kind is tags.URL:
            return linked_url(text, self.base) or text
        if kind is tags.DATE or kind is tags.NEWS_DATE:
            return read_lone_date(text, self.zone, self.date_format) or text
        if kind is tags.YES_NO or kind is tags.RELATIONSHIP:
            return _YES_NO.get(text.lower(), text.lower())
        if kind is tags.NEWS_LANGUAGE:
            code = text.lower().replace("_", "-")
            return _CHINESE.get(code) or code.partition("-")[0]
        if kind is tags.DURATION:
            return re.sub(r"^(\d+)\.\d+$", r"\1", text)
        return text.replace(",", ".") if kind is tags.RATING else text


@lru_cache(maxsize=256)
def _hint(name: str, prefix: str) -> str:
    hint = nearest_hint(name, tags.TAGS_OF[f"{prefix}:{prefix}"])
    return hint and "." + hint


def _decoded(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not text.startswith(("[", "{", '"')):
        return None if text.lower() in ("null", "\\n") else text
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _MalformedError(f"not JSON ({error}): {text}") from None


def _items(value: object) -> Sequence[object]:
    # An aggregate over an outer join gives [null] for no rows.
    items = cast("Sequence[object]", value) if isinstance(value, list) else [value]
    return [item for item in items if item is not None]


def _fields(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise _MalformedError(f"a JSON object is wanted in place of {value!r}")
    fields = cast("dict[str, object]", value)
    if _COMMON_KEYS.issuperset(fields) and all(fields.values()):
        return fields.copy()
    return {_tag_name(name): field for name, field in fields.items() if field or field == 0}


@lru_cache(maxsize=256)
def _tag_name(key: str) -> str:
    return key.lower().removeprefix("video:").removeprefix("news:")
