"""The outbox of a set in a bucket. It lies beside the set, so that it outlasts the machine.

The object is gzipped JSON lines: a header, then rows as `[table, values...]`. Anyone may be able to read it, so it has
only hashes of keys and tokens, and of URLs that are not live yet.
"""

from __future__ import annotations

import gzip
import io
import json
import sqlite3
import weakref
import zlib
from collections.abc import Iterator

from ...application.publishing.store import Store
from ...domain.errors import SitemapError
from ...domain.publishing.naming import Naming
from ..state.database import note_damage, temporary_database
from ..state.outbox import SqliteOutbox, hashed

_FORMAT = 1


class BucketOutbox(SqliteOutbox):
    def __init__(self, store: Store, naming: Naming) -> None:
        name = naming.side_file("outbox")
        super().__init__(temporary_database(), str(store.file(name)), durable=True)
        weakref.finalize(self, self._database.close)
        self._store, self._name = store, name
        self._stored = store.read(name)
        if self._stored is not None:
            try:
                self._load(self._stored)
            except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, sqlite3.Error):
                note_damage(self._database)

    def save(self) -> None:
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
            file.writelines(f"{json.dumps(row)}\n".encode() for row in self._rows())
        if packed.getvalue() != self._stored:
            self._store.write(self._name, packed.getvalue())
            self._stored = packed.getvalue()

    def _rows(self) -> Iterator[object]:
        yield {"format": _FORMAT, "lost": bool(self.loss)}
        execute = self._database.execute
        yield from execute("SELECT 'queue', loc, since FROM notify_queue")
        yield from execute("SELECT 'mark', hex(name), value FROM notify_marks WHERE value != 0")
        for loc, checksum in execute("SELECT loc, checksum FROM notify_staged"):
            is_plain = checksum is not None and "/" in loc
            yield "staged", hashed(loc).hex() if is_plain else loc, checksum

    def _load(self, content: bytes) -> None:
        inserts = {
            "queue": "INSERT INTO notify_queue VALUES (?, ?)",
            "mark": "INSERT INTO notify_marks VALUES (?, ?)",
            "staged": "INSERT INTO notify_staged (loc, checksum, format) VALUES (?, ?, 2)",
        }
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file, self._database:
            header = json.loads(file.readline())
            if header["format"] > _FORMAT:
                raise SitemapError(
                    f"{self._place} has format {header['format']}, from a newer hugesitemap; this one reads format "
                    f"{_FORMAT}. Upgrade, or delete that object and with it any notifications it has queued."
                )
            for table, key, value in map(json.loads, file):
                self._database.execute(inserts[table], (bytes.fromhex(key) if table == "mark" else key, value))
        if header["lost"]:
            note_damage(self._database)
