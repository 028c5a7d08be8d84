"""What release 3.0.0 stored opens whole: nothing is redated, announced, lost or fetched again."""

import hashlib
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from lxml import etree
from released import scenes
from released.scenes import SHOP, URL, WRITTEN_AT
from support.cli import cli, write  # noqa: F401
from support.notify import running_services
from support.sitemaps import parse, published, url_files
from support.web import Proxy

from hugesitemap.adapters.state.database import SqliteState

GENERATE = ["--config", "sites.toml", "generate"]


@pytest.fixture
def restore(cli, monkeypatch):  # noqa: F811
    """Puts a scene where that release left it, a minute later."""
    clock = time.time
    shift = WRITTEN_AT + 60 - clock()
    monkeypatch.setattr(time, "time", lambda: clock() + shift)

    def restore(name, config):
        shutil.copytree(scenes.STORED / name, "out")
        Path("state").mkdir()
        state_name = hashlib.sha256(os.fsencode(Path("out/sitemap.xml").resolve())).hexdigest()[:24]
        Path("out/state.sqlite").rename(f"state/{state_name}.sqlite")
        write("sites.toml", config)
        return cli

    return restore


@pytest.fixture
def services(monkeypatch):
    with running_services() as running:
        proxy = Proxy(running)
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield running
        proxy.close()


def entries_by_file(entry_point):
    """As written, extensions included."""
    return {
        path.name: [etree.tostring(entry, method="c14n", exclusive=True, with_comments=False) for entry in urls]
        for path in url_files(entry_point)
        for urls in [parse(path).findall("{*}url")]
    }


def counts(run):
    assert run.status == 0, run.err
    (site,) = run.json["sites"]
    return site["added"], site["changed"], site["removed"]


@pytest.mark.parametrize("keeps_state", [True, False])
def test_a_set_keeps_its_files_and_entries(restore, keeps_state):
    command = restore("set", scenes.SET)
    if not keeps_state:
        shutil.rmtree("state")
    before = entries_by_file("out/sitemap.xml.gz")
    scenes.write_rows(revised=True)
    assert counts(command(*GENERATE, "--format", "json")) == (0, 0, 0)
    assert entries_by_file("out/sitemap.xml.gz") == before
    assert len(before) == 6


def test_a_change_to_a_set_is_told_from_the_rest(restore):
    command = restore("set", scenes.SET)
    scenes.write_rows(revised=False)
    assert counts(command(*GENERATE, "--format", "json")) == (0, 1, 1)


def test_the_queue_and_a_killed_runs_changes_are_sent(restore, services):
    command = restore("pages", scenes.PAGES.replace("ENDPOINT", f"{services.url}/indexnow"))
    scenes.build_pages("acg", WRITTEN_AT - 10 * 86_400)
    assert command("--config", "sites.toml", "notify").status == 0
    assert (services.urls, services.pings) == ([f"{URL}a.html", f"{URL}c.html"], [f"{URL}sitemap.xml"])


def test_content_dates_outlast_a_rebuild_and_show_an_edit_made_meanwhile(restore, services):
    command = restore("pages", scenes.PAGES.replace("ENDPOINT", f"{services.url}/indexnow"))
    before = published("out/sitemap.xml")
    scenes.build_pages("aceg", WRITTEN_AT)
    assert command(*GENERATE).status == 0
    after = published("out/sitemap.xml")
    assert after.keys() == before.keys()
    assert [loc for loc in after if after[loc] != before[loc]] == [f"{URL}e.html", f"{URL}g.html"]
    assert sorted(services.urls) == [f"{URL}{name}.html" for name in "aceg"]
    shutil.rmtree("state")
    scenes.build_pages("aceg", WRITTEN_AT + 30)
    assert counts(command(*GENERATE, "--format", "json")) == (0, 0, 0)


@pytest.mark.parametrize("how", [["--resume"], [SHOP, "--workers", "1"]], ids=["asked", "by-itself"])
def test_a_paused_crawl_goes_on_where_it_was(restore, monkeypatch, how):
    command = restore("crawl", "")
    before, fetched = published("out/sitemap.xml"), Path("out/fetched.txt").read_text().split()
    site = scenes.shop()
    proxy = Proxy(site)
    monkeypatch.setenv("http_proxy", proxy.url)
    run = command(*scenes.CRAWL, *how)
    proxy.close()
    site.close()
    assert run.status == 0, run.err
    assert sorted(fetched + site.paths()) == sorted([*site.pages, "/gone"])
    after = published("out/sitemap.xml")
    assert after.keys() == {SHOP + path[1:] for path in site.pages}
    assert after.items() >= before.items()


@pytest.mark.parametrize("name", ["set", "pages", "crawl"])
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_migrated_state_has_the_tables_of_a_new_one(tmp_path, name, dry_run):
    def layout(connection):
        tables = connection.execute("SELECT name FROM sqlite_master WHERE name NOT GLOB '*crawl_*_*'").fetchall()
        return {table: connection.execute(f"PRAGMA table_info({table})").fetchall() for (table,) in tables}

    path = Path(shutil.copy(scenes.STORED / name / "state.sqlite", tmp_path))
    with closing(SqliteState(path, dry_run=dry_run)) as old, closing(SqliteState(tmp_path / "new.sqlite")) as new:
        assert layout(old.connection) == layout(new.connection)
    with closing(sqlite3.connect(path)) as stored:
        assert (stored.execute("PRAGMA user_version").fetchone() == (1,)) == dry_run


def test_a_paused_crawls_alternates_and_images_are_kept(restore, monkeypatch):
    command = restore("crawl", "")
    as_that_release_packed_them = (
        "156 <xhtml:link@rel@hreflang@href/<image:image(<image:loc=)"
        r"|alternate|de|https://a.example/de?a=1&b=\x7c|https://a.example/1.png"
    )
    with closing(sqlite3.connect(next(Path("state").glob("*.sqlite")))) as state, state:
        [(table,)] = state.execute("SELECT name FROM sqlite_master WHERE name GLOB '*_records'")
        state.execute(f"UPDATE {table} SET extensions = ? WHERE url = ?", (as_that_release_packed_them, f"{SHOP}p0"))
    with scenes.shop() as site, Proxy(site) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert command(*scenes.CRAWL, "--resume").status == 0
    xml = Path("out/sitemap.xml").read_text()
    assert 'hreflang="de" href="https://a.example/de?a=1&amp;b=|"' in xml
    assert "<image:loc>https://a.example/1.png</image:loc>" in xml
