"""What we know of each published file, so that one which nobody has touched need not be read."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from ...application.publishing.store import Version
from ...domain.publishing.published import SitemapFile
from ..stores.description import described, description_of
from .database import SqliteState


class FileCache:
    """Only ever a shortcut, so its failures cost time and nothing else."""

    def __init__(self, state: SqliteState, cache_control: str | None) -> None:
        """With another `cache_control` nothing is known, so that the store looks at each file's headers."""
        self._cache_control = cache_control or ""
        self._database = state.connection
        self._rows: dict[str, str] = {}
        with suppress(sqlite3.Error):
            self._rows = dict(self._database.execute("SELECT signature, facts FROM published_files"))

    def get(self, name: str, version: Version) -> SitemapFile | None:
        return described(self._rows.get(self._signature(name, version), ""))

    def replace_all(self, files: Sequence[tuple[SitemapFile, Version]]) -> None:
        rows = {self._signature(file.name, version): description_of(file) for file, version in files}
        with suppress(sqlite3.Error), self._database as database:
            if rows != self._rows:
                database.execute("DELETE FROM published_files")
                database.executemany("INSERT INTO published_files (signature, facts) VALUES (?, ?)", rows.items())

    def _signature(self, name: str, version: Version) -> str:
        return f"{name!a} {version.tag} {self._cache_control}"
