"""Videos and news articles: from JSON to elements, and from any elements to valid ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache
from typing import Any, cast

from ..settings import nearest_hint
from ..sitemap import extension_tags as tags
from ..sitemap.extension_rules import linked_url, problems
from ..sitemap.extensions import Node
from .cells import ABSENT, from_json
from .dates import read_lone_date

_JSON_STARTS = ("[", "{", '"')
_NOT_XML_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_YES_NO = {"true": "yes", "1": "yes", "false": "no", "0": "no"}
_CHINESE = {"zh-cn": "zh-cn", "zh-hans": "zh-cn", "zh-tw": "zh-tw", "zh-hant": "zh-tw"}
_WORD_LISTS = (tags.COUNTRIES, tags.PLATFORMS)


class MalformedError(Exception):
    """One value has not the shape of its column."""


class PlainCell(str):
    """A cell that is no JSON, and so may hold several URLs."""


def items_of(cell: Any) -> list[Any]:
    """What a cell lists. It is JSON, as text or decoded, with one item or a list of them."""
    value: Any = _decoded(cell) if type(cell) is str else cell
    if type(value) is not list:
        return [PlainCell(value) if type(value) is str else value] if value else []
    items: list[Any] = []
    for item in cast("list[Any]", value):
        if type(item) is dict:
            items.append(item)
            continue
        # Aggregates nest JSON texts and lists in a list, and over an outer join give [null] for no rows.
        inner: Any = _decoded(item) if type(item) is str and item.startswith(_JSON_STARTS) else item
        items += [each for each in _listed(inner) if each is not None and each != "null"]
    return items


def _decoded(text: str) -> object:
    text = text.strip()
    if not text.startswith(_JSON_STARTS):
        return None if text.lower() in ABSENT else text
    try:
        return from_json(text)
    except ValueError as error:
        raise MalformedError(f"not JSON ({error}): {text}") from None


def _listed(value: Any) -> list[Any]:
    return cast("list[Any]", value) if isinstance(value, list) else [value]


def fields_of(value: object) -> dict[str, Any]:
    """A JSON object's filled fields, by the names of tags."""
    if not isinstance(value, dict):
        raise MalformedError(f"a JSON object is wanted in place of {str(value)[:100]!r}")
    fields = cast("dict[str, object]", value)
    return {_tag_name(name): field for name, field in fields.items() if field or field == 0}


@lru_cache(maxsize=256)
def _tag_name(key: str) -> str:
    name = key.lower().removeprefix("video:").removeprefix("news:")
    return "tag" if name == "tags" else name


def video_element(item: object) -> Node:
    return "video:video", {}, _elements("video", fields_of(item), tags.VIDEO)


def news_element(item: object) -> Node:
    fields = fields_of(item)
    if not isinstance(fields.get("publication"), dict):
        name = fields.pop("publication", None) or fields.pop("publication_name", None) or fields.pop("name", None)
        language = fields.pop("publication_language", None) or fields.pop("language", None)
        fields["publication"] = {"name": name, "language": language}
    return "news:news", {}, _elements("news", fields, tags.NEWS)


def _elements(prefix: str, fields: dict[str, Any], rules: Mapping[str, tags.Tag]) -> list[Node]:
    """An attribute is the field `tag:name`."""
    elements: list[Node] = []
    for name in sorted(fields):  # A tag comes before its attributes, and takes them out.
        if name not in fields:
            continue
        tag, value, rule = f"{prefix}:{name}", fields[name], rules.get(name, tags.RETIRED)
        if rule.content is None:
            elements.append((tag, {}, ""))
        elif isinstance(rule.content, tags.Kind):
            keys = {attribute: key for attribute in rule.attributes if (key := f"{name}:{attribute}") in fields}
            attributes = {
                attribute: _text(fields.pop(key), rule.attributes[attribute]) for attribute, key in keys.items()
            }
            values = [each for each in _listed(value) if each is not None] if rule.most > 1 else [value]
            elements += [(tag, attributes, _text(each, rule.content)) for each in values]
        else:
            elements.append((tag, {}, _elements(prefix, fields_of(value), rule.content)))
    return elements


def _text(value: object, kind: tags.Kind) -> str:
    if kind in _WORD_LISTS:
        return " ".join(str(word) for word in _listed(value) if word is not None)
    if isinstance(value, dict | list):
        raise MalformedError(f"a list or object stands in place of {kind.wanted}.")
    return str(value)


@dataclass
class Mender:
    """Orders and respells elements as the schemas want."""

    base: str
    zone: tzinfo
    date_format: str | None
    drop: Callable[[str, str], None]
    """Takes the reason, and what was dropped or changed."""

    def valid_elements(self, elements: list[Node], loc: str, reason: str) -> list[Node]:
        valid: list[Node] = []
        for tag, _, content in elements:
            element: Node = (tag, {}, self._children(tag.partition(":")[0], content, tags.TAGS_OF[tag]))
            if broken := problems(element, loc):
                self.drop(reason, broken[0][1])
            else:
                valid.append(element)
        return valid

    def _children(self, prefix: str, content: str | Sequence[Node], rules: Mapping[str, tags.Tag]) -> list[Node]:
        by_name: dict[str, list[Node]] = {}
        for tag, given, inner in () if isinstance(content, str) else content:
            name = tag.removeprefix(f"{prefix}:")
            rule = rules.get(name, tags.RETIRED) if name != tag else tags.RETIRED
            if rule.content is None:
                self.drop("unused_tag", tag + ("" if name.partition(":")[0] in rules else _hint(name[:40], prefix)))
            elif len(kept := by_name.setdefault(name, [])) == rule.most:
                self.drop("unused_tag", f"{tag}, after the first {rule.most}")
            elif not isinstance(rule.content, tags.Kind):
                kept.append((tag, {}, self._children(prefix, inner, rule.content)))
            elif isinstance(inner, str) and (text := self._spelled(tag, inner, rule.content)):
                kept.append((tag, self._attributes(tag, given, rule), text))
        return [child for name in rules if name in by_name for child in by_name[name]]

    def _attributes(self, tag: str, given: Mapping[str, str], rule: tags.Tag) -> dict[str, str]:
        for name in given:
            if name not in rule.attributes:
                self.drop("unused_tag", f"{tag}:{name}")
        return {name: self._spelled(tag, given[name], kind) for name, kind in rule.attributes.items() if name in given}

    def _spelled(self, tag: str, given: str, kind: tags.Kind) -> str:
        """The schema's spelling of a value. What has none stays as it is, for the rules to name."""
        text = _NOT_XML_TEXT.sub(" ", given)
        if text != given and "".join(_NOT_XML_TEXT.findall(given)).strip("\t\r\n"):
            self.drop("control_character", f"{tag} {given[:100]!r}")
        text = text.strip()
        if kind.longest and len(text) > kind.longest:
            self.drop("text_shortened", f"{tag} has {len(text):,} characters, and may have {kind.longest:,}")
            return text[: kind.longest - 1].rstrip() + "…"
        if kind in _WORD_LISTS:
            words = " ".join(text.replace(",", " ").split())
            return words.upper() if kind is tags.COUNTRIES else words.lower()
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
