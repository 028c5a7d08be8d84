"""What is known about the files of a tree, kept on disk so that memory stays flat."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...application.ports import Workspace
from ...application.request import DirectoryRequest

_BEYOND_ANY_URL = "\x7f"


class TreeTable:
    """One directory's rows in a table of the state file, read in step with its walk."""

    def __init__(self, workspace: Workspace, directory: DirectoryRequest, table: str, columns: Sequence[str]) -> None:
        self._database = workspace.state.connect()
        self._table = table
        self._columns = ", ".join(columns)
        self._places = ", ".join("?" * len(columns))
        self._after = ""
        trees = dict(_trees(workspace.request.directories))
        self._tree = next((tree for tree, each in trees.items() if _is_same(each, directory)), 0)
        with self._database:
            layout = f"(tree, loc, {self._columns}, PRIMARY KEY (tree, loc)) WITHOUT ROWID"
            self._database.execute(f"CREATE TABLE IF NOT EXISTS {table} {layout}")
            self._database.execute(f"DELETE FROM {table} WHERE tree NOT IN ({', '.join(map(str, {0, *trees}))})")

    def is_empty(self) -> bool:
        return not self._database.execute(f"SELECT 1 FROM {self._table} WHERE tree = ?", (self._tree,)).fetchone()

    def advance(self, locs: list[str] | None, keep: Callable[[str], object] = lambda _: False) -> dict[str, Any]:
        """The rows of the walk's next URLs; None is its end. Rows that it passed over are deleted, but for `keep`."""
        if locs == []:
            return {}
        wanted, rows = set(locs or ()), dict[str, Any]()
        span = (self._tree, self._after, locs[-1] if locs else _BEYOND_ANY_URL)
        self._after = span[-1]
        query = f"SELECT loc, {self._columns} FROM {self._table} WHERE tree = ? AND loc > ? AND loc <= ?"
        with self._database:
            for row in self._database.execute(query, span):
                if row[0] in wanted:
                    rows[row[0]] = row[1:]
                elif not keep(row[0]):
                    self._database.execute(f"DELETE FROM {self._table} WHERE tree = ? AND loc = ?", (span[0], row[0]))
        return rows

    def store(self, rows: Iterable[tuple[str, Sequence[object]]]) -> None:
        with self._database:
            self._database.executemany(
                f"INSERT OR REPLACE INTO {self._table} VALUES (?, ?, {self._places})",
                [(self._tree, loc, *values) for loc, values in rows],
            )


def _trees(directories: Sequence[DirectoryRequest]) -> Iterator[tuple[int, DirectoryRequest]]:
    """A tree is known by its URL, because builds and releases move from folder to folder."""
    for at, directory in enumerate(directories):
        namesakes = sum(each.url_prefix == directory.url_prefix for each in directories[:at])
        yield zlib.crc32(f"{namesakes} {directory.url_prefix}".encode(errors="replace")), directory


def _is_same(one: DirectoryRequest, other: DirectoryRequest) -> bool:
    return (one.root, one.url_prefix) == (other.root, other.url_prefix)


class DateLookup:
    """Dates by key in a nameless temporary file, filled on first use. Of equal keys the first counts."""

    def __init__(self, load: Callable[[], Iterable[tuple[str, str]]]) -> None:
        self._load = load
        self._database: sqlite3.Connection | None = None

    def get(self, key: str) -> str | None:
        if self._database is None:
            self._database = sqlite3.connect("", check_same_thread=False)
            self._database.execute("CREATE TABLE dates (key PRIMARY KEY, lastmod) WITHOUT ROWID")
            self._database.executemany("INSERT OR IGNORE INTO dates VALUES (?, ?)", self._load())
        row = self._database.execute("SELECT lastmod FROM dates WHERE key = ?", (key,)).fetchone()
        return row and row[0]

    def close(self) -> None:
        if self._database:
            self._database.close()
