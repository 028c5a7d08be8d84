"""One versioned SQLite file per output, outside the web root. Losing it never makes a sitemap wrong."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from ...application.request import StrPath, absolute
from ...domain.errors import SitemapError
from ..stores.staging import check_writable

STATE_FORMAT = 1


def state_path(output: Path, state_dir: StrPath | None) -> Path:
    if state_dir is None:
        import platformdirs

        state_dir = platformdirs.user_state_dir("hugesitemap", appauthor=False)
    return absolute(state_dir) / f"{hashlib.sha256(os.fsencode(output)).hexdigest()[:24]}.sqlite"


class SqliteState:
    def __init__(self, path: Path, *, dry_run: bool = False) -> None:
        self.path = path
        self.durable = not dry_run
        try:
            self._connection = self._throwaway_copy() if dry_run else self._open_or_replace()
        except (OSError, sqlite3.Error):
            self.durable = False
            self._connection = self._throwaway_copy()

    def connect(self) -> sqlite3.Connection:
        return self._connection

    def close(self) -> None:
        self._connection.close()

    def _open_or_replace(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        check_writable(self.path)
        try:
            return self._open()
        except sqlite3.OperationalError:
            raise  # Locked, read-only or full: the file itself may be sound.
        except sqlite3.DatabaseError:
            self.path.replace(self.path.with_suffix(".corrupt"))
            return self._open()

    def _open(self) -> sqlite3.Connection:
        os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
        connection = sqlite3.connect(self.path, check_same_thread=False)
        try:
            if self._checked_format(connection) != STATE_FORMAT:
                connection.execute(f"PRAGMA user_version = {STATE_FORMAT}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _throwaway_copy(self) -> sqlite3.Connection:
        # An empty name gives a temporary file, which keeps memory flat where ":memory:" would not.
        copy = sqlite3.connect("", check_same_thread=False)
        try:
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as stored:
                self._checked_format(stored)
                stored.backup(copy)
        except sqlite3.Error:
            pass  # Missing or corrupt state is the same as none.
        return copy

    def _checked_format(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > STATE_FORMAT:
            raise SitemapError(
                f"{self.path} has state format {version}, from a newer hugesitemap; this one reads format "
                f"{STATE_FORMAT}. Upgrade, or delete that file and with it any notifications it has queued."
            )
        if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("corrupt")
        return version
