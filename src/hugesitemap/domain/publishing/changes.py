"""What differs between the published set and the new one."""

from __future__ import annotations

from dataclasses import dataclass

from ..sitemap.batch import Batch

ADDED = "added"
CHANGED = "changed"
REMOVED = "removed"


@dataclass(frozen=True)
class ChangeBatch:
    kinds: list[str]
    entries: Batch
    """Sorted. The new entry of an added or changed URL; the old entry of a removed one."""
