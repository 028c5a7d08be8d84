"""The published set is not always at the output: the folder may be fresh, or a builder may have written over ours."""

import gzip
import shutil

import pytest
from support.runs import URL, contents, from_rows, from_tree, pages, write_unmarked_set, written
from support.sitemaps import published
from support.web import Reply, Site, in_turn

from hugesitemap import SitemapError
from hugesitemap.domain.errors import TryAgainError
from hugesitemap.domain.web import retry

XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
TWELVE = pages(range(12))


def urlset(*paths):
    return f"<urlset {XMLNS}>{''.join(f'<url><loc>{URL}{path}</loc></url>' for path in paths)}</urlset>".encode()


def index(*urls):
    children = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex {XMLNS}>{children}</sitemapindex>".encode()


def counts(result):
    return result.added, result.changed, result.removed


@pytest.fixture
def build(tmp_path):
    """Each run is on a new machine."""
    folders = (tmp_path / f"build{number}" for number in range(99))

    def run(rows, files=None, **settings):
        run.folder = next(folders)
        for name, content in (files or {}).items():
            (run.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (run.folder / name).write_bytes(content)
        state_dir = run.folder.with_suffix(".state")
        return from_rows(run.folder / "sitemap.xml", rows, **{"max_urls": 4, "state_dir": state_dir} | settings)

    return run


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(retry, "BACK_OFF_SECONDS", (0, 0))
    site = Site()
    site.deploy = lambda files: site.pages.update({f"/{name}": Reply(body) for name, body in files.items()})
    site.sitemap = f"{site.url}/sitemap.xml"
    yield site
    site.close()


@pytest.fixture(params=["path", "web", "s3"])
def live(request, tmp_path):
    """Deploys files, and gives the place of their entry point."""

    def deploy(files):
        if request.param == "web":
            request.getfixturevalue("site").deploy(files)
            return request.getfixturevalue("site").sitemap
        if request.param == "s3":
            for name, content in files.items():
                request.getfixturevalue("s3").put(name, content)
            return request.getfixturevalue("s3").url("sitemap.xml")
        (tmp_path / "live").mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / "live" / name).write_bytes(content)
        return tmp_path / "live" / "sitemap.xml"

    return deploy


@pytest.mark.parametrize("settings", [{}, {"gzip": True, "delta_keep": 2}, {"max_urls": 100}])
def test_three_builds_give_what_one_lasting_folder_does(build, live, tmp_path, settings, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_800_000_000)
    previous = live({})
    for rows in (TWELVE, TWELVE, [*TWELVE[1:11], *pages([11], "2026-02-02"), *pages([12])]):
        fresh = build(rows, previous=previous, **settings)
        lasting = from_rows(tmp_path / "lasting" / "sitemap.xml", rows, **{"max_urls": 4} | settings)
        assert contents(build.folder) == contents(tmp_path / "lasting")
        assert (counts(fresh), fresh.status, written(fresh)) == (counts(lasting), lasting.status, written(lasting))
        live(contents(build.folder))
    assert counts(fresh) == (1, 1, 1)


def test_the_guard_judges_by_the_previous_set(build, live):
    build(TWELVE)
    with pytest.raises(SitemapError, match="--allow-shrink"):
        build(TWELVE[:2], previous=live(contents(build.folder)))
    assert not build.folder.exists()


def test_a_missing_child_is_no_smaller_site(build, live):
    build(TWELVE)
    files = contents(build.folder)
    del files["sitemap2.xml"]
    with pytest.raises(TryAgainError, match=r"sitemap2\.xml.* is missing"):
        build(TWELVE, previous=live(files))


def test_the_builders_sitemap_is_never_the_baseline_when_we_have_one(build, live):
    theirs = {
        "sitemap.xml": index(f"{URL}en/sitemap.xml", f"{URL}sitemap-0.xml", f"{URL}gone.xml"),
        "sitemap.xml.gz": gzip.compress(urlset("other")),
        "en/sitemap.xml": urlset("en"),
        "sitemap-0.xml": urlset(*range(200)),
    }
    previous = live({})
    first = build(TWELVE, theirs, previous=previous)
    assert (counts(first), "this is a first run" in first.tally.notes[0]) == ((12, 0, 0), True)
    assert "still there: en/sitemap.xml, sitemap-0.xml." in first.warnings[0]
    ours = {file.name: (build.folder / file.name).read_bytes() for file in first.files}
    assert published(build.folder / "sitemap.xml.gz") == published(build.folder / "sitemap.xml")
    assert build(TWELVE, theirs, previous=live(ours)).status == "unchanged"
    assert {name: (build.folder / name).read_bytes() for name in theirs | ours} == theirs | ours


def test_another_programs_sitemap_is_a_baseline(build, site):
    children = [f"{site.url}/en/sitemap.xml", f"{site.url}/sitemap-shop.xml?p=2", f"{site.url}/gone.xml"]
    site.deploy(
        {"map.xml": index(*children), "en/sitemap.xml": urlset("old"), "sitemap-shop.xml?p=2": urlset("p00001")}
    )
    site.pages["/sitemap.xml"] = Reply(status=301, headers={"Location": "/map.xml"})
    result = build(TWELVE, previous=site.url)
    assert counts(result) == (11, 1, 1)
    assert ("another program's" in result.tally.notes[0], "gone.xml" in result.warnings[0]) == (True, True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=503), "503"),
        (Reply(status=403), "403"),
        (Reply("<!doctype html><html><div id=app></div>"), "is no sitemap"),
        (Reply(urlset("a", "b")[:-20]), "is no sitemap"),
        (Reply(""), "is no sitemap"),
        (None, "sitemap.xml"),
    ],
)
def test_only_a_404_is_a_first_run(build, site, reply, cause):
    site.fallback = reply
    with pytest.raises(TryAgainError, match=rf"{cause}.*run once without 'previous'"):
        build(TWELVE, previous=site.sitemap)
    assert not build.folder.exists()


def test_a_stale_child_is_fetched_from_behind_the_cache(build, site):
    build(pages(range(12), "2025-01-01"))
    stale = Reply(contents(build.folder)["sitemap2.xml"])
    build(TWELVE)
    files = contents(build.folder)
    site.deploy(files)
    site.pages["/sitemap2.xml"] = stale
    with pytest.raises(TryAgainError, match="not the version that the index names"):
        build(TWELVE, previous=site.sitemap)
    site.fallback = lambda asked: (
        Reply(files[name]) if (name := asked.path[1:].split("?")[0]) in files else Reply(status=404)
    )
    assert build(TWELVE, previous=site.sitemap).status == "unchanged"
    assert contents(build.folder) == files


@pytest.mark.parametrize("answer_to_a_query", [200, 403, 404])
def test_an_entry_point_from_a_cache_is_asked_for_again(build, site, answer_to_a_query):
    build(pages([1, 2]))
    site.pages["/sitemap.xml"] = Reply(contents(build.folder)["sitemap.xml"], headers={"Age": "500"})
    build(pages([1, 2, 3]))
    live = Reply(contents(build.folder)["sitemap.xml"], answer_to_a_query)
    site.fallback = lambda asked: live if asked.path.startswith("/sitemap.xml?") else Reply(status=404)
    assert build(pages([1, 2, 3]), previous=site.sitemap).added == (0 if answer_to_a_query == 200 else 1)


def test_content_encoding_and_a_passing_fault_change_no_byte(build, site):
    build(TWELVE, gzip=True, gzip_level=6)
    files = contents(build.folder)
    site.fallback = Reply("<html>the app")
    for name, body in files.items():
        site.pages[f"/{name}"] = in_turn(Reply(status=502), Reply(body, headers={"Content-Encoding": "gzip"}))
    assert build(TWELVE, previous=f"{site.sitemap}.gz", gzip=True, gzip_level=6).status == "unchanged"
    assert contents(build.folder) == files


def test_an_output_that_is_the_live_set_is_left_untouched(tmp_path, site):
    output = tmp_path / "out" / "sitemap.xml"
    from_rows(output, TWELVE, max_urls=4)
    site.deploy(contents(output.parent))
    assert written(from_rows(output, TWELVE, max_urls=4, previous=site.sitemap)) == []
    assert not [request for request in site.log if request.path == "/sitemap1.xml"]


@pytest.mark.parametrize("theirs", [urlset("a.html", "b.html"), None])
def test_lasting_state_outlasts_a_rebuilt_folder(tmp_path, theirs):
    root = tmp_path / "public"

    def rebuild(**texts):
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        for name, text in texts.items():
            (root / f"{name}.html").write_text(f"<html><body><p>{text}")
        if theirs:
            (root / "sitemap.xml").write_bytes(theirs)
        return from_tree(root, root / "sitemap.xml", directory={"pages": True, "lastmod": "none"})

    rebuild(a="one", b="two")
    before = (root / "sitemap.xml").read_bytes()
    assert rebuild(a="one", b="two").status == "unchanged"
    assert (root / "sitemap.xml").read_bytes() == before
    assert counts(rebuild(a="one", c="three")) == (1, 0, 1)
    assert rebuild(a="one", c="three").status == "unchanged"


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda xml: xml[: len(xml) - 150], id="truncated"),
        pytest.param(lambda xml: b"", id="emptied"),
        pytest.param(lambda xml: bytes(len(xml)), id="garbled"),
        pytest.param(lambda xml: None, id="deleted"),
        pytest.param(lambda xml: xml[: xml.rindex(b"<sitemap>")] + b"</sitemapindex>", id="shortened"),
        pytest.param(lambda xml: urlset("theirs"), id="written-over"),
    ],
)
def test_our_shards_are_the_published_set_whatever_became_of_the_index(home, damage):
    output = home.url("sitemap.xml")
    from_rows(output, TWELVE, max_urls=4)
    whole = home.contents()
    home.delete("sitemap.xml")
    if (damaged := damage(whole["sitemap.xml"])) is not None:
        home.put("sitemap.xml", damaged)
    before = home.versions()
    with pytest.raises(SitemapError, match="--allow-shrink"):
        from_rows(output, TWELVE[:2], max_urls=4)
    assert home.versions() == before
    result = from_rows(output, TWELVE, max_urls=4)
    assert (counts(result), written(result)) == ((0, 0, 0), ["sitemap.xml"])
    assert home.get("sitemap.xml") == whole["sitemap.xml"]


def test_a_takeover_keeps_no_copy(tmp_path):
    write_unmarked_set(tmp_path / "out", [["/a"], ["/b"]])
    from_rows(tmp_path / "out" / "sitemap.xml", TWELVE, state_dir=tmp_path / "state")
    assert [path.suffix for path in (tmp_path / "state").iterdir()] == [".sqlite"]


def test_another_sites_shards_are_no_orphans(home):
    from_rows(home.url("sitemap1.xml"), TWELVE, max_urls=4)
    theirs = home.versions("sitemap")
    assert counts(from_rows(home.url("sitemap.xml"), pages(range(20, 28)), max_urls=4)) == (8, 0, 0)
    assert theirs.items() < home.versions().items()
