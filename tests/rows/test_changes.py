"""The rows of an update: from a file, an iterable, or `changes_sql`."""

import time
from contextlib import closing
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rows import changes, read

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


def test_the_lines_of_a_changes_file_are_rows(tmp_path):
    path = tmp_path / "changes.jsonl"
    path.write_text('{"change": "added", "loc": "/a"}\n{"change": "removed", "loc": "/b"}\n')
    assert changes(ListSource(path).row_changes) == ({"/a": {}}, ["/b"])


def test_only_a_clear_yes_deletes():
    yes = [True, 1, "TRUE", " yes", "t", b"\1", datetime(2026, 3, 4)]
    no = [False, 0, 0.0, "FALSE", "No", "f", None, "", "NULL", b"\0", "0000-00-00 00:00:00", "falsch"]
    found, tally = read({"loc": f"/{number}", "deleted": value} for number, value in enumerate(no + yes))
    assert set(found) == {f"/{number}" for number in range(len(no))}
    assert tally.skipped == {"marked_deleted": len(yes), "invalid_deleted": 1}


def test_a_transaction_that_commits_late_is_not_missed(database):
    create(database)
    database.run("INSERT INTO PAGES VALUES ('/old', '2026-01-01 00:00:00', 1), ('/gone', '2026-01-01 00:00:00', 1)")
    source, now = database.source(ALL, changes_sql=CHANGED), NOW[database.engine]
    late = database.second_session()
    with closing(late.connection):
        late.run("BEGIN")
        late.run(f"INSERT INTO PAGES VALUES ('/late', {now}, 1)")
        late.run(f"UPDATE PAGES SET live = 0, updated = {now} WHERE path = '/gone'")
        written = int(time.time())
        time.sleep(written + 1 - time.time())
        assert list(read(source)[0]) == ["/gone", "/old"]
        late.run("COMMIT")
    since = source.read_up_to
    assert written < seconds_of(since) <= time.time()

    saved, deleted = changes(lambda workspace: source.changes(workspace, since))
    assert (list(saved), deleted) == (["/late"], ["/gone"])
    assert source.read_up_to >= since
    hasty = database.source(ALL, changes_sql=CHANGED, overlap=0)
    assert changes(lambda workspace: hasty.changes(workspace, since)) == ({}, [])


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
