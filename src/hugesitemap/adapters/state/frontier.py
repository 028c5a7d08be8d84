"""The frontier, as two tables of the site's state file: this run's URLs, and the records of all runs."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ...domain.crawl.health import CHALLENGED, GONE, Symptom
from ...domain.crawl.records import (
    DORMANT,
    FETCHED,
    FILES,
    FORWARDING,
    LISTED,
    PROVISIONAL,
    Earlier,
    Entry,
    Link,
    ListedPage,
    Record,
    Settled,
    Visit,
)
from ...domain.crawl.stored_page import extensions_in_memory, packed, stored_extensions, unpacked
from ...domain.crawl.traps import Trail
from ...domain.sitemap.dates import DAY
from ...domain.web.page import Page
from .schema import CrawlTables, crawl_tables

_MOST_WARNINGS = 20
_UNUSED_SECONDS = 400 * DAY

_LINK = "key, url, depth, referrer, outcome, detail, redirects, staleness, digest, patterns"


class SqliteFrontier:
    def __init__(self, connection: sqlite3.Connection, start_url: str) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._id = hashlib.sha256(start_url.encode()).hexdigest()[:12]
        self._urls, self._records = crawl_tables(connection, self._id)
        self._published = f"temp.published_{self._id}"
        self._has_published = False
        query = "SELECT fingerprint, origin, ended, fetched_at, warnings FROM crawl_runs WHERE id = ?"
        fingerprint, origin, ended, fetched_at, warnings = self._one(query, self._id) or ("", None, True, 0, "[]")
        self.fingerprint: str = fingerprint
        self.origin: str | None = origin and f"{origin}/"
        self.ended = bool(ended)
        self.fetched_at: int = fetched_at
        self._warnings: list[str] = json.loads(warnings)
        offered = ", ".join(f"excluded.{column}" for column in _LINK.split(", "))
        self._add = f"""
            INSERT INTO {self._urls} ({_LINK}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET ({_LINK}) = ({offered})
            WHERE excluded.outcome IS NULL AND (outcome IN {PROVISIONAL} OR outcome IS NULL AND depth > excluded.depth)
               OR outcome = '{DORMANT}' AND excluded.outcome IN ('trap', 'acting_link')
               OR outcome IN ('too_deep', 'nofollow_link') AND excluded.outcome = '{DORMANT}'"""

    @contextmanager
    def cheap_commits(self) -> Generator[None]:
        """With a write-ahead log a commit survives kill -9 without waiting for the disk, and a power cut loses only
        the last ones. SQLite refuses the switch while another source of the run is reading; that costs only time.
        """
        self._connection.commit()
        with suppress(sqlite3.OperationalError):
            if self._one("PRAGMA journal_mode = WAL")[0] == "wal":
                self._execute("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            self._connection.rollback()
            self._execute("PRAGMA synchronous = FULL")
            with suppress(sqlite3.OperationalError):
                self._one("PRAGMA journal_mode = DELETE")

    def begin(self, fingerprint: str, *, refetch: bool) -> None:
        self._execute(f"DELETE FROM {self._urls}")
        if refetch or fingerprint != self.fingerprint:
            self._execute(f"UPDATE {self._records} SET etag = '', last_modified = ''")
        self.fingerprint, self.origin, self.ended, self._warnings = fingerprint, None, False, []

    def compare_with(self, published: Iterable[tuple[str, Entry]]) -> None:
        self._execute(
            f"CREATE TABLE IF NOT EXISTS {self._published} (key PRIMARY KEY, url, lastmod, extensions, digest)"
        )
        insert = f"INSERT OR IGNORE INTO {self._published} VALUES (?, ?, ?, ?, ?)"
        self._connection.executemany(insert, ((key, *entry) for key, entry in published))
        if not self.count_published():
            rows = self._execute(
                f"""SELECT key, url, lastmod, extensions, digest FROM {self._records}
                    WHERE kind != '' AND key NOT IN (SELECT key FROM {self._urls} WHERE outcome NOT IN {LISTED})"""
            )
            self._connection.executemany(insert, ((*row[:3], extensions_in_memory(row[3]), row[4]) for row in rows))
        self._has_published = self.count_published() > 0

    def end(self) -> None:
        """Records of pages that are gone, and of crawls long unused, go."""
        self.ended = True
        if not self.count_queued():
            current = f"SELECT key FROM {self._urls} WHERE outcome IN {FETCHED}"
            self._execute(f"DELETE FROM {self._records} WHERE key NOT IN ({current})")
        unused = "FROM crawl_runs WHERE fetched_at < ? AND id != ?", (time.time() - _UNUSED_SECONDS, self._id)
        for (other,) in self._execute(f"SELECT id {unused[0]}", unused[1]).fetchall():
            for table in CrawlTables.named(other):
                self._execute(f"DELETE FROM {table}")
        self._execute(f"DELETE {unused[0]}", unused[1])
        self.save()

    def save(self) -> None:
        origin = self.origin and self.origin.removesuffix("/")
        run = (self._id, self.fingerprint, origin, self.ended, self.fetched_at, json.dumps(self._warnings))
        self._execute("REPLACE INTO crawl_runs VALUES (?, ?, ?, ?, ?, ?)", run)
        self._connection.commit()

    def add(self, links: Iterable[Link]) -> None:
        self._connection.executemany(self._add, ((*link[:4], link.outcome, link.detail, *link.trail) for link in links))

    def queued(self, most: int) -> list[Link]:
        return self._links(None, most)

    def examples(self, outcome: str, most: int) -> list[Link]:
        return self._links(outcome, most)

    def _links(self, outcome: str | None, most: int) -> list[Link]:
        query = f"SELECT {_LINK} FROM {self._urls} WHERE outcome IS ? ORDER BY depth, rowid LIMIT ?"
        return [
            Link(key, url, depth, referrer, Trail(*trail), outcome, detail)
            for key, url, depth, referrer, outcome, detail, *trail in self._execute(query, (outcome, most))
        ]

    def settle(self, key: str, visit: Visit, target_key: str) -> None:
        self.fetched_at = int(time.time())
        self._execute(
            f"UPDATE {self._urls} SET outcome = ?, detail = ?, target = ?, problem = ?, dropped = ? WHERE key = ?",
            (visit.outcome, visit.detail, target_key, visit.problem, " ".join(visit.dropped), key),
        )
        if (record := visit.record) is None:
            self._execute(f"DELETE FROM {self._records} WHERE key = ?", (key,))
        elif visit.is_fresh:
            page, extensions = record.page, stored_extensions(record.extensions)
            entry = (key, record.url, record.kind, record.lastmod, extensions, record.etag, record.last_modified)
            canonical = page.canonical if page and page.url == record.url else ""
            content = (page.title if page else "", canonical or "", record.digest, page and packed(page))
            self._execute(f"REPLACE INTO {self._records} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entry + content)

    def earlier(self, key: str) -> Earlier:
        entry = record = None
        if self._has_published:
            entry = self._one(f"SELECT url, lastmod, extensions, digest FROM {self._published} WHERE key = ?", key)
        columns = "url, kind, lastmod, extensions, digest, page, etag, last_modified"
        if row := self._one(f"SELECT {columns} FROM {self._records} WHERE key = ?", key):
            url, kind, lastmod, extensions, digest, page, etag, last_modified = row
            extensions = extensions_in_memory(extensions)
            record = Record(url, kind, lastmod, extensions, digest, page and unpacked(page), etag, last_modified)
        return Earlier(entry and Entry._make(entry), record)

    def published_urls(self) -> Iterator[str]:
        return (url for (url,) in self._execute(f"SELECT url FROM {self._published}"))

    def count_published(self) -> int:
        return self._one(f"SELECT count(*) FROM {self._published}")[0]

    def has_met_a_page_as_published(self) -> bool:
        return bool(self._one(f"SELECT 1 FROM ({self._fates()}) WHERE symptom IS NULL AND outcome NOT NULL LIMIT 1"))

    def commonest_symptom(self) -> Symptom | None:
        row = self._one(
            f"""SELECT count(DISTINCT was) AS pages, min(url), problem, target FROM ({self._fates()})
                WHERE symptom NOT IN {GONE} AND (outcome != 'kept' OR problem = '{CHALLENGED}')
                GROUP BY symptom ORDER BY pages DESC LIMIT 1"""
        )
        return row and Symptom._make(row)

    def doubtful(self, *, requeue: bool = False) -> int:
        keys = f"""
            SELECT key FROM (SELECT *, count(*) OVER (PARTITION BY symptom) AS alike FROM ({self._fates()})
            WHERE symptom NOT NULL AND outcome != 'kept') WHERE outcome = 'broken' OR alike > 1"""
        return self._requeue(f"key IN ({keys})") if requeue else self._one(f"SELECT count(*) FROM ({keys})")[0]

    def requeue_suspects(self, digest: str, target_key: str) -> None:
        self._execute(
            f"""DELETE FROM {self._urls} WHERE redirects > 0 AND {_without_query("key")} = ?
                AND key NOT IN (SELECT key FROM {self._published})""",
            (target_key.partition("?")[0],),
        )
        self._requeue(
            f"""problem != '' OR outcome IN {FORWARDING}
                OR key IN (SELECT key FROM ({self._fates()}) WHERE symptom NOT NULL)
                OR outcome IN {FETCHED} AND key IN (SELECT key FROM {self._records} WHERE digest = nullif(?, ''))""",
            digest,
        )

    def _requeue(self, condition: str, *values: str) -> int:
        return self._execute(f"UPDATE {self._urls} SET outcome = NULL, problem = '' WHERE {condition}", values).rowcount

    def _fates(self) -> str:
        """A query for the published pages that were met. `symptom` is what is odd about each, and equal for those that
        fare alike; `was` is equal for those that were alike already.

        Where entries have digests, one that has none comes from another source, and may never have been well.
        """
        target = f"CASE WHEN outcome IN {FORWARDING} THEN {_without_query('target')} ELSE '' END"
        return f"""
            SELECT key, u.url, outcome, problem, {target} AS target,
                CASE WHEN problem != '' OR outcome IN {FORWARDING} THEN key ELSE p.digest END AS was,
                CASE WHEN problem != '' THEN problem WHEN outcome IN {FORWARDING} THEN {target}
                     WHEN outcome IN {FILES} AND p.digest != '' THEN outcome
                     WHEN outcome IN {FETCHED} AND length(r.digest) = length(p.digest) AND r.digest != p.digest
                     THEN r.digest END AS symptom
            FROM {self._published} p JOIN {self._urls} u USING (key) LEFT JOIN {self._records} r USING (key)
            WHERE p.digest != '' OR NOT EXISTS (SELECT 1 FROM {self._published} WHERE digest != '')"""

    def count_details(self, detail: str) -> int:
        return self._one(f"SELECT count(*) FROM {self._urls} WHERE detail = ? AND outcome IN {LISTED}", detail)[0]

    def wake_dormant(self) -> bool:
        return self._execute(f"UPDATE {self._urls} SET outcome = NULL WHERE outcome = ?", (DORMANT,)).rowcount > 0

    def count_queued(self) -> int:
        return self._one(f"SELECT count(*) FROM {self._urls} WHERE outcome IS NULL")[0]

    def count_met(self) -> int:
        return self._one(f"SELECT ifnull(max(rowid), 0) FROM {self._urls}")[0]

    def counts(self) -> dict[str, int]:
        return dict(
            self._execute(f"SELECT outcome, count(*) FROM {self._urls} WHERE outcome NOT NULL GROUP BY outcome")
        )

    def find(self, key: str) -> Settled | None:
        return next(self._settled("key = ?", key), None)

    def settled_as(self, outcome: str) -> Iterator[Settled]:
        # The plus keeps SQLite off the index that `overrule` changes while this is read.
        return self._settled("+outcome = ?", outcome)

    def met(self) -> Iterator[Settled]:
        return self._settled("1 ORDER BY key")

    def never_fetched(self) -> Iterator[Settled]:
        return self._settled(f"ifnull(outcome, '') NOT IN {(*FETCHED, 'robots_txt')}")

    def _settled(self, condition: str, *values: str) -> Iterator[Settled]:
        query = f"""
            SELECT key, ifnull(r.url, u.url), outcome, target, ifnull(r.digest, ''), ifnull(title, ''),
                detail, problem, referrer, u.rowid
            FROM {self._urls} u LEFT JOIN {self._records} r USING (key) WHERE {condition}"""
        return map(Settled._make, self._execute(query, values))

    def pages(self) -> Iterator[Page]:
        query = f"SELECT page FROM {self._urls} JOIN {self._records} USING (key) WHERE page NOT NULL ORDER BY key"
        return (unpacked(page) for (page,) in self._execute(query))

    def overrule(self, key: str, outcome: str, *, problem: str = "", dropped: str = "") -> None:
        self._execute(
            f"UPDATE {self._urls} SET outcome = ?, problem = problem || ?, dropped = dropped || ? WHERE key = ?",
            (outcome, problem, f" {dropped}", key),
        )

    def excuse(self, key: str) -> None:
        self._execute(
            f"""DELETE FROM {self._urls} WHERE key = ? AND outcome = 'broken' AND redirects > 0
                AND key NOT IN (SELECT key FROM {self._published})""",
            (key,),
        )

    def problems(self, most: int) -> list[tuple[str, str, str]]:
        query = f"SELECT url, problem, referrer FROM {self._urls} WHERE problem != '' ORDER BY depth, url LIMIT ?"
        return self._execute(query, (most,)).fetchall()

    def dropped(self) -> Iterator[tuple[str, Sequence[str]]]:
        rows = self._execute(f"SELECT url, dropped FROM {self._urls} WHERE dropped != ''")
        return ((url, reasons.split()) for url, reasons in rows)

    def warn(self, warning: str) -> None:
        if len(self._warnings) >= _MOST_WARNINGS:
            warning = "There are more warnings. `hugesitemap validate URL` finds every fault of the site's sitemaps."
        if warning not in self._warnings:
            self._warnings.append(warning)

    def warnings(self) -> list[str]:
        return self._warnings

    def listed(self) -> Iterator[ListedPage]:
        query = f"""
            SELECT r.url, lastmod, extensions, r.digest, title, CASE WHEN target = '' THEN canonical ELSE '' END, kind
            FROM {self._urls} JOIN {self._records} r USING (key) WHERE outcome IN {LISTED}
            GROUP BY r.url ORDER BY r.url"""
        rows = self._execute(query)
        return (ListedPage(url, date, extensions_in_memory(stored), *rest) for url, date, stored, *rest in rows)

    def _one(self, query: str, *values: object) -> Any:
        return self._execute(query, values).fetchone()


def _without_query(column: str) -> str:
    return f"substr({column}, 1, instr({column} || '?', '?') - 1)"
