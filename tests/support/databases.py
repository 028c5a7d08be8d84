"""SQLite, and the PostgreSQL and MariaDB servers that the environment names."""

import os
import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import pytest

from hugesitemap.adapters.sources.query import QuerySource

SERVERS = ["postgresql", "mysql"]


@dataclass
class Database:
    engine: str
    dsn: str
    connection: object
    table: str

    def run(self, sql):
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql.replace("PAGES", self.table))
            return list(cursor.fetchall()) if cursor.description else None

    def source(self, sql, **keys):
        keys = {
            key: value.replace("PAGES", self.table) if key == "changes_sql" else value for key, value in keys.items()
        }
        return QuerySource(sql.replace("PAGES", self.table), **{"dsn": self.dsn, **keys})

    def is_in_utc(self):
        asking = {"postgresql": "SELECT extract(timezone FROM now()) = 0", "mysql": "SELECT NOW() = UTC_TIMESTAMP()"}
        return self.engine == "sqlite" or bool(self.run(asking[self.engine])[0][0])

    def second_session(self):
        return Database(self.engine, self.dsn, connect(self.engine, self.dsn), self.table)

    def fill(self, count):
        """Pages /p/1 and so on, every 40th unpublished."""
        self.run("CREATE TABLE PAGES (path VARCHAR(100), updated DATE, published INT)")
        path, numbers = {
            "postgresql": ("'/p/' || seq", f"generate_series(1, {count}) AS seq"),
            "mysql": ("CONCAT('/p/', seq)", f"seq_1_to_{count}"),
            "sqlite": (
                "'/p/' || seq",
                f"(WITH RECURSIVE n(seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM n LIMIT {count}) SELECT * FROM n)",
            ),
        }[self.engine]
        self.run(f"INSERT INTO PAGES SELECT {path}, '2026-03-04', seq % 40 FROM {numbers}")


def connect(engine, dsn):
    if engine == "sqlite":
        return sqlite3.connect(dsn.removeprefix("sqlite:///"), isolation_level=None)
    if engine == "postgresql":
        return pytest.importorskip("psycopg").connect(dsn, autocommit=True)
    url = urlsplit(dsn)
    account = {"user": url.username, "password": unquote(url.password or ""), "database": url.path[1:]}
    return pytest.importorskip("pymysql").connect(host=url.hostname, port=url.port, autocommit=True, **account)


@pytest.fixture(params=["sqlite", *SERVERS])
def database(request, tmp_path):
    engine = request.param
    variable = f"TEST_{engine.upper()}_DSN"
    dsn = f"sqlite:///{tmp_path / 'site.db'}" if engine == "sqlite" else os.environ.get(variable)
    if not dsn:
        pytest.skip(f"{variable} names no server")
    with closing(connect(engine, dsn)) as connection:
        database = Database(engine, dsn, connection, f"pages_{uuid.uuid4().hex}")
        yield database
        database.run("DROP TABLE IF EXISTS PAGES")
