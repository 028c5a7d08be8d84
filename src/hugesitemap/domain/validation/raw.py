"""Entries as a file has them, before anything is known to be right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import UnreadableSitemapError
from ..sitemap.extensions import Node


@dataclass
class RawBatch:
    """Columns of equal length. Text is stripped, and "" means absent, even in `locs`."""

    locs: list[str] = field(default_factory=list[str])
    lastmods: list[str] = field(default_factory=list[str])
    changefreqs: list[str] = field(default_factory=list[str])
    priorities: list[str] = field(default_factory=list[str])
    extensions: list[Sequence[Node]] = field(default_factory=list[Sequence[Node]])
    lines: list[int] = field(default_factory=list[int])
    flaws: list[tuple[str, int, str]] = field(default_factory=list[tuple[str, int, str]])
    """Faults of structure, which the columns cannot show: finding code, line and detail."""

    def __len__(self) -> int:
        return len(self.locs)


class RefusedFileError(UnreadableSitemapError):
    """Reading cannot go on. `code` is the finding that a validation makes of it."""

    def __init__(self, name: str, code: str, cause: str, line: int = 0) -> None:
        super().__init__(name, code, cause, line)
        self.name, self.code, self.cause, self.line = name, code, cause, line

    def __str__(self) -> str:
        from .codes import CODES

        place = f"{self.name}, line {self.line}" if self.line else self.name
        return f"{place}: {self.cause}. {CODES[self.code].remedy}"
