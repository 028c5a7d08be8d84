"""From the elements of entries to columns, noting what the protocol's structure does not allow."""

from __future__ import annotations

import re
from sys import intern
from typing import Any

from ....domain.sitemap.extensions import NAMESPACES, Node
from ....domain.validation.raw import Flaw, RawBatch

_PREFIXES = {namespace: prefix for prefix, namespace in NAMESPACES.items()}
_LIKE_AN_EXTENSION = re.compile(r"sitemap-(image|video|news)\b|w3\.org/.*(xhtml)")
_LIKE_THE_PROTOCOL = re.compile(r"(sitemaps\.org|google\.com)/schemas/sitemap(/|$)")
_FIELDS = {"urlset": ("loc", "lastmod", "changefreq", "priority"), "sitemapindex": ("loc", "lastmod")}
_EXTENSIONS_RANK = 4
_XML_SPACE = " \t\r\n"
_MOST_NAMES = 1_000
_MOST_ATTRIBUTES = 100
"""lxml takes quadratic time to list them, and no tag of an extension has more than four."""


class EntryColumns:
    def __init__(self, root_name: str, namespace: str) -> None:
        """Entries are read in the root's namespace, be it the right one or not."""
        self.entry_name = "url" if root_name == "urlset" else "sitemap"
        self.batch = RawBatch()
        self.last_plain_line = 0
        """Of the last entry that was read without the parser."""
        self._namespace = namespace
        self._fields = _FIELDS[root_name]
        self._ranks = {name: rank for rank, name in enumerate(self._fields)}
        self._names: dict[str, str] = {}
        self._near_misses: set[str] = set()
        self._last_read: Any = None

    def read(self, finished: list[Any]) -> bool:
        """Whether a child of the root was among the elements."""
        for entry in reversed(finished):
            root = entry.getparent()
            if root is not None and root.getparent() is None:
                self._read_children(root, entry)
                return True
        return False

    def finish(self, root: Any) -> None:
        self._read_children(root, None)

    def _read_children(self, root: Any, last: Any) -> None:
        """Read up to `last`, which stays in the tree because the parser still appends to its tail."""
        if self._last_read is None:
            self._loose_text(root.text, root.sourceline)
        done = 0
        for child in root:
            if child is not self._last_read:
                name = self._names.get(child.tag) or self._name_of(child)
                if name == self.entry_name:
                    self._add_entry(child)
                elif name and ":" not in name:
                    self._flaw("element-unknown", child, f"<{name}> stands where <{self.entry_name}> belongs")
                # Removing an element that is still referred to takes time quadratic in its children.
                del child[:]
            if child is last:
                break
            self._loose_text(child.tail, max(child.sourceline, self.last_plain_line))
            done += 1
        self._last_read = last
        del root[:done]

    def _add_entry(self, entry: Any) -> None:
        names, ranks, flaws = self._names, self._ranks, self.batch.flaws
        values = ["", "", "", ""]
        nodes: list[Node] = []
        reached, earlier_flaws, line = 0, len(flaws), entry.sourceline
        self._loose_text(entry.text, line)
        for child in entry:
            name = names.get(child.tag) or self._name_of(child)
            rank = ranks.get(name)
            if tail := child.tail:
                self._loose_text(tail, line)
            if rank is None:
                if ":" in name:
                    nodes.append(self._node(child, name))
                elif name:
                    self._flaw("element-unknown", child, f"<{name}> inside <{self.entry_name}>")
                    continue
                reached = _EXTENSIONS_RANK
            elif values[rank]:
                self._flaw("element-repeated", child, f"a second <{name}>")
            elif len(child):  # Its text would be cut short, so none is taken.
                self._flaw("element-unknown", child, f"markup inside <{name}>")
            else:
                values[rank] = (child.text or "").strip(_XML_SPACE)
                if rank and not values[rank]:
                    self._flaw("element-empty", child, f"<{name}>")
                if rank < reached:
                    earlier = "an extension" if reached == _EXTENSIONS_RANK else f"<{self._fields[reached]}>"
                    self._flaw("element-order", child, f"<{name}> comes after {earlier}")
                else:
                    reached = rank
        self.batch.append(values[0], values[1], values[2], values[3], nodes, line)
        if len(flaws) > earlier_flaws:
            flaws[earlier_flaws:] = [flaw._replace(url=values[0]) for flaw in flaws[earlier_flaws:]]

    def _node(self, element: Any, name: str) -> Node:
        keys = element.keys()
        if len(keys) > _MOST_ATTRIBUTES:
            self._flaw("element-unknown", element, f"<{name}> has {len(keys):,} attributes, so none was read")
        attributes = dict(element.items()) if 0 < len(keys) <= _MOST_ATTRIBUTES else {}
        if not len(element):
            return name, attributes, (element.text or "").strip(_XML_SPACE)
        known = self._names.get
        children = [self._node(each, known(each.tag) or self._name_of(each) or _local(each.tag)) for each in element]
        return name, attributes, children

    def _name_of(self, element: Any) -> str:
        """ "loc" for a tag of the protocol, "image:loc" for one of an extension, and "" for a foreign one."""
        tag: str = element.tag
        if (name := self._names.get(tag)) is None:
            name = self._meaning(element, tag.rpartition("}")[0][1:], _local(tag))
            if len(self._names) < _MOST_NAMES:
                self._names[tag] = name
        return name

    def _meaning(self, element: Any, namespace: str, name: str) -> str:
        if ":" in name:  # Its prefix was never declared, which the parser reports.
            return name if name.partition(":")[0] in NAMESPACES else ""
        if namespace == self._namespace:
            return name
        if namespace in _PREFIXES:
            return f"{_PREFIXES[namespace]}:{name}"
        like = _LIKE_AN_EXTENSION.search(namespace.lower())
        prefix = (like[1] or like[2]) if like else element.prefix
        if prefix in NAMESPACES:
            name, detail = f"{prefix}:{name}", f'has {namespace}, and needs xmlns:{prefix}="{NAMESPACES[prefix]}"'
        elif not namespace or _LIKE_THE_PROTOCOL.search(namespace.lower()):
            detail = f"has {namespace or 'none'}, unlike the root element"
        else:
            return ""
        if namespace not in self._near_misses and len(self._near_misses) < _MOST_NAMES:
            self._near_misses.add(namespace)
            self._flaw("namespace", element, f"<{name}> {detail}")
        return name

    def _loose_text(self, text: str | None, line: int) -> None:
        if text and text.strip(_XML_SPACE):
            self.batch.flaws.append(Flaw("element-unknown", line, f"loose text: {text.strip(_XML_SPACE)[:80]}"))

    def _flaw(self, code: str, element: Any, detail: str) -> None:
        self.batch.flaws.append(Flaw(code, element.sourceline, intern(detail)))  # Junk repeats itself.


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]
