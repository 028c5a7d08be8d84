"""What differs between the published set and the new one."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass

from ..sitemap.batch import Batch

ADDED = "added"
CHANGED = "changed"
REMOVED = "removed"
UNLISTED = "unlisted"
"""Removed, though the page is still there. Never announced."""
WITHHELD = "withheld"
"""Removed, because it should never have been public. Never announced, nor shown."""


@dataclass(frozen=True)
class ChangeBatch:
    kinds: list[str]
    entries: Batch
    """Sorted. The new entry of an added or changed URL; the old entry of any other."""

    def json_lines(self, *, site: str | None, may_announce: bool) -> Iterator[str]:
        """For the changes file."""
        of_site = f', "site": {json.dumps(site)}' if site else ""
        for kind, loc in zip(self.kinds, map(json.dumps, self.entries.locs), strict=True):
            if kind != WITHHELD:
                silent = "" if may_announce and kind != UNLISTED else ', "announce": false'
                yield f'{{"change": "{REMOVED if kind == UNLISTED else kind}", "loc": {loc}{of_site}{silent}}}\n'
