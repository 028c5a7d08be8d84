"""A MariaDB of the tests' own, with TLS and a zone that has summer time."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pymysql
import pytest
import trustme
from support.rows import changes, read

from hugesitemap import QuerySource
from hugesitemap.adapters.sources.query.dsn import read_dsn
from hugesitemap.adapters.sources.query.mysql_options import connect_options
from hugesitemap.domain.errors import ConfigurationError, SourceError
from hugesitemap.domain.sitemap.dates import seconds_of, utc_text

CIPHER = "SELECT CONCAT('/', variable_value) FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("MariaDB's server is not installed")
    folder, authority = tmp_path_factory.mktemp("mariadb"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ours.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "data" / "site").mkdir(parents=True)
    options = {"datadir": folder / "data", "socket": "socket", "port": port, "bind-address": "127.0.0.1"}
    options |= {"user": getpass.getuser(), "ssl-cert": folder / "server.pem", "default-storage-engine": "aria"}
    options["ssl-ca"] = folder / "ours.pem"
    command = [program, "--no-defaults", "--skip-grant-tables", "--skip-innodb"]
    command += [f"--{name}={value}" for name, value in options.items()]
    with subprocess.Popen(command, env={"TZ": "Europe/Vienna"}, stderr=subprocess.DEVNULL) as process:
        try:
            with closing(connection_to(port, process)) as connection:
                run = connection.cursor().execute
                yield SimpleNamespace(folder=folder, port=port, run=run, dsn=f"mysql://ann@127.0.0.1:{port}/site")
        finally:
            process.kill()


def connection_to(port, process):
    deadline = time.monotonic() + 60
    while True:
        try:
            return pymysql.connect(host="127.0.0.1", port=port, database="site", autocommit=True)
        except pymysql.OperationalError:
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize(
    ("host", "options", "outcome"),
    [
        ("127.0.0.1", "ssl_ca=ours.pem", "encrypted"),
        ("127.0.0.1", "ssl_ca=ours.pem&ssl_verify_cert=required", "encrypted"),
        ("localhost", "ssl_ca=ours.pem&ssl_verify_identity=true", "encrypted"),
        ("127.0.0.1", "ssl-mode=REQUIRED", "encrypted"),
        ("127.0.0.1", "ssl_cert=server.pem", "encrypted"),
        ("127.0.0.1", "ssl_disabled=true", "plain"),
        ("127.0.0.1", "ssl_ca=other.pem", "refused"),
        ("127.0.0.1", "ssl_ca=other.pem&ssl_verify_cert=required", "refused"),
        ("127.0.0.1", "ssl_ca=ours.pem&ssl_verify_identity=true", "refused"),
        ("localhost", "ssl_verify_cert=required", "refused"),
        ("localhost", "ssl_verify_identity=true", "refused"),
        ("127.0.0.1", "read_default_file=my.cnf", "refused"),
    ],
)
def test_tls_options_mean_what_they_say(server, monkeypatch, host, options, outcome):
    monkeypatch.chdir(server.folder)
    (server.folder / "my.cnf").write_text("[client]\nssl-ca = other.pem\n")
    source = QuerySource(CIPHER, dsn=f"mysql://ann@{host}:{server.port}/site?{options}")
    if outcome == "refused":
        with pytest.raises(SourceError, match="certificate verify failed"):
            read(source)
    else:
        assert (list(read(source)[0]) == ["/"]) == (outcome == "plain")


@pytest.mark.parametrize("database", ["mysql"], indirect=True)
@pytest.mark.parametrize("options", ["ssl_mode=required", "ssl_verify_cert=true"])
def test_a_server_with_no_tls_is_not_spoken_to_in_plain_text(database, options):
    try:
        ciphers = list(read(QuerySource(CIPHER, dsn=f"{database.dsn}?{options}"))[0])
    except SourceError as error:
        ciphers = [str(error)]
    assert ciphers != ["/"]
    assert "SSL" in ciphers[0] or "TLS" in ciphers[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("ssl_verify_cert=maybe", "ssl_verify_cert is 'maybe'"),
        ("ssl_mode=strict", "ssl_mode is 'strict'"),
        ("ssl_ca=", "ssl_ca is empty"),
        ("ssl_ca=gone.pem", "cannot load ssl_ca"),
        ("ssl_ca=a.pem&ssl_disabled=1", "contradict"),
        ("ssl_ca=a.pem&ssl_verify_cert=false", "contradict"),
        ("charset=klingon", "charset is 'klingon'"),
        ("read_default_file=gone.cnf", "No such file"),
        ("read_default_file=bare.cnf", r"^bare\.cnf is no MySQL option file. Start it with the line \[client\].$"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_a_configuration_error(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bare.cnf").write_text("password=hunter2\n")
    with pytest.raises(ConfigurationError, match=message):
        read(QuerySource("SELECT 1", dsn=f"mysql://127.0.0.1:0/site?{options}"))


@pytest.mark.parametrize("database", ["mysql"], indirect=True)
def test_the_option_file_gives_the_port_and_utf_8_is_a_charset(database, tmp_path):
    url = urlsplit(database.dsn)
    (tmp_path / "my.cnf").write_text(
        f'!includedir /none\n[client]\nport = {url.port} # ours\n  user={url.username}\npassword="{url.password}"\n'
    )
    dsn = f"mysql://{url.hostname}{url.path}?read_default_file={tmp_path}/my.cnf&charset=utf-8"
    assert list(read(QuerySource("SELECT '/😀'", dsn=dsn))[0]) == ["/%F0%9F%98%80"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [("a b # note", "a b"), ('"a #b" # note', "a #b"), ("a#b", "a#b")],
)
def test_a_comment_in_the_option_file_is_no_part_of_a_value(tmp_path, written, meant):
    (tmp_path / "my.cnf").write_text(f"[client]\npassword = {written}\n")
    dsn = read_dsn(f"mysql:///site?read_default_file={tmp_path}/my.cnf", "dsn")
    assert connect_options(dsn)["password"] == meant.encode()


@pytest.mark.parametrize("zone", ["UTC", "Europe/Vienna", "America/New_York"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT path, updated AS lastmod FROM pages WHERE NOW() > UTC_TIMESTAMP(); -- still the server's zone",
        "WITH every AS (SELECT DISTINCT * FROM pages) SELECT path, updated AS LastMod FROM every ORDER BY path LIMIT 9",
    ],
)
def test_a_timestamp_is_the_same_instant_all_year(server, zone, sql):
    instants = ["2026-01-15T12:00:00Z", "2026-07-15T12:00:00Z", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"]
    server.run("SET time_zone = '+00:00'")
    server.run("CREATE OR REPLACE TABLE pages (path VARCHAR(9), updated TIMESTAMP(3) NULL)")
    for number, instant in enumerate([*instants, None]):
        server.run("INSERT INTO pages VALUES (%s, %s)", (f"/{number}", instant and instant[:-1]))
    found, tally = read(QuerySource(sql, dsn=server.dsn), timezone=zone)
    assert (found.pop("/4"), tally.skipped) == ({}, {})
    assert [utc_text(seconds_of(fields["lastmod"])) for fields in found.values()] == instants


def test_a_query_that_cannot_be_nested_is_refused_only_if_its_dates_would_be_wrong(server):
    server.run("CREATE OR REPLACE TABLE twice (path VARCHAR(9), lastmod TIMESTAMP NULL) SELECT '/a' AS path")
    assert read(QuerySource("SELECT path, 1 AS n, 2 AS n FROM twice", dsn=server.dsn))[0] == {"/a": {}}
    with pytest.raises(SourceError, match="UNIX_TIMESTAMP"):
        read(QuerySource("SELECT *, 1 AS n, 2 AS n FROM twice", dsn=server.dsn))


@pytest.mark.parametrize("kind", ["TIMESTAMP", "DATETIME"])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Vienna", "Asia/Tokyo"])
def test_no_change_is_missed_in_the_servers_zone(server, kind, zone):
    server.run("SET time_zone = SYSTEM")
    server.run(f"CREATE OR REPLACE TABLE changed (path VARCHAR(9), updated {kind} NULL)")
    source = QuerySource("SELECT '/a'", server.dsn, changes_sql="SELECT path FROM changed WHERE updated >= :since")
    read(source)
    server.run("INSERT INTO changed VALUES ('/new', NOW()), ('/old', NOW() - INTERVAL 1 DAY)")
    assert list(changes(lambda workspace: source.changes(workspace, source.read_up_to), timezone=zone)[0]) == ["/new"]


@pytest.mark.parametrize("more", ["", ", updated AS lastmod"])
def test_two_bars_are_not_taken_to_join_texts(server, more):
    server.run("CREATE OR REPLACE TABLE pages (path VARCHAR(9), updated TIMESTAMP NULL)")
    server.run("INSERT INTO pages VALUES ('/a', NULL)")
    with pytest.raises(SourceError, match=r"means OR.*CONCAT"):
        read(QuerySource(f"SELECT '/p' || path AS loc{more} FROM pages", dsn=server.dsn))
    assert list(read(QuerySource(f"SELECT 10 AS loc{more} FROM pages WHERE 0 || 1", dsn=server.dsn))[0]) == ["/10"]
