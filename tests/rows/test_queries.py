import os
import socket
import sqlite3
import sys
import uuid
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import pytest
from support.rows import SITE, read
from support.sitemaps import fields_by_loc, parse, published, url_files

import hugesitemap
from hugesitemap.adapters.sources.query import QuerySource
from hugesitemap.application import rows
from hugesitemap.domain.errors import ConfigurationError, SitemapError, SourceError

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

    def source(self, sql):
        return QuerySource(sql.replace("PAGES", self.table), dsn=self.dsn)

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


def generate(source, output):
    return hugesitemap.generate_sitemap(hugesitemap.GenerateRequest(SITE, output, sources=[source], jobs=1))


def test_a_large_table_fills_three_files_and_one_update_rewrites_one(database, tmp_path):
    database.fill(120_000)
    database.run("INSERT INTO PAGES VALUES ('/search?q=a&b=2', '2026-03-04', 1), ('/library/café', NULL, 1)")
    source = database.source("SELECT path, updated AS lastmod FROM PAGES WHERE published > 0")
    output = tmp_path / "www" / "sitemap.xml"

    assert generate(source, output).url_count == 117_002

    files = url_files(output)
    shards = [fields_by_loc(parse(path)) for path in files]
    assert list(map(len, shards)) == [50_000, 50_000, 17_002]
    assert all(path.read_bytes().isascii() for path in files)
    assert shards[0][f"{SITE}/library/caf%C3%A9"] == {}
    assert b"/search?q=a&amp;b=2<" in files[2].read_bytes()

    def versions():
        return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in (output, *files)}

    before = versions()
    database.run("UPDATE PAGES SET updated = '2026-05-06' WHERE path = '/p/50001'")
    result = generate(source, output)

    assert (result.added, result.changed, result.removed) == (0, 1, 0)
    assert [name for name, version in versions().items() if version != before[name]] == ["sitemap.xml", "sitemap2.xml"]


def test_the_sql_is_sent_as_written(database):
    sql = "-- it's a comment\n/* and\nanother */ SELECT '/a:b/:name?x=%s&y=$1' AS URL WHERE 'abc' LIKE 'a%';\n"
    assert list(read(database.source(sql))[0]) == ["/a:b/:name?x=%25s&y=$1"]


@pytest.mark.parametrize(
    ("database", "kind", "value", "expected"),
    [
        ("postgresql", "DATE", "2026-03-04", "2026-03-04"),
        ("postgresql", "TIMESTAMP", "2026-03-04 05:06:07.25", "2026-03-04T05:06:07+01:00"),
        ("postgresql", "TIMESTAMPTZ", "2026-03-04 05:06:07.25+00", "2026-03-04T10:36:07+05:30"),
        ("postgresql", "TIMESTAMPTZ", "infinity", None),
        ("mysql", "DATE", "2026-03-04", "2026-03-04"),
        ("mysql", "DATETIME(3)", "2026-03-04 05:06:07.25", "2026-03-04T05:06:07+01:00"),
        ("mysql", "TIMESTAMP", "2026-03-04 05:06:07", "2026-03-04T05:06:07Z"),
        ("sqlite", "INTEGER", "1772600767", "2026-03-04T05:06:07Z"),
    ],
    indirect=["database"],
)
def test_native_dates_decimals_and_json_work(database, monkeypatch, kind, value, expected):
    monkeypatch.setenv("PGTZ", "Asia/Kolkata")
    monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    if database.engine == "mysql" and database.run("SELECT NOW() = UTC_TIMESTAMP()") != [(1,)]:
        pytest.skip("the server's zone is not UTC")
    json = "JSONB" if database.engine == "postgresql" else "JSON"
    database.run(f"CREATE TABLE PAGES (loc TEXT, lastmod {kind}, priority DECIMAL(2, 1), images {json})")
    database.run(f"""INSERT INTO PAGES VALUES ('/a', '{value}', 0.8, '["/é.jpg"]')""")
    fields = read(database.source("SELECT * FROM PAGES"), timezone="Europe/Vienna")[0]["/a"]
    assert fields.pop("lastmod", None) == expected
    assert fields == {"priority": "0.8000", "images": [f"{SITE}/%C3%A9.jpg"]}


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_postgresql_array_is_a_list_of_images(database):
    found, _ = read(database.source("SELECT '/a' AS loc, ARRAY['/1.jpg', NULL] AS images"))
    assert found == {"/a": {"images": [f"{SITE}/1.jpg"]}}


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM PAGES",
        "DROP TABLE PAGES",
        "SELECT path FROM PAGES; COMMIT; SET default_transaction_read_only = off; DELETE FROM PAGES; COMMIT",
        "WITH gone AS (DELETE FROM PAGES RETURNING path) SELECT path FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM PAGES RETURNING path",
        "SET STATEMENT tx_read_only = 0 FOR DELETE FROM PAGES",
        "/*! SET STATEMENT tx_read_only = 0 FOR DELETE FROM PAGES WHERE 1 IN */ (SELECT 1)",
        "VACUUM INTO 'FOLDER/copy'",
        "SELECT path FROM PAGES INTO OUTFILE 'FOLDER/copy'",
        "SELECT path FROM PAGES INTO/**/OUTFILE 'FOLDER/copy'",
    ],
)
def test_a_query_cannot_write(database, tmp_path, sql):
    database.fill(3)
    with pytest.raises(SitemapError):
        read(database.source(sql.replace("FOLDER", tmp_path.as_posix())))
    assert database.run("SELECT COUNT(*) FROM PAGES") == [(3,)]
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_a_function_that_the_query_calls_cannot_write(database):
    database.fill(3)
    body = {
        "postgresql": "LANGUAGE sql AS 'DELETE FROM PAGES RETURNING path'",
        "mysql": "DETERMINISTIC BEGIN DELETE FROM PAGES; RETURN '/a'; END",
    }
    database.run(f"CREATE FUNCTION PAGES_clear() RETURNS TEXT {body[database.engine]}")
    try:
        with pytest.raises(SourceError, match=r"(?i)read.only"):
            read(database.source("SELECT PAGES_clear() AS loc"))
    finally:
        database.run("DROP FUNCTION PAGES_clear")
    assert database.run("SELECT COUNT(*) FROM PAGES") == [(3,)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_a_connection_that_drops_midway_leaves_the_sitemap_alone(database, tmp_path, monkeypatch):
    database.fill(1_000)
    output = tmp_path / "www" / "sitemap.xml"
    generate(["/old"], output)
    screen, dropped = rows.screen, []

    def drop_then_screen(*arguments):
        if not dropped and database.engine == "postgresql":
            holders = "SELECT pid FROM pg_locks WHERE relation = 'PAGES'::regclass"
            dropped.extend(database.run(f"SELECT pg_terminate_backend(pid, 5000) FROM ({holders}) AS holders"))
        elif not dropped:
            running = (
                "SELECT id FROM information_schema.processlist WHERE info LIKE '%PAGES%' AND id != CONNECTION_ID()"
            )
            dropped.extend(database.run(running))
            database.run(f"KILL {dropped[0][0]}")
        return screen(*arguments)

    monkeypatch.setattr(rows, "screen", drop_then_screen)
    with pytest.raises(SourceError, match="left as it is"):
        generate(database.source("SELECT a.path, REPEAT(' ', 500) AS lastmod FROM PAGES a, PAGES b"), output)
    assert dropped
    assert list(published(output)) == [f"{SITE}/old"]


@pytest.mark.filterwarnings("error")
def test_a_query_with_no_url_column_is_refused_at_its_first_rows(database):
    database.fill(1_000)
    with pytest.raises(SourceError, match=r"no column named loc.*'slug', 'n'.*AS loc"):
        read(database.source("SELECT a.path AS slug, 1 AS n FROM PAGES a, PAGES b, PAGES c"))


def test_a_mistake_in_the_sql_gets_the_servers_own_words(database):
    with pytest.raises(SourceError, match="no_such_table"):
        read(database.source("SELECT loc FROM no_such_table"))


def test_a_date_under_another_name_is_pointed_out(database):
    _, tally = read(database.source("SELECT '/a' AS loc, '2026-03-04' AS updated_at"))
    assert "does not use updated_at" in tally.warnings[0]


@pytest.mark.parametrize("engine", SERVERS)
@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hun#%ter2", "12/ter2"])
def test_a_failure_to_connect_names_the_server_and_never_the_password(engine, password, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{unanswered.getsockname()[1]}/site"
        monkeypatch.setenv("SITE_DB", f"{engine}://ann:{password}@{server}")
        with pytest.raises(SourceError, match=f"the query on {server} failed.*refused") as caught:
            read(QuerySource("SELECT 1", dsn_env="SITE_DB"))
    assert "ter2" not in str(caught.value)


def test_a_password_among_the_options_is_not_shown_either():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        dsn = f"postgresql://127.0.0.1:{unanswered.getsockname()[1]}/site?password=hun@ter2"
        with pytest.raises(SourceError, match="refused") as caught:
            read(QuerySource("SELECT 1", dsn=dsn))
    assert "ter2" not in str(caught.value)


@pytest.mark.parametrize(("engine", "module"), [("postgresql", "psycopg"), ("mysql", "pymysql")])
def test_a_missing_driver_is_named(engine, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ConfigurationError, match=f"Install the package '{module}"):
        read(QuerySource("SELECT 1", dsn=f"{engine}:///site"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"dsn_env": "NO_SUCH_DB"}, "NO_SUCH_DB is not set"), ({"dsn": "site.db"}, "no database URL"), ({}, "either")],
)
def test_a_bad_database_setting_is_a_configuration_error(options, message):
    with pytest.raises(ConfigurationError, match=message):
        read(QuerySource("SELECT 1", **options))


def test_a_missing_sqlite_file_is_refused_and_not_created(tmp_path):
    with pytest.raises(SourceError, match="no SQLite database"):
        read(QuerySource("SELECT 1", dsn=f"sqlite:///{tmp_path / 'gone.db'}"))
    assert not list(tmp_path.iterdir())
