"""A fixed-size memory of links, which spares the frontier nearly all repeats."""

from __future__ import annotations

from array import array
from collections.abc import Iterable

_SLOTS = 2**20


class RecentLinks:
    """One 64-bit hash a slot. A link that was pushed out merely costs a look-up in the frontier."""

    def __init__(self) -> None:
        self._hashes = array("q", [0]) * _SLOTS

    def admit(self, urls: Iterable[str], kind: int = 0) -> list[str]:
        """Those that were not met lately as links of this kind. They count as met from now on."""
        hashes, mask = self._hashes, _SLOTS - 1
        new: list[str] = []
        for url in urls:
            mark = hash(url) ^ kind
            if hashes[mark & mask] != mark:
                hashes[mark & mask] = mark
                new.append(url)
        return new

    def forget(self, url: str) -> None:
        self._hashes[hash(url) & (_SLOTS - 1)] = 0
