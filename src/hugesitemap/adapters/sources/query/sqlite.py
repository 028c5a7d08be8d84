"""SQLite, with the file opened read-only."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ....application.request import absolute
from ....domain.errors import SourceError
from ...state.database import read_only_uri
from .session import Session

_WAL_VERSION = b"\2"
_VERSION_AT = 18
"""https://www.sqlite.org/fileformat.html#file_format_version_numbers"""


class SqliteSession(Session):
    @contextmanager
    def connected(self) -> Generator[None]:
        path = absolute(self.dsn.database)
        if not path.is_file():
            raise SourceError(
                f"there is no SQLite database at {path}. Correct dsn: sqlite:///site.db is relative to the working "
                "directory, and sqlite:////srv/site.db is absolute."
            )
        before, is_at_rest = _version(path), self._needs_to_be_at_rest(path.resolve())
        uri = read_only_uri(path) + ("&immutable=1" if is_at_rest else "")
        self.connection = sqlite3.connect(uri, uri=True, timeout=self.patience)
        with closing(self.connection), closing(self.connection.cursor()) as self._cursor:
            yield
        if is_at_rest and _version(path) != before:
            raise SourceError(
                f"{path} changed while it was read, so the published sitemap was left as it is. It is in WAL mode: "
                "to read it under a lock, let this user create files in its folder."
            )

    def clock(self) -> int:
        return int(self.connection.execute("SELECT strftime('%s', 'now')").fetchone()[0])

    def execute(self, sql: str, since: int | None) -> Any:
        bound = () if since is None else {"since": f"{self.wall_clock(since):%Y-%m-%d %H:%M:%S}"}
        try:
            return self._cursor.execute(sql, bound)
        except sqlite3.Warning as error:  # Python 3.10's word for a second statement.
            raise sqlite3.Error(error) from None

    def interrupt(self) -> None:
        with suppress(sqlite3.Error):
            if self.connection:
                self.connection.interrupt()

    def _needs_to_be_at_rest(self, path: Path) -> bool:
        """In WAL mode SQLite makes two files beside the database, even to read. With no writer at work, it need not."""
        if os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists():
            return False
        with path.open("rb") as file:
            return file.read(_VERSION_AT + 1)[_VERSION_AT:] == _WAL_VERSION


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
