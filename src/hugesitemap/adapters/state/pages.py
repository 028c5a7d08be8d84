"""What is known about the files of a tree, kept on disk so that memory stays flat."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...application.ports import Workspace
from ...application.request import DirectoryRequest
from ...domain.content_dates import Version
from .database import SqliteState

_BEYOND_ANY_URL = "\x7f"
_BYTES_PER_COMMIT = 1 << 20
"""Each commit waits for the disk, and the workers wait with it."""
_KEYS_PER_QUERY = 900
"""Older SQLite takes 999 parameters."""


class PageCache:
    """What one directory's files said when they were last read. It only saves reading them again."""

    def __init__(self, workspace: Workspace, directory: DirectoryRequest) -> None:
        self._database = SqliteState.of(workspace.state).connection
        self._tree = _tree_number(workspace, directory)
        self._after = ""
        self._unsaved: list[tuple[int, str, int, str]] = []
        self._unsaved_bytes = 0
        trees = ", ".join(map(str, {0, *dict(_trees(workspace.request.directories))}))
        with self._database:
            self._database.execute(f"DELETE FROM page_facts WHERE tree NOT IN ({trees})")

    def advance(self, locs: list[str]) -> dict[str, tuple[int, str]]:
        """The stamp and facts of the walk's next URLs. Rows that it has passed over are deleted."""
        if not locs:
            return {}
        wanted, rows = set(locs), dict[str, tuple[int, str]]()
        span, self._after = (self._tree, self._after, locs[-1]), locs[-1]
        query = "SELECT loc, stamp, facts FROM page_facts WHERE tree = ? AND loc > ? AND loc <= ?"
        with self._database:
            for loc, stamp, facts in self._database.execute(query, span):
                if loc in wanted:
                    rows[loc] = stamp, facts
                else:
                    self._database.execute("DELETE FROM page_facts WHERE tree = ? AND loc = ?", (self._tree, loc))
        return rows

    def store(self, rows: Iterable[tuple[str, int, str]]) -> None:
        for loc, stamp, facts in rows:
            self._unsaved.append((self._tree, loc, stamp, facts))
            self._unsaved_bytes += len(loc) + len(facts)
        if self._unsaved_bytes > _BYTES_PER_COMMIT:
            self._save()

    def finish(self) -> None:
        self.advance([_BEYOND_ANY_URL])
        self._save()

    def _save(self) -> None:
        with self._database:
            statement = "INSERT OR REPLACE INTO page_facts (tree, loc, stamp, facts) VALUES (?, ?, ?, ?)"
            self._database.executemany(statement, self._unsaved)
        self._unsaved, self._unsaved_bytes = [], 0


class Format1Dates:
    """State format 1 kept the content dates that now travel with the published set."""

    def __init__(self, workspace: Workspace, directory: DirectoryRequest) -> None:
        self._database = SqliteState.of(workspace.state).connection
        self._tree = _tree_number(workspace, directory)

    def __bool__(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM pages_dates WHERE tree = ?", (self._tree,)).fetchone())

    def live_version(self, loc: str, published_date: str | None) -> Version | None:
        """The run that stored the last version may have failed, so the one before it was kept too."""
        query = "SELECT digest, lastmod, earlier_digest, earlier_lastmod FROM pages_dates WHERE tree = ? AND loc = ?"
        row = self._database.execute(query, (self._tree, loc)).fetchone()
        versions = [Version(*row[:2]), Version(*row[2:])] if row else []
        return next((each for each in versions if published_date in (None, each.lastmod)), None)

    def forget(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM pages_dates WHERE tree = ?", (self._tree,))


def _tree_number(workspace: Workspace, directory: DirectoryRequest) -> int:
    place = (directory.root, directory.url_prefix)
    trees = _trees(workspace.request.directories)
    return next((number for number, each in trees if (each.root, each.url_prefix) == place), 0)


def _trees(directories: Sequence[DirectoryRequest]) -> Iterator[tuple[int, DirectoryRequest]]:
    """A tree is known by its URL, because builds and releases move from folder to folder."""
    for at, directory in enumerate(directories):
        namesakes = sum(each.url_prefix == directory.url_prefix for each in directories[:at])
        yield zlib.crc32(f"{namesakes} {directory.url_prefix}".encode(errors="replace")), directory


class VersionLookup:
    """Versions by key in a nameless temporary file, filled on first use. Of equal keys the first counts."""

    def __init__(self, load: Callable[[], Iterable[tuple[str, str, str]]]) -> None:
        """`load` gives each key with its digest and date."""
        self._load = load
        self._database: sqlite3.Connection | None = None

    def __bool__(self) -> bool:
        return bool(self._filled().execute("SELECT 1 FROM versions").fetchone())

    def among(self, keys: list[str]) -> dict[str, Version]:
        found: dict[str, Version] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            query = f"SELECT * FROM versions WHERE key IN ({', '.join('?' * len(some))})"
            rows: Iterable[Any] = self._filled().execute(query, some).fetchall()
            found.update((key, Version(digest, lastmod)) for key, digest, lastmod in rows)
        return found

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _filled(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = sqlite3.connect("", check_same_thread=False)
            self._database.execute("CREATE TABLE versions (key PRIMARY KEY, digest, lastmod) WITHOUT ROWID")
            self._database.executemany("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", self._load())
        return self._database
