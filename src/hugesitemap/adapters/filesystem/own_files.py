"""The files that we write or read as settings. No walk lists them, whatever its filters say."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...application.request import GenerateRequest, StrPath, absolute
from ...domain.filters import FilterSpec
from ...domain.naming import Naming
from .lock import LOCK_SUFFIX
from .rules import literal_pattern
from .staging import STAGING_SUFFIX

Identity = tuple[int, int]
"""Device and inode, which know a folder by whatever link it is reached."""


def identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


@dataclass
class OwnFiles:
    patterns: list[str]
    """In any folder."""
    names_in: dict[Identity, str] = field(default_factory=dict[Identity, str])
    """A regular expression for each folder that has some."""
    output_folders: set[Identity] = field(default_factory=set[Identity])
    """Their mtimes move when we publish, and so say nothing about the site."""

    def _add(self, path: StrPath, *, output: bool) -> None:
        for each in {absolute(path), Path(os.path.realpath(absolute(path)))}:
            with suppress(OSError):
                folder = identity_of(each.parent.stat())
                names = Naming.of(each.name).any_name if output else re.escape(each.name)
                self.names_in[folder] = f"{self.names_in.get(folder, '(?!)')}|{names}"
                if output:
                    self.output_folders.add(folder)

    @staticmethod
    def of(spec: FilterSpec, request: GenerateRequest | None, state: Path | None) -> OwnFiles:
        names = [spec.nested_ignore_filename, spec.nested_keep_filename]
        settings = [spec.ignore_file, spec.keep_file]
        outputs: list[StrPath | None] = []
        if request:
            outputs = [request.output_path, request.changes_path, *request.other_outputs]
            if notify := request.notify:
                settings.append(notify.search_console_credentials)
                names.append(notify.indexnow_key and f"{notify.indexnow_key}.txt")
                names.append((notify.indexnow_key_location or "").rpartition("/")[2])
        own = OwnFiles([f"*{LOCK_SUFFIX}", f"*{STAGING_SUFFIX}", "*.crawlstate.json", "*.crawl.log"])
        own.patterns += [literal_pattern(name) for name in names if name]
        if state:
            own.patterns.append(f"{state.stem}.*")
        for path in filter(None, settings):
            own._add(path, output=False)
        for path in filter(None, outputs):
            own._add(path, output=True)
        return own
