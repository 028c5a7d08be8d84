"""The outbox in the state file.

Staged changes have a table of their own, so that forgetting an interrupted run's never touches the queue.
"""

from __future__ import annotations

import errno
import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ...application.notify_ports import Backlog
from ...domain.errors import PublishError
from ...domain.publishing.changes import REMOVED, UNLISTED, WITHHELD, ChangeBatch
from ...domain.sitemap.batch import DEFAULTED, Batch
from ...domain.sitemap.digests import extension_text
from .database import REPLACED, SqliteState, note_in

_STAGED = "staged"
_UNPUBLISHED = "The published sitemap was left as it is, so that no change goes unannounced. "


def outbox_in(state: SqliteState) -> SqliteOutbox:
    """With no folder that we may write there was never a queue, and a run can still send its own changes."""
    fault = state.fault
    is_closed_to_us = isinstance(fault, OSError) and fault.errno not in (errno.ENOSPC, errno.EDQUOT)
    if fault and (os.path.exists(state.path) or not is_closed_to_us):
        raise _unusable(str(state.path), fault, _UNPUBLISHED)
    return SqliteOutbox(state.connection, str(state.path), durable=state.durable)


class SqliteOutbox:
    def __init__(self, database: sqlite3.Connection, place: str, *, durable: bool) -> None:
        self.durable = durable
        self._place = place
        self._database = database

    @property
    def loss(self) -> str:
        if not note_in(self._database, REPLACED):
            return ""
        return f"{self._place} was damaged, so any notifications queued there are lost. Later changes are not affected."

    def forget_loss(self) -> None:
        if self.loss:
            with self._transaction():
                self._database.execute("DELETE FROM notes WHERE name = ?", (REPLACED,))

    def stage(self, changes: Iterable[ChangeBatch]) -> None:
        """A row holds the checksum of the new entry, or NULL for a removed URL."""
        with self._transaction(_UNPUBLISHED):
            self._store_mark(_STAGED, int(time.time()))
            for change in changes:
                rows: list[tuple[str, int | None]] = []
                entries = change.entries
                for kind, loc, checksum in zip(change.kinds, entries.locs, _checksums(entries), strict=True):
                    if kind in (UNLISTED, WITHHELD):  # An earlier run may have queued it.
                        self._database.execute("DELETE FROM notify_queue WHERE loc = ?", (loc,))
                    else:
                        rows.append((loc, None if kind == REMOVED else checksum))
                self._database.executemany("REPLACE INTO notify_staged (loc, checksum, format) VALUES (?, ?, 2)", rows)

    def is_staged(self) -> bool:
        return bool(self.mark(_STAGED))

    def release(self, due: Sequence[str], *, queue_urls: bool, live: Iterable[Batch] | None = None) -> None:
        now = int(time.time())
        with self._transaction():
            went_live = self.is_staged() and (live is None or self._keep_confirmed(live))
            if queue_urls:
                self._database.execute("INSERT OR IGNORE INTO notify_queue SELECT loc, ? FROM notify_staged", (now,))
            for name in due if went_live else ():
                self._store_mark(name, self.mark(name) or now)
            self._database.execute("DELETE FROM notify_staged")
            self._store_mark(_STAGED, 0)

    def enqueue(self, locs: Iterable[str]) -> None:
        now = int(time.time())
        with self._transaction():
            self._database.executemany("INSERT OR IGNORE INTO notify_queue VALUES (?, ?)", ((loc, now) for loc in locs))

    def backlog(self) -> Backlog:
        return Backlog(*self._database.execute("SELECT count(*), ifnull(min(since), 0) FROM notify_queue").fetchone())

    def queued(self, after: str) -> Iterator[str]:
        rows = self._database.execute("SELECT loc FROM notify_queue WHERE loc > ? ORDER BY loc", (after,))
        return (loc for (loc,) in rows)

    def remove(self, locs: Iterable[str]) -> None:
        with self._transaction():
            self._database.executemany("DELETE FROM notify_queue WHERE loc = ?", zip(locs, strict=True))

    def clear(self) -> None:
        with self._transaction():
            self._database.execute("DELETE FROM notify_queue")

    def mark(self, name: str) -> int:
        row = self._database.execute("SELECT value FROM notify_marks WHERE name = ?", (hashed(name),)).fetchone()
        return row[0] if row else 0

    def set_mark(self, name: str, value: int) -> None:
        if self.mark(name) != value:
            with self._transaction():
                self._store_mark(name, value)

    def save(self) -> None:
        """Each transaction is on the disk already."""

    def _store_mark(self, name: str, value: int) -> None:
        self._database.execute("INSERT OR REPLACE INTO notify_marks VALUES (?, ?)", (hashed(name), value))

    def _keep_confirmed(self, live: Iterable[Batch]) -> bool:
        """Forget each staged change that the live set does not show. Tells whether the run may have published."""
        if not self._has_staged_urls():
            return any(live)
        # A row that came from a bucket has only the hash of a URL which might never have gone live.
        find = "SELECT loc, checksum, format FROM notify_staged WHERE loc IN (?, ?)"
        entries = (each for batch in live for each in zip(batch.locs, batch.extensions, _checksums(batch), strict=True))
        for loc, extensions, live_checksum in entries:
            for key, checksum, stored_format in self._database.execute(find, (loc, hashed(loc).hex())).fetchall():
                # Format 1 summed extensions as they were packed in memory. Announcing once too often is harmless.
                if checksum in (None, live_checksum) or (stored_format == 1 and extensions):
                    self._database.execute("UPDATE notify_staged SET seen = 1, loc = ? WHERE loc = ?", (loc, key))
        self._database.execute("DELETE FROM notify_staged WHERE seen = (checksum IS NULL)")
        return self._has_staged_urls()

    def _has_staged_urls(self) -> bool:
        return self._database.execute("SELECT 1 FROM notify_staged LIMIT 1").fetchone() is not None

    @contextmanager
    def _transaction(self, outcome: str = "") -> Generator[None]:
        try:
            with self._database:
                yield
        except sqlite3.Error as error:
            raise _unusable(self._place, error, outcome) from error


def _unusable(place: str, error: OSError | sqlite3.Error, outcome: str) -> PublishError:
    cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
    remedy = "Close the program that has it open" if "locked" in cause else "Make it writable, with room to grow"
    return PublishError(f"cannot queue notifications in {place}: {cause}. {outcome}{remedy}, or set state_dir.")


def hashed(name: str) -> bytes:
    """Names may hold keys and tokens, which have no place in a file."""
    return hashlib.sha256(name.encode()).digest()[:16]


def _checksums(entries: Batch) -> list[int]:
    """A stored format: the CRC-32 of each entry's published values, with tabs between them."""
    priorities = [priority.removeprefix(DEFAULTED) for priority in entries.priorities]
    extensions = map(extension_text, entries.extensions) if any(entries.extensions) else entries.extensions
    values = zip(entries.locs, entries.lastmods, entries.changefreqs, priorities, extensions, strict=True)
    return list(map(zlib.crc32, map(str.encode, map("\t".join, values))))
