import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hugesitemap.domain.errors import SitemapError
from hugesitemap.domain.sitemap.dates import utc_text

CONTENT = {"pages": True, "lastmod": "content"}
BUILT, REBUILT = 1_700_000_000, 1_710_000_000
PAGE = (
    '<title>Title</title><script src="app.1a2b.js"></script><nav>Menu</nav>'
    '<main>Text <a href="/link">more</a></main><footer>Built on Monday</footer>'
)


def fail_after_reading(site):
    def watch(_):
        raise SitemapError("stopped")

    with pytest.raises(SitemapError):
        site.run(watch=watch, **CONTENT)


@pytest.mark.parametrize(
    ("edited", "moves"),
    [("1a2b", False), ("Menu", False), ("Monday", False), ("Title", True), ("Text", True), ("link", True)],
)
def test_a_pages_date_moves_with_its_title_text_and_links(site, edited, moves):
    site.write({"a.html": PAGE}, BUILT)
    site.run(**CONTENT)
    site.write({"a.html": PAGE.replace(edited, "other")}, REBUILT)
    assert site.run(**CONTENT) == {"a.html": utc_text(REBUILT if moves else BUILT)}


def test_other_files_go_by_their_bytes_and_folders_by_their_index(site):
    site.write({"a.bin": "1", "b/b.bin": "1", "index.html": PAGE}, BUILT)
    site.run(lastmod="content")
    site.write({"a.bin": "2", "b/b.bin": "1", "index.html": PAGE}, REBUILT)
    old, new = utc_text(BUILT), utc_text(REBUILT)
    assert site.run(lastmod="content") == {"": old, "a.bin": new, "b/": None, "b/b.bin": old, "index.html": old}


def test_new_content_with_a_fixed_mtime_still_gets_a_newer_date(site):
    dates = []
    for text in ("one", "two", "six"):
        site.write({"a.html": text}, BUILT)
        dates.append(site.run(**CONTENT)["a.html"])
    assert dates[0] < dates[1] < dates[2]


def test_lost_state_is_recovered_from_the_sitemap_and_pointed_out(site):
    site.write({"a/index.html": PAGE}, BUILT)
    site.run(**CONTENT)
    assert not site.result.tally.warnings
    shutil.rmtree(site.state)
    site.write({"a/index.html": PAGE, "new.html": ""}, REBUILT)
    assert site.run(**CONTENT) == {"a/": utc_text(BUILT), "new.html": utc_text(REBUILT)}
    assert "state_dir" in site.result.tally.warnings[0]


def test_files_that_are_gone_are_forgotten(site):
    site.write({"a.html": "", "b.html": "", "z.html": ""})
    site.run(**CONTENT)
    for name in ("a.html", "z.html"):
        (site.root / name).unlink()
    site.run(**CONTENT)
    site.run(**CONTENT)
    with closing(sqlite3.connect(next(site.state.glob("*.sqlite")))) as state:
        for table in ("pages_files", "pages_dates"):
            assert state.execute(f"SELECT loc FROM {table}").fetchall() == [(f"{site.url}b.html",)]


builds = st.dictionaries(st.sampled_from(["a.html", "b.html"]), st.sampled_from(["one", "two", "six"]))


@settings(max_examples=40)
@given(runs=st.lists(st.tuples(builds, st.sampled_from(["publish", "fail", "dry"])), min_size=3, max_size=6))
def test_failed_and_dry_runs_never_make_a_date_wrong(new_site, runs):
    site, live, dates = new_site(), {}, {}
    for number, (build, kind) in enumerate([({"a.html": "one", "b.html": "one"}, "publish"), *runs]):
        shutil.rmtree(site.root)
        site.write({**build, "c.html": ""}, BUILT + number)
        if kind == "fail":
            fail_after_reading(site)
        elif kind == "dry":
            site.run(dry_run=True, **CONTENT)
        else:
            before, dates = dates, site.run(**CONTENT)
            for name in build.keys() & live.keys():
                assert dates[name] == before[name] if build[name] == live[name] else dates[name] > before[name]
            live = build
