"""A fixed-size memory of links, which spares the frontier nearly all repeats."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from itertools import filterfalse

_SLOTS = 2**20
_MOST_AT_HAND = 16_384


class RecentLinks:
    """A set of the latest, which is quick, before a table of one 64-bit hash a slot, which is small.

    A link that was pushed out of both merely costs a look-up in the frontier.
    """

    def __init__(self, slots: int = _SLOTS) -> None:
        self._at_hand: set[str] = set()
        self._hashes = array("q", [0]) * slots

    def admit(self, urls: Iterable[str]) -> list[str]:
        """Those that were not met lately. They count as met from now on."""
        if len(self._at_hand) > _MOST_AT_HAND:
            self._at_hand.clear()
        doubtful = list(filterfalse(self._at_hand.__contains__, urls))
        self._at_hand.update(doubtful)
        hashes, slots = self._hashes, len(self._hashes)
        new: list[str] = []
        for url in doubtful:
            if hashes[(mark := hash(url)) % slots] != mark:
                hashes[mark % slots] = mark
                new.append(url)
        return new

    def forget(self, url: str) -> None:
        self._at_hand.discard(url)
        self._hashes[hash(url) % len(self._hashes)] = 0
