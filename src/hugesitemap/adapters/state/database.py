"""One versioned SQLite file per output, outside the web root. Losing it never makes a sitemap wrong."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePath

from ...application.ports import StateFile
from ...application.request import absolute
from ...domain.errors import SitemapError
from ...domain.settings import StrPath
from ..stores.staging import check_writable
from .schema import STATE_FORMAT, migrate

REPLACED = "replaced a damaged file"
"""A note that stays until the user has been told."""


def state_path(output: StrPath, state_dir: StrPath | None) -> Path:
    """`output` is a resolved path, or a bucket's URL."""
    if state_dir is None:
        import platformdirs

        state_dir = platformdirs.user_state_dir("hugesitemap", appauthor=False)
    return absolute(state_dir) / f"{hashlib.sha256(os.fsencode(output)).hexdigest()[:24]}.sqlite"


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share goes in the path: file:////server/share."""
    uri = path.as_uri()
    return (uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)) + "?mode=ro"


class SqliteState:
    """On a dry run, or when the file cannot be written, this is a throwaway copy."""

    def __init__(self, path: Path, *, dry_run: bool = False) -> None:
        self.path = path
        self.fault: OSError | sqlite3.Error | None = None
        """Why the file could not be written."""
        try:
            self.connection = self._throwaway_copy() if dry_run else self._open_or_replace()
        except (OSError, sqlite3.Error) as error:
            self.fault = error
            self.connection = self._throwaway_copy()
        self.durable = not dry_run and self.fault is None

    @staticmethod
    def of(state: StateFile) -> SqliteState:
        """The application only carries the state from adapter to adapter. Its one connection serves a whole run."""
        assert isinstance(state, SqliteState)
        return state

    def connect(self) -> sqlite3.Connection:
        return self.connection

    def note(self, name: str) -> str:
        """A single value that needs no table of its own; "" when unset."""
        row = self.connection.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else ""

    def set_note(self, name: str, value: str) -> None:
        if self.note(name) != value:
            with self.connection:
                self.connection.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    def close(self) -> None:
        self.connection.close()

    def _open_or_replace(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        check_writable(self.path)
        if not self.path.exists():
            self._create(replaces_damage=False)
        try:
            return self._open()
        except sqlite3.OperationalError:
            raise  # Locked, read-only or full: the file itself may be sound.
        except sqlite3.DatabaseError:
            self._create(replaces_damage=True)
            return self._open()

    def _create(self, *, replaces_damage: bool) -> None:
        """Under another name first, so that an empty file at ours always means damage."""
        new = self.path.with_suffix(".new")
        new.unlink(missing_ok=True)
        new.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(new)) as connection, connection:
                connection.execute("PRAGMA journal_mode = MEMORY")
                migrate(connection, 0)
                if replaces_damage:
                    connection.execute("INSERT INTO notes VALUES (?, 'yes')", (REPLACED,))
            if replaces_damage:
                self.path.replace(self.path.with_suffix(".corrupt"))
            for journal in ("-journal", "-wal", "-shm"):  # SQLite would apply the last file's to this one.
                Path(f"{self.path}{journal}").unlink(missing_ok=True)
            new.replace(self.path)
        finally:
            new.unlink(missing_ok=True)

    def _open(self) -> sqlite3.Connection:
        self.path.open("r+b").close()  # SQLite would settle for reading.
        connection = sqlite3.connect(self.path, check_same_thread=False)
        try:
            migrate(connection, self._checked_format(connection))
        except BaseException:
            connection.close()
            raise
        return connection

    def _throwaway_copy(self) -> sqlite3.Connection:
        # An empty name gives a temporary file, which keeps memory flat where ":memory:" would not.
        copy = sqlite3.connect("", check_same_thread=False)
        stored_format = 0
        with suppress(sqlite3.Error), closing(sqlite3.connect(read_only_uri(self.path), uri=True)) as stored:
            stored.execute("BEGIN")  # Holds the read lock, for which a backup would wait without end.
            found = self._checked_format(stored)
            stored.backup(copy)
            stored_format = found
        migrate(copy, stored_format)
        return copy

    def _checked_format(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > STATE_FORMAT:
            raise SitemapError(
                f"{self.path} has state format {version}, from a newer hugesitemap; this one reads format "
                f"{STATE_FORMAT}. Upgrade, or delete that file and with it any notifications it has queued."
            )
        if version < 1 or connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("corrupt")
        return version
