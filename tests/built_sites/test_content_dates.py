import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hugesitemap.domain.errors import SitemapError
from hugesitemap.domain.sitemap.dates import utc_text

CONTENT = {"pages": True}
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


@pytest.mark.parametrize(
    ("html", "moves"),
    [
        ("<main>Text</main><div>{}</div>", False),
        ('<div class="body" role="main">Text</div><div class="sphinxsidebar">{}</div>', False),
        ('<h1>Text</h1><div class="sidebar">{}</div><div id="footer">{}</div>', False),
        ('<main>Text<div role="navigation">{}</div><a rel="next" href="/{}">{}</a></main>', False),
        ("<main>Text. Last updated on <b>May {}, 2026</b> at 10:0{}</main>", False),
        ("<main>Text. Generated 2026-05-0{}T10:00:0{}+00:00 &copy; 2020-202{}</main>", False),
        (
            '<main><a href="/guide.0a1b2c3{}.pdf">Text</a><a href="/a.zip?v={}">More</a><a href="#x{}">Up</a></main>',
            False,
        ),
        ('<main><a href="/guide-0123456{}.pdf">Text</a></main>', False),
        ("<main>Text. Zuletzt aktualisiert am {}. März 2026 um 10:0{}</main>", False),
        ("<main>Text. Dernière mise à jour le {} août 2026 à 10:0{}</main>", False),
        ("<main>Text. Última actualización: {} de septiembre de 2026</main>", False),
        ("<main>Text. Ultimo aggiornamento: 0{}/05/2026</main>", False),
        ("<main>Text. Последнее обновление {} сентября 2026 г.</main>", False),
        ("<main>Text. 最終更新: 2026年5月{}日</main>", False),
        ("<main>Text. 最后更新于 9月 2{}, 2026</main>", False),
        ("<main>Text. Laatste aanpassing op {} mrt 2026.</main>", False),
        ("<main>Since 2019, 2020 and 2021. Modified May 2{}, 2026, and built on 20 May 202{}</main>", False),
        ("<main>Die Messe beginnt am {}. März 2026.</main>", True),
        ("<main>We updated {} files in 2026.</main>", True),
        ("<main>The fair opens on May {}, 2026.</main>", True),
        ("<main>The house was built in 192{}.</main>", True),
        ('<div class="sidebar"><h1>Text {}</h1></div>', True),
        ('<main><a href="/watch?v={}">Text</a></main>', True),
        ('<main><a href="/item-1234567{}.html">Text</a></main>', True),
    ],
)
def test_what_a_rebuild_or_another_pages_edit_changes_moves_no_date(site, html, moves):
    site.write({"a.html": html.replace("{}", "1")}, BUILT)
    site.run(**CONTENT)
    site.write({"a.html": html.replace("{}", "2")}, REBUILT)
    assert site.run(**CONTENT) == {"a.html": utc_text(REBUILT if moves else BUILT)}


def builders_sitemap(site, dates):
    entries = "".join(
        f"<url><loc>{site.url}{path}</loc><lastmod>{date}</lastmod></url>" for path, date in dates.items()
    )
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def test_new_content_takes_its_own_date_else_the_builders_else_its_files(site):
    site.output = site.root / "sitemap.xml"
    dated = '<meta property="article:modified_time" content="2021-02-03T04:05:06Z">'
    dates = {"own.html": "2020-01-01", "a/index.html": "2020-01-02", "b": "2020-01-03", "odd.html": "0001-01-01"}
    files = {"own.html": dated, "a/index.html": "", "b.html": "", "odd.html": "", "plain.html": ""}
    site.write({**files, "sitemap.xml": builders_sitemap(site, dates)}, BUILT)
    first = {"own.html": "2021-02-03T04:05:06Z", "a/": "2020-01-02", "b.html": "2020-01-03"}
    first |= dict.fromkeys(["odd.html", "plain.html"], utc_text(BUILT))
    assert site.run(**CONTENT) == first
    shutil.rmtree(site.root)
    dates |= {"a/index.html": "2022-01-01", "b": "2022-01-01"}
    site.write({**files, "b.html": "Edited", "sitemap.xml": builders_sitemap(site, dates)}, REBUILT)
    assert site.run(**CONTENT) == first | {"b.html": "2022-01-01"}


def test_a_date_from_a_wrong_clock_is_not_kept(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 4_000_000_000)
        site.write({"a.html": PAGE}, 4_000_000_000)
        site.run(**CONTENT)
    site.write({"a.html": PAGE}, BUILT)
    assert site.run(**CONTENT) == {"a.html": utc_text(BUILT)}


def test_files_that_are_gone_are_forgotten(site):
    site.write({"a.html": "", "b.html": "", "z.html": ""})
    site.run(**CONTENT)
    for name in ("a.html", "z.html"):
        (site.root / name).unlink()
    site.run(**CONTENT)
    site.run(**CONTENT)
    with closing(sqlite3.connect(next(site.state.glob("*.sqlite")))) as state:
        assert state.execute("SELECT loc FROM page_facts").fetchall() == [(f"{site.url}b.html",)]


builds = st.dictionaries(st.sampled_from(["a.html", "b.html"]), st.sampled_from(["one", "two", "six"]))


@settings(max_examples=40)
@given(runs=st.lists(st.tuples(builds, st.sampled_from(["publish", "forget", "fail", "dry"])), min_size=3, max_size=6))
def test_failed_runs_dry_runs_and_lost_state_never_make_a_date_wrong(new_site, runs):
    site, live, dates = new_site(), {}, {}
    for number, (build, kind) in enumerate([({"a.html": "one", "b.html": "one"}, "publish"), *runs]):
        shutil.rmtree(site.root)
        site.write({**build, "c.html": ""}, BUILT + number)
        if kind == "fail":
            fail_after_reading(site)
        elif kind == "dry":
            site.run(dry_run=True, **CONTENT)
        else:
            if kind == "forget":
                shutil.rmtree(site.state)
            before, dates = dates, site.run(**CONTENT)
            for name in build.keys() & live.keys():
                assert dates[name] == before[name] if build[name] == live[name] else dates[name] > before[name]
            assert not site.result.warnings
            live = build


def test_a_build_that_leaves_a_page_empty_has_not_edited_it(site):
    site.write({"a.html": PAGE}, BUILT)
    site.run(**CONTENT)
    for text in ("", PAGE):
        site.write({"a.html": text}, REBUILT)
        assert site.run(**CONTENT) == {"a.html": utc_text(BUILT)}
        assert site.result.status == "unchanged"


@pytest.mark.parametrize("lastmod", ["content", "mtime"])
def test_a_noindex_far_below_the_head_counts_however_pages_are_dated(site, lastmod):
    long = '<meta charset="utf-8">' + "<p>Text" * 5_000
    site.write({"a.html": long, "b.html": long + '<META NAME="robots" CONTENT="noindex">' + "<p>Text" * 5_000})
    assert site.run(pages=True, lastmod=lastmod).keys() == {"a.html"}
