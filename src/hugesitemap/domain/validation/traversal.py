"""Which files a set of sitemaps has: each once, and within limits. The caller does the reading, in any order."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..urls import spell
from .places import MOST_FILES, MOST_LEVELS, Place


def address_of(url: str, index: Place) -> str:
    return url.partition("#")[0]


class Traversal:
    def __init__(
        self, note: Callable[[str, str, int, str], None], name_of: Callable[[str, Place], str] = address_of
    ) -> None:
        """`note` takes the code, file, line and detail of each child that is not followed, and may raise.

        `name_of` names the file that an index means by a spelled URL.
        """
        self._note = note
        self._name_of = name_of
        self._urls_by_name: dict[str, str] = {}

    def start(self, places: Iterable[Place]) -> list[Place]:
        """Those that are new."""
        new = {place.name: place for place in places if place.name not in self._urls_by_name}
        self._urls_by_name.update({name: place.url for name, place in new.items()})
        return list(new.values())

    def children(self, index: Place, locs: Iterable[str], lines: Iterable[int]) -> list[Place]:
        """Those that are new, among any part of an index's entries."""
        found: list[Place] = []
        for loc, line in zip(locs, lines, strict=True):
            if not (url := loc and spell(loc, index.moved_to or index.url or None)):
                self._note("loc-invalid", index.name, line, f"{loc[:200]!r} is no sitemap's URL")
            elif (name := self._name_of(url, index)) in (index.name, *index.ancestors):
                self._note("index-loop", index.name, line, f"it leads back to {url}")
            elif name in self._urls_by_name:
                if (first := self._urls_by_name[name]) not in ("", url):
                    self._note("child-missing", index.name, line, f"{name} cannot be both {first} and {url}")
            elif len(self._urls_by_name) >= MOST_FILES or len(index.ancestors) + 1 >= MOST_LEVELS:
                detail = f"it is not followed past {MOST_FILES:,} files or {MOST_LEVELS} levels"
                self._note("too-many-files", index.name, line, detail)
                break
            else:
                self._urls_by_name[name] = url
                found.append(Place(name, url, index.site, index, line))
        return found
