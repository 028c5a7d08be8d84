"""The set that is live before a run. It is the truth: boundaries, changes and dates all come from it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ..sitemap.dates import DAY, seconds_of, utc_text
from ..sitemap.mark import CHILD_DIGEST_LENGTH, FORMAT, Mark
from .memory import Memory, memory_from
from .naming import Part

Condition = Literal["intact", "edited", "unmarked", "unreadable"]
"""Ours as we wrote it; ours and changed since; another tool's; missing or no sitemap."""


@dataclass(frozen=True)
class SitemapFile:
    name: str
    condition: Condition
    mark: Mark = field(default_factory=Mark)
    """Unless intact, its count, digest and date come from parsing."""
    is_index: bool = False
    xml_bytes: int = 0
    first: str = ""
    last: str = ""

    def holds(self, wanted: Mark) -> bool:
        """Whether writing `wanted` would give this very file."""
        return self.condition == "intact" and replace(self.mark, newest="") == wanted


@dataclass(frozen=True)
class Child:
    """A file of URLs that the entry point names, or is."""

    file: SitemapFile
    part: Part | None
    """None for the entry point, and for a name that is not of our making."""
    index_date: str = ""
    index_digest: str = ""

    @property
    def holds_site_urls(self) -> bool:
        return self.part is None or self.part.kind == "urls"

    @property
    def agrees_with_index(self) -> bool:
        digests = (self.file.mark.digest, self.file.mark.format_1_digest)
        return self.file.condition == "intact" and any(each.startswith(self.index_digest) for each in digests)


@dataclass(frozen=True)
class PublishedSet:
    entry_points: dict[str, SitemapFile] = field(default_factory=dict[str, SitemapFile])
    """Those that exist, under either spelling. `children` are the first one's."""
    children: tuple[Child, ...] = ()
    named: frozenset[str] = frozenset()
    """Every child of any entry point."""
    ours: frozenset[str] = frozenset()
    """Existing children, live or left over, that we may overwrite or delete."""
    unmarked: frozenset[str] = frozenset()
    """Those of `ours` that are ours only because an entry point says so."""
    reserved: frozenset[Part] = frozenset()
    """Names that fit our naming but are someone else's."""

    @cached_property
    def by_part(self) -> dict[Part, Child]:
        return {child.part: child for child in self.children if child.part}

    @cached_property
    def place_of(self) -> dict[str, int]:
        return {child.file.name: place for place, child in enumerate(self.children)}

    @cached_property
    def is_adopted(self) -> bool:
        """Whether we published it. Otherwise this run is the first, and only sets the baseline."""
        return any(file.condition in ("intact", "edited") for file in self.entry_points.values())

    @property
    def has_lost_urls(self) -> bool:
        """Whether some that were published are in files that are now missing or unreadable."""
        lost = (child.holds_site_urls and child.file.condition == "unreadable" for child in self.children)
        return any(lost) or bool(self.entry_points and not self.children)

    @cached_property
    def memory(self) -> Memory:
        return memory_from(next((file.mark.sources for file in self.entry_points.values()), ""))

    @property
    def format(self) -> int:
        """Of its last full run; 0 if we did not publish it."""
        return FORMAT if self.memory else int(self.is_adopted)

    @cached_property
    def entry_points_agree(self) -> bool:
        return len({(file.mark.digest, file.mark.children) for file in self.entry_points.values()}) <= 1

    @cached_property
    def is_orderly(self) -> bool:
        """Just as a finished run left it, but for lost files: no URL stands twice, and the deltas are current."""
        if any(file.condition != "intact" for file in self.entry_points.values()):
            return False
        return all(
            child.agrees_with_index or (child.file.condition == "unreadable" and not self.has_deltas)
            for child in self.children
        )

    @cached_property
    def has_deltas(self) -> bool:
        return any(part.kind == "delta" for part in self.by_part)


def index_date(new: Mark, before: Child | None, now: int) -> str:
    """A child's date is its newest entry's. If the content changed and that did not advance, it is the run's."""
    if before is None or not before.index_digest:
        return new.newest
    if seconds_of(before.index_date) > now + DAY:  # An earlier run's clock was wrong.
        return utc_text(now)
    if before.file.condition == "intact":
        is_as_listed = before.agrees_with_index and new.digest == before.file.mark.digest
    else:
        is_as_listed = new.digest.startswith(before.index_digest)
    if is_as_listed:
        return before.index_date
    earlier = seconds_of(before.index_date)
    return new.newest if seconds_of(new.newest) > earlier else utc_text(max(now, earlier + 1))


def short_digest(mark: Mark) -> str:
    return mark.digest[:CHILD_DIGEST_LENGTH]
