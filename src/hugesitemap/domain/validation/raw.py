"""Entries as a file has them, before anything is known to be right."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..errors import UnreadableSitemapError
from ..sitemap.extensions import Node

SitemapFormat = Literal["urlset", "sitemapindex", "feed", "text"]

_WARNED_OF = {
    "xml-malformed": "It was read all the same, but search engines refuse such a file",
    "element-unknown": "That was passed over",
    "element-repeated": "Only the first was read",
    "loc-missing": "It was passed over",
}


class Flaw(NamedTuple):
    """A fault that the reader got past, and that the columns cannot show."""

    code: str
    line: int
    detail: str
    url: str = ""
    """Of the entry that has it."""


@dataclass
class RawBatch:
    """Columns of equal length. Text is stripped, and "" means absent, even in `locs`."""

    locs: list[str] = field(default_factory=list[str])
    lastmods: list[str] = field(default_factory=list[str])
    changefreqs: list[str] = field(default_factory=list[str])
    priorities: list[str] = field(default_factory=list[str])
    extensions: list[Sequence[Node]] = field(default_factory=list[Sequence[Node]])
    lines: list[int] = field(default_factory=list[int])
    flaws: list[Flaw] = field(default_factory=list[Flaw])
    file: str = ""

    def __len__(self) -> int:
        return len(self.locs)

    def append(self, loc: str, lastmod: str, changefreq: str, priority: str, nodes: Sequence[Node], line: int) -> None:
        self.locs.append(loc)
        self.lastmods.append(lastmod)
        self.changefreqs.append(changefreq)
        self.priorities.append(priority)
        self.extensions.append(nodes)
        self.lines.append(line)

    def rows(self) -> Iterator[tuple[str, str, str, str, Sequence[Node]]]:
        return zip(self.locs, self.lastmods, self.changefreqs, self.priorities, self.extensions, strict=True)


class ReaderWarnings:
    """Tells whoever only wants the entries what was mended or passed over, once for each kind of fault."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._unsaid = dict(_WARNED_OF)

    def watch(self, batch: RawBatch) -> RawBatch:
        flaws = batch.flaws
        if not all(batch.locs):
            flaws = [*flaws, Flaw("loc-missing", batch.lines[batch.locs.index("")], "an entry has no URL")]
        for flaw in flaws:
            if outcome := self._unsaid.pop(flaw.code, None):
                self._warn(
                    f"{batch.file}, line {flaw.line}: {flaw.detail[:300]}. {outcome}. "
                    "`hugesitemap validate` finds every such place."
                )
        return batch


class RefusedFileError(UnreadableSitemapError):
    """Reading cannot go on. `code` is the finding that a validation makes of it."""

    def __init__(self, name: str, code: str, cause: str, line: int = 0) -> None:
        super().__init__(name, code, cause, line)
        self.name, self.code, self.cause, self.line = name, code, cause, line

    def __str__(self) -> str:
        from .codes import CODES

        place = f"{self.name}, line {self.line}" if self.line else self.name
        return f"{place}: {self.cause}. {CODES[self.code].remedy}"
