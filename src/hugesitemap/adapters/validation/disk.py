"""Sitemaps on disk, where an index's children lie beside it."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

from ...domain.validation.findings import Findings
from ...domain.validation.places import Place
from ...domain.validation.raw import RefusedFileError

ENTRY_POINTS = ("sitemap.xml", "sitemap.xml.gz")
"""What a folder stands for."""
_DEEPEST_FOLDER = 8


class DiskFiles:
    def __init__(self, target: str) -> None:
        self._target = Path(os.path.expanduser(target))

    def entry_points(self, findings: Findings) -> list[Place]:
        if not os.path.isdir(self._target):
            return [Place(str(self._target))]
        return [Place(_first_file([self._target / name for name in ENTRY_POINTS], 0))]

    def name_of(self, url: str, index: Place) -> str:
        return _first_file([Path(index.name).parent.joinpath(*path) for path in relative_paths(url)], -1)

    def rule_against(self, place: Place) -> str:
        return ""

    def fetch(self, place: Place) -> tuple[str, Place]:
        # Only the user may name a pipe: opening one blocks.
        if place.parent and not os.path.isfile(place.name):
            raise RefusedFileError(place.name, "unreadable", "there is no such file beside the index")
        if not os.path.exists(place.name):
            raise RefusedFileError(place.name, "unreadable", "there is no such file (an address starts with https://)")
        return place.name, place

    def release(self, path: str) -> None:
        """The user's own files stay."""


def relative_paths(url: str) -> list[list[str]]:
    """Where the file may lie under its index's folder: each end of the URL's path, longest first. None leads out."""
    path, mark, query = url.partition("#")[0].partition("?")
    *folders, last = path.split("/")[3:]
    names = [_file_name(segment) for segment in (*folders[-_DEEPEST_FOLDER:], last + mark + query)]
    return [names[start:] for start in range(len(names))]


def _file_name(segment: str) -> str:
    name = os.fsdecode(unquote_to_bytes(segment))
    if name in (".", "..") or os.path.basename(name) != name or "\0" in name:
        return "".join(each if each.isalnum() or each == "%" else f"%{ord(each):02X}" for each in segment)
    return name


def _first_file(paths: list[Path], otherwise: int) -> str:
    return str(next(filter(os.path.isfile, paths), paths[otherwise]))
