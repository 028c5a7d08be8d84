import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.databases import SERVERS
from support.rows import SITE, read
from support.sitemaps import fields_by_loc, parse, published, url_files

import hugesitemap
from hugesitemap.adapters.sources.query import QuerySource
from hugesitemap.adapters.sources.query.dsn import read_dsn
from hugesitemap.application import rows
from hugesitemap.domain.errors import ConfigurationError, SitemapError, SourceError
from hugesitemap.domain.secrets import mask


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
    if database.engine == "mysql" and not database.is_in_utc():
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
    with pytest.raises(SourceError, match=r"failed: [^(]*no_such_table"):
        read(database.source("SELECT loc FROM no_such_table"))


def test_a_date_under_another_name_is_pointed_out(database):
    _, tally = read(database.source("SELECT '/a' AS loc, '2026-03-04' AS updated_at"))
    assert "does not use updated_at" in tally.warnings[0]


@pytest.mark.parametrize("engine", SERVERS)
@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hun#%ter2", "12/ter2", "a&ter2=b", "?ter2 '"])
@pytest.mark.parametrize("spelling", ["ann:{0}@{1}", "{1}?password={0}", "ann@{1}?Password={0}&user=ann@host"])
def test_a_failure_to_connect_names_the_server_and_never_the_password(engine, password, spelling, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{unanswered.getsockname()[1]}/site"
        monkeypatch.setenv("SITE_DB", f"{engine}://{spelling.format(password, server)}")
        source = QuerySource("SELECT 1", dsn_env="SITE_DB")
        with pytest.raises(SourceError, match=f"the query on {server} failed.*refused") as caught:
            read(source)
    assert "ter2" not in f"{caught.value} {source.facts} {source.settings}"


@given(
    st.text("ab1@:/?#&=;, '[]é", min_size=1), st.sampled_from(["ann:{}@db:1/site?sslmode=x", "db:1/site?password={}"])
)
def test_any_password_is_read_as_it_was_pasted(password, spelling):
    dsn = read_dsn(f"postgresql://{spelling.format(password + '%z')}", "dsn")
    assert (dsn.shown, dsn.options["password"]) == ("db:1/site", password + "%z")


@pytest.mark.parametrize("engine", SERVERS)
@pytest.mark.parametrize(
    "address",
    ["ann:hunter2/site", "db/site;password=hunter2", "db/site?hunter2", "db/site?passwd=a&hunter2=b", "db?k=hunter2"],
)
def test_a_malformed_url_is_refused_and_not_quoted(engine, address):
    with pytest.raises(ConfigurationError) as caught:
        read(QuerySource("SELECT 1", dsn=f"{engine}://{address.replace('db', '127.0.0.1:0')}"))
    assert "hunter2" not in str(caught.value)
    assert mask(str(caught.value)) == str(caught.value)


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_a_password_among_the_options_logs_in(database):
    url = urlsplit(database.dsn)
    dsn = f"{url.scheme}://{url.hostname}:{url.port}{url.path}?password={url.password}&user={url.username}"
    assert list(read(database.source("SELECT '/a'", dsn=dsn))[0]) == ["/a"]


class StallingRelay:
    """Stands before a server, and passes on only so many bytes of its answers."""

    def __init__(self, dsn, allowance):
        url, self._left = urlsplit(dsn), allowance
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener, socket.create_connection((url.hostname, url.port))]
        self.dsn = dsn.replace(f"{url.hostname}:{url.port}", f"127.0.0.1:{self._listener.getsockname()[1]}")
        self.client_left = threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        client, server = self._listener.accept()[0], self._sockets[1]
        self._sockets.append(client)
        threading.Thread(target=self._answer, args=(server, client), daemon=True).start()
        with suppress(OSError):
            while data := client.recv(65_536):
                server.sendall(data)
        self.client_left.set()

    def _answer(self, server, client):
        with suppress(OSError):
            while self._left and (data := server.recv(min(self._left, 65_536))):
                self._left -= len(data)
                client.sendall(data)

    def close(self):
        for each in self._sockets:
            with closing(each), suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("allowance", [pytest.param(0, id="connecting"), pytest.param(50_000, id="midway")])
@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_a_server_that_stops_fails_the_run_and_is_hung_up_on(database, allowance):
    database.fill(1_000)
    with closing(StallingRelay(database.dsn, allowance)) as relay:
        with pytest.raises(SourceError, match=r"sent nothing for 0\.3 s.*max_silence"):
            read(database.source("SELECT a.path FROM PAGES a, PAGES b", dsn=relay.dsn), max_silence=0.3)
        assert relay.client_left.wait(10)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_locked_or_endless_sqlite_query_fails_the_run(database):
    database.fill(3)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS loc FROM n"
    with pytest.raises(SourceError, match="sent nothing"):
        read(database.source(endless), max_silence=0.1)
    assert not [thread for thread in threading.enumerate() if database.dsn[10:] in thread.name]
    database.run("BEGIN EXCLUSIVE")
    started = time.monotonic()
    with pytest.raises(SourceError, match="waiting for a lock"):
        read(database.source("SELECT path FROM PAGES"), max_silence=0.1)
    assert time.monotonic() - started < 10


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_json_that_an_aggregate_nests_is_read(database):
    sql = """
        SELECT '/a' AS loc, array_agg(jsonb_build_object('url', file)) AS images,
               array_agg(jsonb_build_object(code, '/' || code)) AS alternates
        FROM (VALUES ('/1.jpg', 'de'), ('/2.jpg', 'en')) AS given (file, code)
        UNION ALL SELECT '/b', ARRAY['"/1.jpg"', '["/2.jpg"]', 'null']::jsonb[], NULL"""
    images = [f"{SITE}/1.jpg", f"{SITE}/2.jpg"]
    found, tally = read(database.source(sql))
    assert found["/a"] == {"images": images, "alternates": {"de": f"{SITE}/de", "en": f"{SITE}/en"}}
    assert (found["/b"], tally.skipped) == ({"images": images}, {})


def test_a_row_whose_url_is_null_or_that_is_marked_deleted_is_counted(database):
    kind, yes, no = ("BIT", "1", "0") if database.engine == "mysql" else ("BOOLEAN", "true", "false")
    database.run(f"CREATE TABLE PAGES (loc TEXT, deleted {kind})")
    database.run(f"INSERT INTO PAGES VALUES ('/a', {no}), ('/b', {yes}), ('/c', NULL), (NULL, NULL)")
    found, tally = read(database.source("SELECT * FROM PAGES"))
    assert (list(found), tally.skipped) == (["/a", "/c"], {"marked_deleted": 1, "missing_url": 1})


def test_a_query_is_known_again_after_an_edit_and_a_move():
    before = QuerySource("SELECT path FROM shop.products", dsn="postgresql://old/shop")
    after = QuerySource('-- from now\nselect slug AS loc\nFROM "shop".products WHERE live', dsn="postgresql://new/shop")
    other = QuerySource("SELECT path FROM shop.articles", dsn="postgresql://old/shop")
    assert before.facts.identity == after.facts.identity != other.facts.identity
    assert before.facts.label == "the query of shop.products on old/shop"


READ_AS_A_USER = """
import os, sys
from support.rows import read
from hugesitemap import QuerySource
import hugesitemap.adapters.sources.query.sqlite
read(["/warm"])
if not os.geteuid():
    os.setuid(65534)
print(*read(QuerySource("SELECT '/a' FROM pages", dsn=sys.argv[1]))[0])
"""


def test_sqlite_in_wal_mode_is_read_in_a_folder_that_cannot_be_written():
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(f"{folder}/site.db")) as connection:
            connection.executescript("PRAGMA journal_mode = wal; CREATE TABLE pages AS SELECT 1")
        os.chmod(folder, 0o555)
        command = [sys.executable, "-c", READ_AS_A_USER, f"sqlite:///{folder}/site.db"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert (done.stdout, done.stderr) == ("/a\n", "")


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
