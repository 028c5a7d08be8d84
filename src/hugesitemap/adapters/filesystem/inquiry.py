"""What the walk does with one path, found by taking the walk's own steps to it."""

from __future__ import annotations

from collections.abc import Sequence
from os import stat_result
from typing import NamedTuple

from ...domain.tally import Tally
from .folders import Folder, FolderReader, WalkSettings


class Omission(NamedTuple):
    reason: str
    """As the tally has it."""
    folder: Folder
    name: str = ""
    """Within the folder. Empty if the folder itself could not be entered."""

    @property
    def path(self) -> str:
        return self.folder.path + self.name


class Entered(NamedTuple):
    folder: Folder
    status: stat_result


class Inquiry:
    """The way to the last path is remembered, so sorted paths are answered fastest."""

    def __init__(self, settings: WalkSettings, root: Folder) -> None:
        self._tally = Tally()
        self._reader = FolderReader(settings, self._tally)
        self._way = [("", self._enter(root))]

    def close(self) -> None:
        self._reader.close()

    def about(self, names: Sequence[str]) -> str | Entered | Omission:
        """A file's URL as walked, a folder, or the first step that fails."""
        for depth, name in enumerate(names, 1):
            if depth >= len(self._way) or self._way[depth][0] != name:
                self._way[depth:] = [(name, self._step(self._way[depth - 1][1], name))]
        return self._way[len(names)][1]

    def _step(self, outer: str | Entered | Omission, name: str) -> str | Entered | Omission:
        if not isinstance(outer, Entered):
            return outer
        try:
            key = self._reader.key_of(name, *outer)
        except OSError:
            return Omission("vanished", outer.folder, name)
        if key is None:
            # Only our lock and staged files are left out uncounted.
            return Omission(self._tally.skipped.popitem()[0] if self._tally.skipped else "own_file", outer.folder, name)
        if key.endswith("/"):
            return self._enter(outer.folder.child(key))
        return outer.folder.url + ("" if self._reader.take_index_script(outer.folder, [key]) else key)

    def _enter(self, folder: Folder) -> str | Entered | Omission:
        entered = self._reader.enter(folder)
        return Entered(*entered) if entered else Omission(self._tally.skipped.popitem()[0], folder)
