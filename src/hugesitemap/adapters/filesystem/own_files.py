"""The files that we write or read as settings. No walk lists them, whatever its filters say."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...application.request import GenerateRequest, StrPath, absolute
from ...domain.filters import FilterSpec
from ...domain.publishing.naming import SIDE_FILE_MARK, Naming
from ..filter_rules import literal_pattern

Identity = tuple[int, int]
"""Device and inode, which know a folder by whatever link it is reached."""


def identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


class OwnNames(NamedTuple):
    regex: str
    has_output: bool
    """If so the folder's mtime moves when we publish, and says nothing about the site."""


@dataclass
class OwnFiles:
    patterns: list[str]
    """In any folder."""
    placed: list[tuple[Path, OwnNames]] = field(default_factory=list[tuple[Path, OwnNames]])

    def by_folder(self) -> dict[Identity, OwnNames]:
        """Ask on the machine that walks: a shared filesystem has another device number on each."""
        found: dict[Identity, OwnNames] = {}
        for folder, names in self.placed:
            with suppress(OSError):
                known = found.get(identity := identity_of(folder.stat()), names)
                found[identity] = OwnNames(f"{known.regex}|{names.regex}", known.has_output or names.has_output)
        return found

    def _add(self, path: StrPath | None, names_for: Callable[[str], str], *, output: bool) -> None:
        for each in {absolute(path), Path(os.path.realpath(absolute(path)))} if path else ():
            self.placed.append((each.parent, OwnNames(names_for(each.name), output)))

    @staticmethod
    def of(spec: FilterSpec, request: GenerateRequest | None, state: Path | None) -> OwnFiles:
        own = OwnFiles([f"*{SIDE_FILE_MARK}*", "*.crawlstate.json", "*.crawl.log"])
        names = [spec.nested_ignore_filename, spec.nested_keep_filename]
        settings = [spec.ignore_file, spec.keep_file]
        if request:
            for path in (request.output_path, *request.other_outputs):
                own._add(path, lambda name: Naming.of(name).any_name, output=True)
            for path in (request.changes_path, *request.side_files):
                own._add(path, re.escape, output=True)
            if notify := request.notify:
                settings.append(notify.search_console_credentials)
                names.append(notify.indexnow_key and f"{notify.indexnow_key}.txt")
                names.append((notify.indexnow_key_location or "").rpartition("/")[2])
        for path in settings:
            own._add(path, re.escape, output=False)
        own.patterns += [literal_pattern(name) for name in names if name]
        own.patterns += [f"{state.stem}.*"] if state else []
        return own
