"""The rows of an update: from a file, an iterable, or `changes_sql`."""

import time
from contextlib import ExitStack, closing
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import write
from support.rows import SITE, changes, read, workspace_for
from support.sitemaps import published

from hugesitemap import IterableSource, ListSource, QuerySource
from hugesitemap.domain.errors import ConfigurationError
from hugesitemap.domain.sitemap.dates import seconds_of, utc_text

NOW = {"sqlite": "datetime('now')", "postgresql": "now()", "mysql": "NOW()"}
ALL = "SELECT path, updated AS lastmod FROM PAGES WHERE live = 1"
CHANGED = "SELECT path, updated AS lastmod, live = 0 AS deleted FROM PAGES WHERE updated >= :since"


def create(database, kind="TIMESTAMP"):
    database.run(f"CREATE TABLE PAGES (path VARCHAR(100), updated {kind}, live INT)")


@given(st.lists(st.tuples(st.sampled_from(["/a", "/b", "/c"]), st.booleans())))
def test_the_last_row_says_whether_a_url_stays(rows):
    saved, deleted = changes(IterableSource([{"loc": loc, "deleted": gone} for loc, gone in rows]).row_changes)
    last = dict(sorted(dict(rows).items()))
    assert (list(saved), deleted) == ([loc for loc in last if not last[loc]], [loc for loc in last if last[loc]])


def test_a_line_of_a_changes_file_names_its_url_and_saves_only_values_that_it_has(tmp_path):
    path = tmp_path / "changes.csv"
    path.write_text("change,loc,lastmod\nadded,/a,\nremoved,/b,\nchanged,/c,2026-03-04\n")
    assert changes(ListSource(path).row_changes) == ({"/c": {"lastmod": "2026-03-04"}}, ["/b"])
    with ExitStack() as cleanup:
        assert list(ListSource(path).row_changes(workspace_for(cleanup)).named) == [[f"{SITE}/a"]]


def test_only_a_clear_yes_deletes():
    yes = [True, 1, "TRUE", " yes", "t", b"\1", datetime(2026, 3, 4)]
    no = [False, 0, 0.0, "FALSE", "No", "f", None, "", "NULL", b"\0", "0000-00-00 00:00:00", "falsch"]
    found, tally = read({"loc": f"/{number}", "deleted": value} for number, value in enumerate(no + yes))
    assert set(found) == {f"/{number}" for number in range(len(no))}
    assert tally.skipped == {"marked_deleted": len(yes), "invalid_deleted": 1}


def test_update_does_not_miss_a_transaction_that_commits_late(database, cli, tmp_path):
    create(database)
    database.run("INSERT INTO PAGES VALUES ('/old', '2026-01-01 00:00:00', 1), ('/gone', '2026-01-01 00:00:00', 1)")

    def run(command, overlap=300):
        site = f'[[site]]\nname = "shop"\nbase_url = "{SITE}"\noutput_path = "sitemap.xml"\n[[site.query]]\n'
        query = f'dsn = "{database.dsn}"\nsql = "{ALL}"\nchanges_sql = "{CHANGED}"\noverlap = {overlap}'
        write(tmp_path / "site.toml", site + query.replace("PAGES", database.table))
        done = cli("--config", "site.toml", command)
        assert done.status == 0, done.err
        return [loc.removeprefix(SITE) for loc in published(tmp_path / "sitemap.xml")]

    late, now = database.second_session(), NOW[database.engine]
    with closing(late.connection):
        late.run("BEGIN")
        late.run(f"INSERT INTO PAGES VALUES ('/late', {now}, 1)")
        late.run(f"UPDATE PAGES SET live = 0, updated = {now} WHERE path = '/gone'")
        time.sleep(1.01 - time.time() % 1)
        assert run("generate") == ["/gone", "/old"]
        late.run("COMMIT")

    if database.is_in_utc():  # Where its zone is not the site's, the hours between them are read again anyway.
        assert run("update", overlap=0) == ["/gone", "/old"]
    assert run("update") == ["/late", "/old"]
    updated = published(tmp_path / "sitemap.xml")
    run("generate")
    assert published(tmp_path / "sitemap.xml") == updated


@pytest.mark.parametrize("database", ["postgresql", "mysql"], indirect=True)
def test_the_clock_is_the_databases_own(database, monkeypatch):
    source, true = database.source("SELECT '/a'", changes_sql="SELECT :since"), time.time()
    monkeypatch.setattr(time, "time", lambda: true + 86_400)
    read(source)
    assert abs(seconds_of(source.read_up_to) - true) < 60


def test_since_is_bound_only_where_it_is_no_text(database):
    sql = "SELECT '/:since/100%/it''s' AS loc -- :since's\n/* :since */ WHERE :since = :since AND 'a' LIKE 'a%';"
    source = database.source("SELECT '/a'", changes_sql=sql)
    assert list(changes(lambda workspace: source.changes(workspace, utc_text(10**9)))[0]) == ["/:since/100%25/it's"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_sqlite_gets_since_in_the_sites_zone_less_the_overlap(database):
    source = database.source("SELECT '/a'", changes_sql="SELECT '/' || :since AS loc", overlap=60)
    saved, _ = changes(lambda workspace: source.changes(workspace, "2026-03-04T05:06:07Z"), timezone="Asia/Kolkata")
    assert list(saved) == ["/2026-03-04%2010:35:07"]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
@pytest.mark.parametrize("kind", ["TIMESTAMP", "TIMESTAMPTZ"])
@pytest.mark.parametrize(("site", "session"), [("UTC", "America/New_York"), ("America/New_York", "UTC")])
def test_no_change_is_missed_whichever_zone_a_column_follows(database, monkeypatch, kind, site, session):
    create(database, kind)
    monkeypatch.setenv("PGTZ", session)
    now = datetime.now(timezone.utc)
    database.run(f"INSERT INTO PAGES VALUES ('/new', '{now.astimezone(ZoneInfo('America/New_York'))}', 1)")
    database.run("INSERT INTO PAGES VALUES ('/old', now() - interval '1 day', 1)")
    source = database.source(ALL, changes_sql=CHANGED)
    since = utc_text(int(now.timestamp()))
    assert list(changes(lambda workspace: source.changes(workspace, since), timezone=site)[0]) == ["/new"]


def test_a_url_that_one_row_gives_up_and_another_takes_stays(database):
    create(database)
    now = NOW[database.engine]
    database.run(f"INSERT INTO PAGES VALUES ('/a', {now}, 1), ('/a', {now}, 0)")
    source = database.source(ALL, changes_sql=CHANGED)
    saved, deleted = changes(lambda workspace: source.changes(workspace, utc_text(10**9)))
    assert (list(saved), deleted) == (["/a"], [])


@pytest.mark.parametrize(
    "keys",
    [{"changes_sql": "SELECT ':since'"}, {"changes_sql": "DELETE FROM t WHERE a > :since"}, {"overlap": -1}],
)
def test_a_bad_key_is_a_configuration_error(keys):
    with pytest.raises(ConfigurationError, match=f"^{next(iter(keys))}"):
        QuerySource("SELECT 1", dsn="sqlite:///site.db", **keys)
