"""Cutting a page short where the HTML parser's time or memory would begin to grow with the square of its size.

Ordinary pages pass a few quick checks. Only the others are gone through tag by tag.
"""

from __future__ import annotations

import re
from collections import Counter

_MOST_OPEN_ELEMENTS = 10_000
_MOST_OPEN_FORMATTING = 1_000
_MOST_ATTRIBUTES = 5_000
_MOST_NODES = 400_000
"""Elements, texts and attributes, of about 200 bytes each."""

_FORMATTING = (b"b", b"big", b"code", b"em", b"font", b"i", b"nobr", b"s", b"small", b"strike", b"strong", b"tt", b"u")
"""If one of these is left open, the parser copies it into every paragraph that follows."""
_INLINE = frozenset([b"a", b"span", b"br", b"img", *_FORMATTING])
_CLOSED_BY_THE_NEXT = frozenset(b"p li dd dt td th tr option".split())
_NEVER_NESTED = _CLOSED_BY_THE_NEXT.union(b"a br hr wbr img input meta link area col source".split())
_TAG = re.compile(rb"<(/?)([a-z][\w:-]*)(?=[\s/>])[^<>]*", re.IGNORECASE)
_NOT_CLOSED_SOON = re.compile(
    rb"<(?=[bcefinstu])(%b)(?=[\s/>])(?!(?:[^<]*<(?!\1)){1,10}?/\1>)([^<>]*)" % b"|".join(_FORMATTING), re.IGNORECASE
)

# Each part can match in one way only, so a tag that does not match is given up in linear time.
_ATTRIBUTE = (
    rb"""[\s/]*[^\s/>][^\s/>=]*(?![^\s/>=])(?:\s*=\s*(?:"[^"]*"|'[^']*'|(?![\s"'])[^\s>]*(?![^\s>]))|(?!\s*=))"""
)
_TOKEN = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)(?=[\s/>])(?:%b){0,%d}(?P<more>%b)?.*?(?:</(?=\1)|\Z)"
    % (_ATTRIBUTE, _MOST_ATTRIBUTES, _ATTRIBUTE)
    + rb"|</?[a-z][^\s/>]*(?:%b){0,%d}(?P<also>%b)?" % (_ATTRIBUTE, _MOST_ATTRIBUTES, _ATTRIBUTE),
    re.IGNORECASE | re.DOTALL,
)


def within_limits(body: bytes) -> bytes:
    body = body[: _crowded_tag(body)]
    tags = body.count(b"<")
    if tags * (tags + _nodes_of(body)) < _MOST_NODES:  # Even if every tag were copied into every other.
        return body
    copied = sum(_nodes_of(attributes) for _, attributes in _NOT_CLOSED_SOON.findall(body))
    if tags < 2 * _MOST_OPEN_ELEMENTS and tags * copied < _MOST_NODES:
        return body
    return body[: _overgrowth(body)]


def _nodes_of(tag: bytes) -> int:
    """A guess, from its length alone."""
    return 1 + len(tag) // 6


def _crowded_tag(body: bytes) -> int | None:
    """Where the first tag with too many attributes starts. It lies in a long stretch with no end tag."""
    checked = 0
    for block in range(0, len(body) - _MOST_ATTRIBUTES, _MOST_ATTRIBUTES):
        if block >= checked and body.find(b"</", block, block + _MOST_ATTRIBUTES) < 0:
            checked = body.find(b"</", block) % (len(body) + 1)
            if _first_crowded(body, max(0, body.rfind(b"</", 0, block)), checked) is not None:
                # The stretch may begin inside a script, whose text only looks like a tag.
                return _first_crowded(body, 0, len(body))
    return None


def _first_crowded(body: bytes, start: int, end: int) -> int | None:
    return next((tag.start() for tag in _TOKEN.finditer(body, start, end) if tag["more"] or tag["also"]), None)


def _overgrowth(body: bytes) -> int | None:
    """Where the tree gets too deep or too large."""
    elements, formatting, nodes = _OpenElements(), _OpenFormatting(), 0
    for tag in _TAG.finditer(body):
        name, closes = tag[2].lower(), bool(tag[1])
        elements.note(name, tag[0], closes)
        formatting.note(name, tag[0], closes)
        nodes += (0 if closes else 2) + (formatting.nodes // 16 if name in _INLINE else formatting.nodes)
        if elements.depth > _MOST_OPEN_ELEMENTS or nodes > _MOST_NODES or len(formatting.tags) > _MOST_OPEN_FORMATTING:
            return tag.start()
    return None


class _OpenElements:
    def __init__(self) -> None:
        self.depth = 0
        self._counts = Counter[bytes]()
        self._last_block: bytes = b""
        self._depth_at_last_block = 0

    def note(self, name: bytes, text: bytes, closes: bool) -> None:
        if closes:
            step = -1 if self._counts[name] and name not in (b"body", b"html") else 0
        elif name in _NEVER_NESTED:
            step = int({name, self._last_block} in ({b"li", b"dd"}, {b"li", b"dt"}))  # Neither closes the other.
        else:
            is_drawn = self._counts[b"svg"] and name not in (b"div", b"span", *_FORMATTING)
            step = 0 if is_drawn and text.endswith(b"/") else 1
        self._counts[name] += step
        self.depth += step
        if name not in _INLINE:
            if name == self._last_block and name in _CLOSED_BY_THE_NEXT:  # And with it, all that was opened inside.
                self.depth = self._depth_at_last_block
            self._last_block, self._depth_at_last_block = b"" if closes else name, self.depth


class _OpenFormatting:
    """What the HTML standard calls the list of active formatting elements, roughly."""

    def __init__(self) -> None:
        self.tags: list[tuple[bytes, bytes]] = []
        self.nodes = 0
        self._outside_tables: list[int] = []

    def note(self, name: bytes, text: bytes, closes: bool) -> None:
        if name in _FORMATTING:
            if closes:
                self._close(name)
            elif self.tags.count((name, text)) < 3:  # The parser keeps no more than three that are alike.
                self.tags.append((name, text))
                self.nodes += _nodes_of(text)
        elif name == b"table" and not closes:
            self._outside_tables.append(len(self.tags))
        elif name in (b"td", b"th", b"table") and self._outside_tables:  # What a cell left open ends with it.
            kept = self._outside_tables.pop() if name == b"table" else self._outside_tables[-1]
            while len(self.tags) > kept:
                self.nodes -= _nodes_of(self.tags.pop()[1])

    def _close(self, name: bytes) -> None:
        for at in reversed(range(len(self.tags))):
            if self.tags[at][0] == name:
                self.nodes -= _nodes_of(self.tags.pop(at)[1])
                return
