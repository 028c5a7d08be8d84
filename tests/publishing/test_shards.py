import gzip
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.runs import URL, changes_in, contents, from_rows, pages, snapshot, write_unmarked_set, written
from support.sitemaps import (
    assert_passes_official_schemas,
    fields_by_loc,
    needs_official_schemas,
    parse,
    published,
    url_files,
    xml_bytes,
)

from hugesitemap import Section, SitemapError
from hugesitemap.adapters.sitemap_lxml import writer
from hugesitemap.application.publishing import draft
from hugesitemap.domain.publishing import shards
from hugesitemap.domain.sitemap.batch import Batch
from hugesitemap.domain.sitemap.dates import utc_text
from hugesitemap.domain.sitemap.extensions import NAMESPACES, pack, unpack
from hugesitemap.domain.sitemap.mark import Mark


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "sitemap.xml"


def counts(result):
    return [file.url_count for file in result.files if file.kind == "urls"]


def index_dates(output):
    return {loc.removeprefix(URL): fields.get("lastmod") for loc, fields in fields_by_loc(parse(output)).items()}


def test_first_run_fills_shards_and_one_full_file_needs_no_index(output, tmp_path):
    assert counts(from_rows(output, pages(range(25)), max_urls=10)) == [10, 10, 5]
    assert not from_rows(tmp_path / "one.xml", pages(range(10)), max_urls=10).was_split


@pytest.mark.parametrize("state_is_lost", [False, True])
def test_unchanged_run_encodes_and_touches_nothing(output, tmp_path, monkeypatch, state_is_lost):
    from_rows(output, pages(range(25)), max_urls=10, gzip=True)
    before = snapshot(output.parent)
    monkeypatch.delattr(writer, "encode")
    state_dir = tmp_path / "other" if state_is_lost else None
    assert from_rows(output, pages(range(25)), max_urls=10, gzip=True, state_dir=state_dir).status == "unchanged"
    assert snapshot(output.parent) == before


def test_insertion_splits_its_own_shard_and_the_next_one_fits(output):
    even = list(range(0, 48, 2))
    from_rows(output, pages(even), max_urls=10)
    result = from_rows(output, pages([*even, 23]), max_urls=10)
    assert written(result) == ["sitemap.xml", "sitemap2.xml", "sitemap4.xml"]
    assert (counts(result), result.added, result.changed, result.removed) == ([10, 6, 5, 4], 1, 0, 0)
    assert written(from_rows(output, pages([*even, 23, 35]), max_urls=10)) == ["sitemap.xml", "sitemap4.xml"]


def test_three_shards_shrink_to_one(output):
    from_rows(output, pages(range(30)), max_urls=10)
    result = from_rows(output, pages(range(0, 30, 4)), max_urls=10, allow_shrink=True)
    assert list(output.parent.iterdir()) == [output]
    assert (len(published(output)), result.removed) == (8, 22)


@pytest.mark.parametrize(
    ("added", "removed", "newest_last"), [(6, 6, False), (9, 3, False), (2, 4, False), (6, 6, True), (5, 0, True)]
)
def test_a_year_of_churn_leaves_shards_half_full(added, removed, newest_last):
    from hugesitemap.domain.publishing.published import Child, SitemapFile

    chance, children = random.Random(7), []
    site = {f"{chance.random():.9f}" for _ in range(1200)}
    for night in range(365):
        cutter = shards.ShardCutter(40, shards.ranges_of(children, 40))
        cut = [shard.entries.unpacked().locs for shard in (*cutter.add(Batch(sorted(site))), *cutter.finish())]
        files = [SitemapFile("", "intact", Mark(count=len(x), max_urls=40), first=x[0], last=x[-1]) for x in cut]
        children = [Child(file, None) for file in files]
        assert [loc for locs in cut for loc in locs] == sorted(site)
        assert len(site) / len(cut) >= 20
        site -= set(chance.sample(sorted(site), removed))
        site |= {f"{f'z{night:03}' * newest_last}{chance.random():.9f}" for _ in range(added)}


def test_index_dates_move_only_with_their_shard(output):
    rows = pages(range(30))
    from_rows(output, rows, max_urls=10)
    assert set(index_dates(output).values()) == {"2026-01-01"}
    rows[0]["lastmod"] = "2026-02-02T03:04:05Z"
    del rows[15]
    start = utc_text(int(time.time()))
    from_rows(output, rows, max_urls=10)
    first, second, third = index_dates(output).values()
    assert (first, second >= start, third) == ("2026-02-02T03:04:05Z", True, "2026-01-01")
    del rows[15]
    from_rows(output, rows, max_urls=10)
    assert index_dates(output)["sitemap2.xml"] > second
    assert list(index_dates(output).values())[::2] == [first, third]


@pytest.mark.parametrize("name", ["sitemap1.xml", "sitemap2.xml", "sitemap3.xml", "sitemap.xml"])
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path: path.unlink(), id="deleted"),
        pytest.param(lambda path: path.write_text("oops"), id="overwritten"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes().replace(b"example", b"exampel")), id="edited"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes() + b"<!-- note -->"), id="annotated"),
    ],
)
def test_a_damaged_file_is_put_right(output, name, damage):
    from_rows(output, pages(range(25)), max_urls=10)
    before = contents(output.parent)
    damage(output.with_name(name))
    from_rows(output, pages(range(25)), max_urls=10)
    assert contents(output.parent) == before


def test_changed_settings_are_noticed(output):
    rows = pages(range(300))
    from_rows(output, rows, max_urls=100, gzip=True, gzip_level=1)
    assert len(written(from_rows(output, rows, max_urls=100, gzip=True))) == 4
    result = from_rows(output, rows, max_urls=100, gzip=True, public_url="https://cdn.example.com/maps")
    assert written(result) == ["sitemap.xml.gz"]
    result = from_rows(output, rows, max_urls=200, gzip=True)
    assert (counts(result), result.added, result.changed, result.removed) == ([200, 100], 0, 0, 0)


def test_an_unmarked_set_is_taken_over_in_place(output, tmp_path):
    secrets = [f"/.git/objects/{number}" for number in range(300)]
    write_unmarked_set(output.parent, [["/p00003", "/a b", "/p00001"], secrets, ["/p00002", "/p00001", "/gone"]])
    output.with_name("sitemap9.xml").write_text("not named by the index")
    changes = tmp_path / "changes.jsonl"
    rows = [*pages(range(1, 5)), {"loc": "/a b", "lastmod": "2026-01-01"}]
    result = from_rows(output, rows, max_urls=3, changes_path=changes, delta_keep=5, allow_shrink=True)
    assert sorted(contents(output.parent)) == ["sitemap.xml", "sitemap1.xml", "sitemap2.xml", "sitemap9.xml"]
    assert (result.added, result.changed, result.removed) == (1, 0, 301)
    assert changes_in(changes)[-2:] == [(URL + "gone", "removed"), (URL + "p00004", "added")]


def test_a_strangers_file_keeps_its_name(output):
    output.parent.mkdir()
    output.with_name("sitemap2.xml").write_text("mine")
    result = from_rows(output, pages(range(25)), max_urls=10)
    assert written(result) == ["sitemap.xml", "sitemap1.xml", "sitemap3.xml", "sitemap4.xml"]
    from_rows(output, pages(range(5)), max_urls=10, allow_shrink=True)
    assert output.with_name("sitemap2.xml").read_text() == "mine"


def test_sites_with_similar_names_share_a_folder(output):
    from_rows(output.with_name("sitemap1.xml"), pages(range(2)), max_urls=1)
    theirs = snapshot(output.parent)
    from_rows(output, pages(range(15)), max_urls=1)
    assert len(published(output)) == 15
    from_rows(output, pages(range(1)), allow_shrink=True)
    assert theirs.items() <= snapshot(output.parent).items()


def test_sections_have_their_own_files_sizes_and_defaults(output):
    rows = ["/about", "/news/1", {"loc": "/news/2", "priority": 0.1, "changefreq": "never"}, "/news/3"]
    sections = [Section("news", "/news/", 2, "hourly", 0.9), Section("later", "/news/1"), Section("none", "/none/")]
    result = from_rows(output, rows, sections=sections)
    assert written(result) == ["sitemap-news-1.xml", "sitemap-news-2.xml", "sitemap.xml", "sitemap1.xml"]
    assert list(published(output).values()) == [
        {},
        {"changefreq": "hourly", "priority": "0.9000"},
        {"changefreq": "never", "priority": "0.1000"},
        {"changefreq": "hourly", "priority": "0.9000"},
    ]


def test_recent_news_has_files_of_its_own(output):
    def article(number, age):
        date = utc_text(int(time.time()) - age)
        news = {"publication": {"name": "Post", "language": "en"}, "publication_date": date, "title": "A & B"}
        return {"loc": f"/story{number:04}", "news": news}

    result = from_rows(output, [*(article(number, 3600) for number in range(1001)), article(9999, 3 * 86_400)])
    assert [(file.path.name, file.url_count) for file in result.files[:-1]] == [
        ("sitemap1.xml", 1002),
        ("sitemap-news.xml", 1000),
        ("sitemap-news2.xml", 1),
    ]
    assert b"news" not in xml_bytes(output.with_name("sitemap1.xml"))
    assert (result.url_count, result.skipped) == (1002, {"news_older_than_two_days": 1})


def test_long_urls_are_cut_by_bytes(output):
    result = from_rows(output, (f"/{number:05}{'x' * 1175}" for number in range(45_000)), jobs=1)
    sizes = [path.stat().st_size for path in url_files(output)]
    assert (result.url_count, len(sizes)) == (45_000, 2)
    assert 52_428_800 - 4_000 < sizes[0] <= 52_428_800


TEXT = st.text(st.sampled_from("ax &<>|\\\"'é€😀"), min_size=1)
NODES = st.lists(
    st.builds(lambda href: ("xhtml:link", {"href": href}, ""), st.text("a&<>\"'"))
    | st.builds(lambda text: ("video:video", {}, [("video:title", {}, text)]), TEXT)
)


@given(st.lists(st.tuples(st.text("a&'", min_size=1), st.booleans(), st.booleans(), NODES), min_size=1))
def test_the_planned_size_is_the_written_size(rows):
    batch = Batch.from_lines(
        [
            f"{loc}\t{'2026-01-01' * dated}\t{'daily' * more}\t{'0.5000' * more}\t{pack(nodes)}"
            for loc, dated, more, nodes in rows
        ]
    )
    assert [unpack(packed) for packed in batch.extensions] == [row[3] for row in rows]
    xml = b"".join(writer.encode(Mark(), [batch], list(NAMESPACES)))
    assert len(b"".join(xml.splitlines(keepends=True)[3:-1])) == shards.xml_bytes(batch)


def test_too_many_children_are_refused(output, monkeypatch):
    monkeypatch.setattr(draft, "MAX_ENTRIES", 3)
    with pytest.raises(SitemapError, match="more than 3 files"):
        from_rows(output, pages(range(4)), max_urls=1)
    assert not output.parent.exists()


def test_switching_gzip_keeps_the_other_entry_point_current(output):
    from_rows(output, pages(range(25)), max_urls=10)
    result = from_rows(output, pages(range(26)), max_urls=10, gzip=True)
    assert sorted(contents(output.parent)) == ["sitemap.xml", *(f"sitemap{part}.xml.gz" for part in ("", 1, 2, 3))]
    assert output.read_bytes() == gzip.decompress(result.paths_written[-1].read_bytes())
    assert (len(published(output)), result.added, result.changed) == (26, 1, 0)


def test_gz_in_the_output_path_gives_one_reproducible_gzip_file(tmp_path):
    for name in ("x.xml.gz", "y.xml.gz"):
        assert from_rows(tmp_path / name, pages(range(3))).paths_written == (tmp_path / name,)
    assert (tmp_path / "x.xml.gz").read_bytes() == (tmp_path / "y.xml.gz").read_bytes()
    assert len(published(tmp_path / "x.xml.gz")) == 3


@needs_official_schemas
@pytest.mark.parametrize(
    "settings",
    [{}, {"max_urls": 4, "gzip": True, "delta_keep": 2, "sections": [Section("odd", "[13579]$", priority=1)]}],
)
def test_every_kind_of_file_passes_the_official_schemas(output, settings):
    from_rows(output, pages(range(10)), **settings)
    assert_passes_official_schemas(from_rows(output, pages(range(2, 14), "2026-02-02"), **settings).paths_written[-1])
