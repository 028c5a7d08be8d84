"""The outbox in the state file.

Staged changes have a table of their own, so that forgetting an interrupted run's never touches the queue.
"""

from __future__ import annotations

import hashlib
import sqlite3
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ...application.ports import StateFile
from ...domain.errors import PublishError
from ...domain.publishing.changes import REMOVED, ChangeBatch
from ...domain.sitemap.batch import DEFAULTED, Batch
from .database import SqliteState

_STAGED = "staged"


class SqliteOutbox:
    def __init__(self, state: StateFile) -> None:
        self.durable = state.durable
        self._path = state.path
        self._database = SqliteState.of(state).connection

    def stage(self, changes: Iterable[ChangeBatch]) -> None:
        with self._transaction():
            self._store_mark(_STAGED, 1)
            for change in changes:
                rows = zip(change.entries.locs, change.kinds, _checksums(change.entries), strict=True)
                self._database.executemany(
                    "INSERT OR REPLACE INTO notify_staged (loc, checksum) VALUES (?, ?)",
                    [(loc, None if kind == REMOVED else checksum) for loc, kind, checksum in rows],
                )

    def is_staged(self) -> bool:
        return bool(self.mark(_STAGED))

    def release(self, due: Sequence[str], *, queue_urls: bool, live: Iterable[Batch] | None = None) -> None:
        with self._transaction():
            went_live = self.is_staged() and (live is None or self._keep_confirmed(live))
            if queue_urls:
                self._database.execute("INSERT OR IGNORE INTO notify_queue SELECT loc FROM notify_staged")
            for name in due if went_live else ():
                self._store_mark(name, 1)
            self._database.execute("DELETE FROM notify_staged")
            self._store_mark(_STAGED, 0)

    def count(self) -> int:
        return self._database.execute("SELECT count(*) FROM notify_queue").fetchone()[0]

    def queued(self, after: str) -> Iterator[str]:
        rows = self._database.execute("SELECT loc FROM notify_queue WHERE loc > ? ORDER BY loc", (after,))
        return (loc for (loc,) in rows)

    def remove(self, first: str, last: str) -> None:
        with self._transaction():
            self._database.execute("DELETE FROM notify_queue WHERE loc BETWEEN ? AND ?", (first, last))

    def mark(self, name: str) -> int:
        row = self._database.execute("SELECT value FROM notify_marks WHERE name = ?", (_hashed(name),)).fetchone()
        return row[0] if row else 0

    def set_mark(self, name: str, value: int) -> None:
        if self.mark(name) != value:
            with self._transaction():
                self._store_mark(name, value)

    def _store_mark(self, name: str, value: int) -> None:
        self._database.execute("INSERT OR REPLACE INTO notify_marks VALUES (?, ?)", (_hashed(name), value))

    def _keep_confirmed(self, live: Iterable[Batch]) -> bool:
        """Forget each staged change that the live set does not show. Tells whether the run may have published."""
        if not self._has_staged_urls():
            return any(live)
        for batch in live:
            self._database.executemany(
                "UPDATE notify_staged SET seen = 1 WHERE loc = ? AND (checksum IS NULL OR checksum = ?)",
                zip(batch.locs, _checksums(batch), strict=True),
            )
        self._database.execute("DELETE FROM notify_staged WHERE seen = (checksum IS NULL)")
        return self._has_staged_urls()

    def _has_staged_urls(self) -> bool:
        return self._database.execute("SELECT 1 FROM notify_staged LIMIT 1").fetchone() is not None

    @contextmanager
    def _transaction(self) -> Generator[None]:
        try:
            with self._database:
                yield
        except sqlite3.Error as error:
            raise PublishError(
                f"cannot queue notifications in {self._path}: {error}. The published sitemap was left as it is, "
                "so that no change goes unannounced. Free some space there, or set state_dir."
            ) from error


def _checksums(entries: Batch) -> list[int]:
    return [zlib.crc32(line.replace(f"\t{DEFAULTED}", "\t").encode()) for line in entries.lines()]


def _hashed(name: str) -> bytes:
    """Names may hold keys and tokens, which have no place in the state file."""
    return hashlib.sha256(name.encode()).digest()[:16]
