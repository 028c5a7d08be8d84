"""The order in which staged files go live.

At every instant, each file that an entry point names exists, and each URL common to the old and the new set
is in one of them. The steps of a phase are made durable before the next phase starts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from .published import PublishedSet


class Step(NamedTuple):
    name: str
    staged_as: str | None
    """None removes the file."""


Phases = list[list[Step]]


@dataclass(frozen=True)
class Commit:
    published: PublishedSet
    names: Set[str]
    """The children of the new set."""
    staged_children: Sequence[str]
    staged_entry_points: Sequence[str]
    moves: Set[tuple[str, str]]
    """From one file to another, at least one URL."""

    @property
    def overwritten(self) -> list[str]:
        return [name for name in self.staged_children if name in self.published.named]

    @property
    def surplus(self) -> list[str]:
        return sorted(self.published.ours.difference(self.names))

    @property
    def needs_bridge(self) -> bool:
        overwritten = set(self.overwritten)
        # Once the old entry point is gone, only a bridge's mark remembers that unmarked files are ours.
        if self.published.unmarked.difference(overwritten):
            return True
        if overwritten and not self.published.entry_points_agree:
            return True
        return bool(overwritten & self._givers & {receiver for _, receiver in self.moves})

    def direct(self) -> Phases:
        """A file that gives URLs away waits until those that receive them are in place and indexed."""
        givers = self._givers.intersection(self.overwritten)
        return [
            _put(name for name in self.staged_children if name not in givers),
            _put(self.staged_entry_points),
            _put(sorted(givers)),
            _remove(self.surplus),
        ]

    def bridged(self, stand_ins: Sequence[str], bridges: Mapping[str, str]) -> Phases:
        """The whole new set goes live under a temporary index, while the real names are rewritten unseen."""
        overwritten = set(self.overwritten)
        return [
            _put([*(name for name in self.staged_children if name not in overwritten), *stand_ins]),
            [Step(name, staged_as) for name, staged_as in bridges.items()],
            _put(self.overwritten) + _remove(self.surplus),
            _put(bridges),
            _remove(stand_ins),
        ]

    @property
    def _givers(self) -> set[str]:
        return {giver for giver, _ in self.moves}


def _put(names: Iterable[str]) -> list[Step]:
    return [Step(name, name) for name in names]


def _remove(names: Iterable[str]) -> list[Step]:
    return [Step(name, None) for name in names]
