"""Findings, grouped by code so that a million repeats take no more room than ten."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..sitemap.limits import MAX_URL_LENGTH
from .codes import CODES, FindingKind

EXAMPLES = 10
EXAMPLES_FOR_A_REPORT = 50
_PAGES_OF_ONE_LINK = 3
_DETAIL_LENGTH = 300


class Example(NamedTuple):
    file: str
    line: int
    """0 when the finding is about the whole file."""
    detail: str
    """Untrusted text."""
    url: str = ""
    """The page or file that it is about, if it is about one."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass
class Finding:
    code: str
    count: int = 0
    examples: list[Example] = field(default_factory=list[Example])

    @property
    def rule(self) -> FindingKind:
        return CODES[self.code]


class Findings:
    def __init__(self, record: Callable[[str, Example], None] | None = None, examples: int = EXAMPLES) -> None:
        """`record` gets every finding that is added, whole. Those that are merged are their owner's to record."""
        self._record = record
        self.most_examples = examples
        self._by_code: dict[str, Finding] = {}

    def add(self, code: str, file: str, line: int, detail: str, url: str = "") -> None:
        if self._record:
            self._record(code, Example(file, line, detail, url))
        finding = self._group(code)
        finding.count += 1
        if len(finding.examples) < self.most_examples:
            # One dead link in a footer must not crowd out all the others.
            if code == "broken-link" and [each.url for each in finding.examples].count(url) >= _PAGES_OF_ONE_LINK:
                return
            shown = detail if len(detail) <= _DETAIL_LENGTH else detail[:_DETAIL_LENGTH] + "..."
            finding.examples.append(Example(file, line, shown, url[:MAX_URL_LENGTH]))

    def merge(self, other: Findings) -> None:
        for theirs in other._by_code.values():
            finding = self._group(theirs.code)
            finding.count += theirs.count
            finding.examples += theirs.examples[: self.most_examples - len(finding.examples)]

    def ranked(self) -> list[Finding]:
        """Errors first, then the most frequent."""
        return sorted(self._by_code.values(), key=lambda each: (each.rule.severity, -each.count, each.code))

    def _group(self, code: str) -> Finding:
        return self._by_code.get(code) or self._by_code.setdefault(code, Finding(code))
