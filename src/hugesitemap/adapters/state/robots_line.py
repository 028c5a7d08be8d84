"""The URL that we last put in robots.txt, so that its line is still known as ours after the site has moved."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from .database import SqliteState


def remembered_url(state: SqliteState) -> str | None:
    with suppress(sqlite3.Error):
        return next((row[0] for row in state.connection.execute("SELECT url FROM robots_line")), None)
    return None


def remember_url(state: SqliteState, url: str) -> None:
    if remembered_url(state) != url:
        with suppress(sqlite3.Error), state.connection as database:
            database.execute("DELETE FROM robots_line")
            database.execute("INSERT INTO robots_line (url) VALUES (?)", (url,))
