"""Maintaining the site's `Sitemap:` line in a robots.txt on disk."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from pathlib import Path

from ...application.ports import StateFile
from ...domain.errors import PublishError
from ...domain.publishing.robots_line import with_sitemap_line
from .lock import waiting_lock
from .staging import write_atomically


def keep_sitemap_line(path: Path, url: str, state: StateFile) -> None:
    """The state remembers the URL, so that its line is still known as ours after the site has moved."""
    database = state.connect()
    earlier = None
    with suppress(sqlite3.Error):
        earlier = next((row[0] for row in database.execute("SELECT url FROM robots_line")), None)

    def outdated_by() -> bytes | None:
        before = path.read_bytes() if path.exists() else b""
        after = with_sitemap_line(before, url, earlier)
        return after if after != before else None

    try:
        if outdated_by():
            with waiting_lock(path):  # Sites that share a robots.txt may run at the same time.
                if content := outdated_by():
                    write_atomically(path, [content])
    except OSError as error:
        raise PublishError(
            f"the sitemap is published, but {path} was not updated: {error}. Correct robots_txt."
        ) from error
    if earlier != url:
        with suppress(sqlite3.Error), database:
            database.execute("CREATE TABLE IF NOT EXISTS robots_line (url TEXT)")
            database.execute("DELETE FROM robots_line")
            database.execute("INSERT INTO robots_line VALUES (?)", (url,))
