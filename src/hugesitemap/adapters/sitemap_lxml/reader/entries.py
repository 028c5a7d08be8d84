"""From the elements of entries to columns, noting what the protocol's structure does not allow."""

from __future__ import annotations

from functools import lru_cache
from sys import intern
from typing import Any

from ....domain.sitemap.extensions import NAMESPACES, Node
from ....domain.validation.raw import RawBatch

_PREFIXES = {"{" + namespace: prefix for prefix, namespace in NAMESPACES.items()}
_FIELDS = {"urlset": ("loc", "lastmod", "changefreq", "priority"), "sitemapindex": ("loc", "lastmod")}
_EXTENSIONS_RANK = 4
_XML_SPACE = " \t\r\n"


class EntryColumns:
    def __init__(self, kind: str, namespace: str) -> None:
        self._braced = f"{{{namespace}}}" if namespace else ""
        self._entry_name = "url" if kind == "urlset" else "sitemap"
        self.entry_tag = self._braced + self._entry_name
        self._names = _FIELDS[kind]
        self._ranks = {self._braced + name: rank for rank, name in enumerate(self._names)}
        self._batch = RawBatch()

    def take(self) -> RawBatch:
        batch, self._batch = self._batch, RawBatch()
        return batch

    def add(self, element: Any) -> None:
        """Read a finished child of the root."""
        if element.tag == self.entry_tag:
            self._add_entry(element)
        elif not self._is_foreign(element.tag):
            self._flaw("element-unknown", element, f"{_shown(element)} stands where <{self._entry_name}> belongs")

    def add_loose_text(self, text: str | None, line: int) -> None:
        if text and text.strip(_XML_SPACE):
            self._batch.flaws.append(("element-unknown", line, f"loose text: {text.strip(_XML_SPACE)[:80]}"))

    def _add_entry(self, entry: Any) -> None:
        batch, ranks = self._batch, self._ranks
        values = ["", "", "", ""]
        nodes: list[Node] = []
        reached = 0
        line = entry.sourceline
        self.add_loose_text(entry.text, line)
        for child in entry:
            tag = child.tag
            rank = ranks.get(tag)
            if tail := child.tail:
                self.add_loose_text(tail, line)
            if rank is None:
                if ":" in _prefixed(tag):
                    reached = _EXTENSIONS_RANK
                    nodes.append(_node(child))
                elif self._is_foreign(tag):
                    reached = _EXTENSIONS_RANK
                else:
                    self._flaw("element-unknown", child, f"{_shown(child)} inside <{self._entry_name}>")
            elif values[rank]:
                self._flaw("element-repeated", child, f"a second {_shown(child)}")
            else:
                values[rank] = (child.text or "").strip(_XML_SPACE)
                if len(child):
                    self._flaw("element-unknown", child, f"markup inside {_shown(child)}")
                elif rank and not values[rank]:
                    self._flaw("element-empty", child, _shown(child))
                if rank < reached:
                    earlier = "an extension" if reached == _EXTENSIONS_RANK else f"<{self._names[reached]}>"
                    self._flaw("element-order", child, f"{_shown(child)} comes after {earlier}")
                else:
                    reached = rank
        batch.locs.append(values[0])
        batch.lastmods.append(values[1])
        batch.changefreqs.append(values[2])
        batch.priorities.append(values[3])
        batch.extensions.append(nodes)
        batch.lines.append(line)

    def _is_foreign(self, tag: str) -> bool:
        return tag[0] == "{" and tag[: tag.rfind("}") + 1] != self._braced

    def _flaw(self, code: str, element: Any, detail: str) -> None:
        self._batch.flaws.append((code, element.sourceline, intern(detail)))  # Junk repeats itself.


def _node(element: Any) -> Node:
    tag = _prefixed(element.tag)
    if len(element):
        return tag, dict(element.items()), [_node(child) for child in element]
    return tag, dict(element.items()), (element.text or "").strip(_XML_SPACE)


@lru_cache(maxsize=256)
def _prefixed(tag: str) -> str:
    """The bare name, for a tag of no known extension."""
    namespace, _, name = tag.rpartition("}")
    return f"{_PREFIXES[namespace]}:{name}" if namespace in _PREFIXES else name


def _shown(element: Any) -> str:
    return f"<{element.tag.rpartition('}')[2]}>"
