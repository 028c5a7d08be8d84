"""What one run did."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal

from ..domain.locations import bucket_place
from ..domain.settings import StrPath
from ..domain.tally import Tally


def place_beside(output_path: StrPath, name: str) -> Path | str:
    if place := bucket_place(output_path):
        return f"{str(place).rpartition('/')[0]}/{name}"
    return Path(output_path).expanduser().with_name(name)


@dataclass(frozen=True)
class FileSummary:
    path: Path | str
    """In a bucket, its URL, such as `s3://web/sitemap.xml`."""
    kind: Literal["urls", "news", "delta", "index"]
    section: str
    url_count: int
    """For an index, its children."""
    xml_bytes: int
    """Before gzip."""
    written: bool
    """By this run; on a dry run, whether a real one would."""

    @property
    def name(self) -> str:
        return Path(self.path).name


@dataclass(frozen=True)
class NotifyOutcome:
    sent_urls: int = 0
    pending_urls: int = 0
    try_again: bool = False
    """Something is still queued because sending failed."""
    failed: bool = False
    """Something was rejected for good, or could be neither sent nor stored."""
    messages: tuple[str, ...] = ()
    """Whole sentences for the summary, with no secrets."""


@dataclass(frozen=True)
class GenerateResult:
    url_count: int
    paths_written: tuple[Path | str, ...] = ()
    """The whole published set, children first. Empty on a dry run."""
    was_split: bool = False
    _: KW_ONLY
    status: Literal["published", "unchanged", "dry-run"] = "published"
    files: tuple[FileSummary, ...] = ()
    sitemap_url: str = ""
    added: int = 0
    changed: int = 0
    removed: int = 0
    change_examples: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """The first few URLs that were `added`, `changed` and `removed`."""
    tally: Tally = field(default_factory=Tally)
    notification: NotifyOutcome | None = None
    seconds: float = 0.0

    @property
    def skipped(self) -> dict[str, int]:
        return self.tally.skipped

    @property
    def warnings(self) -> list[str]:
        return self.tally.warnings
