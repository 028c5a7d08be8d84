"""A PostgreSQL table, beside the script that one would write by hand. Starts a throwaway server of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from harness import OURS, Bench, Row, Timing, check_same_urls, emptied, official_schema

SITE = "https://www.example.com"
QUERY = "SELECT path, updated AS lastmod FROM pages WHERE published"
TABLE = """
CREATE TABLE pages AS
SELECT (ARRAY['/news/', '/shop/', '/guides/', '/forum/'])[1 + n % 4] || left(md5(n::text), 4 + n % 29)
       || CASE WHEN n % 100 = 1 THEN '-café-' WHEN n % 50 = 2 THEN '?a=1&b=' ELSE '-' END || n AS path,
       timestamptz '2020-01-01 00:00:00+00' + (n::bigint * 7919 % 150000000) * interval '1.000123 second' AS updated,
       n % 40 != 0 AS published
FROM generate_series(1, {count}) AS n
"""

PEER = """
import itertools, sys
import psycopg
from lxml import etree
dsn, query, folder, site = sys.argv[1:]
NS = "{http://www.sitemaps.org/schemas/sitemap/0.9}"
with psycopg.connect(dsn) as connection, connection.cursor("pages") as cursor:
    cursor.execute(query)
    for number in itertools.count(1):
        if not (rows := cursor.fetchmany(50_000)):
            break
        with etree.xmlfile(f"{folder}/sitemap{number}.xml", encoding="UTF-8") as xml:
            xml.write_declaration()
            with xml.element(NS + "urlset", nsmap={None: NS[1:-1]}):
                for path, updated in rows:
                    with xml.element(NS + "url"):
                        with xml.element(NS + "loc"):
                            xml.write(site + path)
                        with xml.element(NS + "lastmod"):
                            xml.write(updated.isoformat())
"""


@contextmanager
def throwaway_postgresql() -> Iterator[str]:
    """It listens only on a socket in its own folder."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        raise SystemExit("The sql rows need PostgreSQL's server programs. On Debian: apt-get install postgresql")
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *arguments: str) -> None:
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=bench", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off -c timezone=UTC", "start")
        try:
            yield f"postgresql://bench@/postgres?host={folder}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def rows(bench: Bench) -> Iterator[Row]:
    if not bench.wants("sql"):
        return
    schema = official_schema()
    ours, theirs = bench.folder / "out-sql", emptied(bench.folder / "out-sql-peer")
    config = bench.folder / "sql.toml"
    config.write_text(
        f'[[site]]\nname = "sql"\nbase_url = "{SITE}/"\noutput_path = "{ours}/sitemap.xml"\n'
        f'[[site.query]]\ndsn_env = "BENCHMARK_DSN"\nsql = "{QUERY}"\n'
    )
    with throwaway_postgresql() as dsn:
        with psycopg.connect(dsn, autocommit=True) as connection:
            connection.execute(TABLE.format(count=bench.sized(1_200_000)))
            connection.execute("VACUUM ANALYZE pages")
        command, env = [OURS, "--config", config, "generate"], {"BENCHMARK_DSN": dsn}
        first = bench.time_ours(command, env=env, before=lambda: emptied(ours))
        again = bench.time_ours(command, env=env)
        write = bench.time_peer([sys.executable, "-c", PEER, dsn, QUERY, theirs, SITE])
    check = bench.time_peer(["xmllint", "--noout", "--schema", schema, *theirs.iterdir()])
    check_same_urls(ours, theirs)
    peer = Timing(
        write.seconds + check.seconds,
        max(write.largest_mb, check.largest_mb),
        max(write.together_mb, check.together_mb),
    )
    yield Row("sql", first, "cursor, xmlfile and xmllint", peer, 2.5)
    yield Row("sql again, nothing changed", again, "cursor, xmlfile and xmllint", peer, 3)
