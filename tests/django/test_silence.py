"""A whole process each, as the project in this one has its database in memory."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

pytest.importorskip("django")

RUN = """
import sys, django
from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.db import connection
from hugesitemap import SitemapError
from hugesitemap.django import generate

class Pages(Sitemap):
    def items(self):
        with connection.cursor() as cursor:
            cursor.execute(query)
            return [path for path, in cursor.fetchall()]

    def location(self, item):
        return item

site = dict(base_url="https://example.com/", output_path="sitemap.xml", sitemaps=dict(pages=Pages), max_silence=2)
settings.configure(DATABASES=dict(default=eval(sys.argv[1])), HUGESITEMAP=site)
django.setup()
for query in ("SELECT '/a'", sys.argv[2], "SELECT '/a'"):
    try:
        print(generate().url_count)
    except SitemapError as error:
        print(error)
    connection.close()
"""
ENDLESS = {
    "sqlite3": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
    "postgresql": "SELECT pg_sleep(90)",
}


@pytest.mark.parametrize("engine", ENDLESS)
def test_a_query_that_never_answers_fails_the_run_and_frees_the_lock(engine, tmp_path):
    database = {"ENGINE": f"django.db.backends.{engine}", "NAME": ":memory:"}
    if engine == "postgresql":
        url = urlsplit(os.environ.get("TEST_POSTGRESQL_DSN") or pytest.skip("TEST_POSTGRESQL_DSN names no server"))
        database.update(NAME=url.path[1:], USER=url.username, PASSWORD=url.password, HOST=url.hostname, PORT=url.port)
    command = [sys.executable, "-c", RUN, repr(database), ENDLESS[engine]]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=True)
    before, failure, after = done.stdout.splitlines()
    assert (before, after) == ("1", "1")
    assert failure.startswith("the sitemap 'pages' sent nothing for 2 s")
