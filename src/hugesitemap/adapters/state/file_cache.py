"""What we know of each published file, so that one which nobody has touched need not be read."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ...application.ports import StateFile
from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.mark import Mark


class FileCache:
    """Only ever a shortcut, so its failures cost time and nothing else."""

    def __init__(self, state: StateFile) -> None:
        self._database = state.connect()
        self._rows: dict[str, str] = {}
        with suppress(sqlite3.Error):
            self._rows = dict(self._database.execute("SELECT signature, facts FROM published_files"))

    def get(self, path: Path) -> SitemapFile | None:
        with suppress(OSError, KeyError, TypeError, ValueError):
            facts = json.loads(self._rows[_signature(path)])
            mark = facts.pop("mark")
            mark.update(children=tuple(mark["children"]), retired=tuple(mark["retired"]))
            return SitemapFile(mark=Mark(**mark), **facts)
        return None

    def replace_all(self, folder: Path, files: Iterable[SitemapFile]) -> None:
        with suppress(OSError, sqlite3.Error), self._database as database:
            rows = {_signature(folder / file.name): json.dumps(asdict(file)) for file in files}
            if rows != self._rows:
                database.execute("CREATE TABLE IF NOT EXISTS published_files (signature TEXT PRIMARY KEY, facts TEXT)")
                database.execute("DELETE FROM published_files")
                database.executemany("INSERT INTO published_files VALUES (?, ?)", rows.items())


def _signature(path: Path) -> str:
    # An edit can restore the size and the mtime, but not the ctime.
    status = os.stat(path)
    return f"{path.name!a} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
