"""One versioned SQLite file per output, outside the web root. Losing it never makes a sitemap wrong."""

from __future__ import annotations

import errno
import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ...application.ports import StateFile
from ...application.request import absolute
from ...domain.errors import SitemapError
from ...domain.settings import StrPath
from .schema import STATE_FORMAT, migrate

REPLACED = "replaced a damaged file"
"""A note that stays until the user has been told."""
LOCK_WAIT_SECONDS = 5.0
_SPARE_BYTES = 1_000_000


def state_path(output: StrPath, state_dir: StrPath | None) -> Path:
    """`output` is a resolved path, or a bucket's URL."""
    if state_dir is None:
        import platformdirs

        state_dir = platformdirs.user_state_dir("hugesitemap", appauthor=False)
    return absolute(state_dir) / f"{hashlib.sha256(os.fsencode(output)).hexdigest()[:24]}.sqlite"


def read_only_uri(path: Path) -> str:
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

    def note(self, name: str) -> str:
        return note_in(self.connection, name)

    def set_note(self, name: str, value: str) -> None:
        if self.note(name) != value:
            with self.connection:
                self.connection.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    def close(self) -> None:
        """SQLite keeps the pages of deleted rows, so a drained queue would hold its room for good."""
        with suppress(sqlite3.Error):
            free, pages, size = (
                self.connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("freelist_count", "page_count", "page_size")
            )
            if self.durable and free > pages / 2 and free * size > _SPARE_BYTES:
                self.connection.execute("VACUUM")
        self.connection.close()

    def _open_or_replace(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(self.path.parent, os.W_OK, effective_ids=os.access in os.supports_effective_ids):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))  # There is no place for a journal.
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
                    note_damage(connection)
            if replaces_damage:
                self.path.replace(self.path.with_suffix(".corrupt"))
            for journal in ("-journal", "-wal", "-shm"):  # SQLite would apply the last file's to this one.
                Path(f"{self.path}{journal}").unlink(missing_ok=True)
            new.replace(self.path)
        finally:
            new.unlink(missing_ok=True)

    def _open(self) -> sqlite3.Connection:
        self.path.open("r+b").close()  # SQLite would settle for reading.
        connection = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, check_same_thread=False)
        try:
            migrate(connection, _checked_format(connection, self.path))
        except BaseException:
            connection.close()
            raise
        return connection

    def _throwaway_copy(self) -> sqlite3.Connection:
        copy = _temporary_file()
        try:
            with closing(_open_to_read(self.path)) as stored:
                stored.execute("BEGIN")  # Holds the read lock, for which a backup would wait without end.
                stored_format = _checked_format(stored, self.path)
                stored.backup(copy)
            migrate(copy, stored_format)
        except sqlite3.DatabaseError as error:
            copy.close()
            copy = temporary_database()
            if not isinstance(error, sqlite3.OperationalError):
                note_damage(copy)
        return copy


def glance_at(path: Path) -> sqlite3.Connection:
    """For a few quick queries, which do not hold up a run that is writing as a copy of a large file would."""
    if os.path.exists(path):
        with closing(_open_to_read(path)) as stored, suppress(sqlite3.DatabaseError):
            if stored.execute("PRAGMA user_version").fetchone()[0] == STATE_FORMAT:
                return _open_to_read(path)
    return SqliteState(path, dry_run=True).connection


def temporary_database() -> sqlite3.Connection:
    """Has every table."""
    connection = _temporary_file()
    migrate(connection, 0)
    return connection


def note_in(connection: sqlite3.Connection, name: str) -> str:
    """A single value that needs no table of its own; "" when unset."""
    row = connection.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
    return row[0] if row else ""


def note_damage(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("REPLACE INTO notes VALUES (?, 'yes')", (REPLACED,))


def _temporary_file() -> sqlite3.Connection:
    # An empty name keeps memory flat where ":memory:" would not.
    return sqlite3.connect("", check_same_thread=False)


def _open_to_read(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(read_only_uri(path), timeout=LOCK_WAIT_SECONDS, uri=True)


def _checked_format(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > STATE_FORMAT:
        raise SitemapError(
            f"{path} has state format {version}, from a newer hugesitemap; this one reads format "
            f"{STATE_FORMAT}. Upgrade, or delete that file and with it any notifications it has queued."
        )
    if version < 1 or connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("corrupt")
    return version
