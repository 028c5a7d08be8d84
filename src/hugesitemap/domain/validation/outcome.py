"""What a validation found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .findings import Finding
from .statistics import SiteStatistics

FileKind = Literal["urls", "news", "delta", "feed", "index", "unreadable"]


@dataclass(frozen=True)
class CheckedFile:
    name: str
    kind: FileKind
    url_count: int
    """For an index, its children."""
    xml_bytes: int
    """Before gzip."""


@dataclass(frozen=True)
class Validation:
    target: str
    files: list[CheckedFile]
    findings: list[Finding]
    url_count: int
    """Without the repeats in our own deltas and news files."""
    sampled: int
    statistics: SiteStatistics | None
    findings_file: str = ""
    """Where every finding was written, if anywhere."""

    @property
    def errors(self) -> int:
        return sum(each.count for each in self.findings if each.rule.severity == "error")

    @property
    def warnings(self) -> int:
        return sum(each.count for each in self.findings) - self.errors


@dataclass(frozen=True)
class Audit:
    validation: Validation
    """Its target is where the crawl started."""
    pages: int
    """Those that the crawl found and would list."""
    is_complete: bool
    notes: list[str]
    """Whole sentences about what the crawl could not see."""
