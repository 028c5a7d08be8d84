"""What a run left out or met on its way, kept small enough for any site."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

EXAMPLES = 5


@dataclass
class Tally:
    skipped: dict[str, int] = field(default_factory=dict[str, int])
    """Reason (snake_case) to count: URLs left out, and values dropped from URLs that stay."""
    examples: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """The first few of each reason. Untrusted text."""
    empty_directories: dict[str, str] = field(default_factory=dict[str, str])
    """URL prefix to path, for each configured directory that holds nothing: a lost mount looks like this."""
    crawled: dict[str, int] = field(default_factory=dict[str, int])
    """Outcome to number of fetched pages."""
    broken_links: list[tuple[str, str, str]] = field(default_factory=list[tuple[str, str, str]])
    """The URL, what went wrong, and a page that links to it. The crawler caps the list."""
    warnings: list[str] = field(default_factory=list[str])
    """Whole sentences for the summary, each with its remedy."""
    notes: list[str] = field(default_factory=list[str])
    """Whole sentences for the summary about what is not wrong, such as a command that would suit better."""
    about_values: set[str] = field(default_factory=set[str])
    """The reasons in `skipped` that cost a URL only one of its values."""
    restored_files: bool = False
    """Published files were copied to an output that did not hold them, such as a fresh build's."""

    def skip(self, reason: str, example: str) -> None:
        self.skip_all(reason, [example])

    def skip_all(self, reason: str, examples: Sequence[str], count: int | None = None) -> None:
        count = len(examples) if count is None else count
        if count:
            self.skipped[reason] = self.skipped.get(reason, 0) + count
            kept = self.examples.setdefault(reason, [])
            kept.extend(examples[: EXAMPLES - len(kept)])

    def drop(self, reason: str, example: str) -> None:
        """Count a value that is left out of a URL that stays."""
        self.drop_all(reason, [example])

    def drop_all(self, reason: str, examples: Sequence[str], count: int | None = None) -> None:
        self.skip_all(reason, examples, count)
        if reason in self.skipped:
            self.about_values.add(reason)

    def add_skips(self, other: Tally) -> None:
        self.about_values |= other.about_values
        for reason, count in other.skipped.items():
            self.skip_all(reason, other.examples[reason], count)
