"""Every table of the state file, and the steps that bring an older file up to date.

A new file takes all the steps too, so no table is described twice. A released step is never edited: add another.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from typing import NamedTuple


class _Step(NamedTuple):
    shared: tuple[str, ...] = ()
    each_crawl: tuple[str, ...] = ()
    """Each start URL has a pair of tables, so that no query of the crawl's hot path has to ask whose row it is."""
    rewrite_crawl: Callable[[sqlite3.Connection, CrawlTables], None] = lambda _connection, _tables: None


def _extensions_as_json(connection: sqlite3.Connection, tables: CrawlTables) -> None:
    """Format 1 held them as they are packed in memory."""
    from ...domain.crawl.stored_page import stored_extensions

    rows = connection.execute(f"SELECT extensions, rowid FROM {tables.records} WHERE extensions GLOB '[0-9]*'")
    update = f"UPDATE {tables.records} SET extensions = ? WHERE rowid = ?"
    connection.executemany(update, ((stored_extensions(packed), row) for packed, row in rows))


_NOW = "CAST(strftime('%s', 'now') AS INTEGER)"

_FORMAT_1 = _Step(
    shared=(
        "CREATE TABLE IF NOT EXISTS published_files (signature TEXT PRIMARY KEY, facts TEXT)",
        "CREATE TABLE IF NOT EXISTS robots_line (url TEXT)",
        """CREATE TABLE IF NOT EXISTS notify_staged (
            loc TEXT PRIMARY KEY, checksum INTEGER, seen INTEGER DEFAULT 0
        ) WITHOUT ROWID""",
        "CREATE TABLE IF NOT EXISTS notify_queue (loc TEXT PRIMARY KEY) WITHOUT ROWID",
        "CREATE TABLE IF NOT EXISTS notify_marks (name BLOB PRIMARY KEY, value INTEGER) WITHOUT ROWID",
        """CREATE TABLE IF NOT EXISTS pages_dates (
            tree, loc, digest, lastmod, earlier_digest, earlier_lastmod, PRIMARY KEY (tree, loc)
        ) WITHOUT ROWID""",
        """CREATE TABLE IF NOT EXISTS crawl_runs (
            id TEXT PRIMARY KEY, fingerprint TEXT, origin TEXT, ended INTEGER, fetched_at INTEGER, warnings TEXT
        )""",
    ),
    each_crawl=(
        """CREATE TABLE IF NOT EXISTS {urls} (
            key TEXT UNIQUE, url TEXT, depth INTEGER, referrer TEXT, outcome TEXT, detail TEXT,
            redirects INTEGER DEFAULT 0, staleness INTEGER DEFAULT 0, digest TEXT DEFAULT '', patterns TEXT DEFAULT '',
            target TEXT DEFAULT '', problem TEXT DEFAULT '', dropped TEXT DEFAULT ''
        )""",
        "CREATE INDEX IF NOT EXISTS {urls}_by_outcome ON {urls} (outcome, depth)",
        """CREATE TABLE IF NOT EXISTS {records} (
            key TEXT UNIQUE, url TEXT, kind TEXT, lastmod TEXT, extensions TEXT,
            etag TEXT DEFAULT '', last_modified TEXT DEFAULT '',
            title TEXT DEFAULT '', canonical TEXT DEFAULT '', digest TEXT DEFAULT '', page BLOB
        )""",
    ),
)
_FORMAT_2 = _Step(
    shared=(
        "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
        "DROP TABLE IF EXISTS pages_files",
        "CREATE TABLE page_facts (tree, loc, stamp, facts, PRIMARY KEY (tree, loc)) WITHOUT ROWID",
        "ALTER TABLE notify_staged ADD COLUMN format INTEGER DEFAULT 1",
        "ALTER TABLE notify_queue ADD COLUMN since INTEGER",
        # A mark that was a flag is now the time when it was set.
        f"UPDATE notify_marks SET value = {_NOW} WHERE value = 1",
        f"UPDATE notify_queue SET since = {_NOW}",
    ),
    rewrite_crawl=_extensions_as_json,
)
_STEPS = (_FORMAT_1, _FORMAT_2)
STATE_FORMAT = len(_STEPS)


class CrawlTables(NamedTuple):
    urls: str
    records: str

    @staticmethod
    def named(crawl_id: str) -> CrawlTables:
        return CrawlTables(f"crawl_{crawl_id}_urls", f"crawl_{crawl_id}_records")


def migrate(connection: sqlite3.Connection, stored_format: int) -> None:
    """All or nothing."""
    if stored_format == STATE_FORMAT:
        return
    # Format 1 made each table on first use, so a file of that format may lack any of them.
    steps = _STEPS[stored_format if stored_format > 1 else 0 :]
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        crawl_ids = _crawl_ids(connection)
        for step in steps:
            for statement in step.shared:
                connection.execute(statement)
            for crawl_id in crawl_ids:
                _apply_to_crawl(connection, step, crawl_id)
        connection.execute(f"PRAGMA user_version = {STATE_FORMAT}")


def crawl_tables(connection: sqlite3.Connection, crawl_id: str) -> CrawlTables:
    """Makes them for a crawl that has none yet."""
    if crawl_id not in _crawl_ids(connection):
        connection.execute("SAVEPOINT new_crawl")
        for step in _STEPS:
            _apply_to_crawl(connection, step, crawl_id)
        connection.execute("RELEASE new_crawl")
    return CrawlTables.named(crawl_id)


def _crawl_ids(connection: sqlite3.Connection) -> list[str]:
    names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'crawl_*_urls'")
    return [name.split("_")[1] for (name,) in names]


def _apply_to_crawl(connection: sqlite3.Connection, step: _Step, crawl_id: str) -> None:
    tables = CrawlTables.named(crawl_id)
    for statement in step.each_crawl:
        connection.execute(statement.format(**tables._asdict()))
    step.rewrite_crawl(connection, tables)
