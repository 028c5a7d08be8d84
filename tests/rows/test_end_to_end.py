import json
import shutil
from datetime import datetime, timezone
from pathlib import Path

import pytest
from support.rows import SITE
from support.sitemaps import (
    assert_passes_official_schemas,
    needs_official_schemas,
    parse,
    published,
    url_files,
    xml_bytes,
)
from usp.tree import sitemap_from_str

import hugesitemap
from hugesitemap import GenerateRequest, Section
from hugesitemap.adapters.cli.main import main
from hugesitemap.adapters.sources.lists import ListSource

TODAY = datetime.now(timezone.utc).replace(microsecond=0)
VIDEO = {
    "thumbnail_loc": f"{SITE}/t.jpg",
    "title": "A & <B>",
    "description": 'Café "Zur Post" ]]> 😀',
    "content_loc": f"{SITE}/v.mp4",
    "player_loc": f"{SITE}/player?v=1&auto=0",
    "duration": 600,
    "expiration_date": "2099-01-01",
    "rating": 4.5,
    "view_count": 12,
    "publication_date": "2026-03-04T05:06:07+01:00",
    "tag": ["one", "two"],
    "family_friendly": True,
    "restriction": "IE GB",
    "restriction:relationship": "allow",
    "requires_subscription": False,
    "uploader": "The Shop",
    "uploader:info": f"{SITE}/about",
    "platform": "web tv",
    "platform:relationship": "allow",
    "live": False,
}
STORY = {
    "loc": "/story",
    "lastmod": "2026-03-04T05:06:07+01:00",
    "changefreq": "daily",
    "priority": 0.8,
    "images": ["/i?w=1&h=2", "https://cdn.example.net/é.jpg"],
    "videos": [VIDEO],
    "news": {"publication": {"name": "Q & A", "language": "en"}, "publication_date": TODAY, "title": "<Today>"},
    "alternates": {"en": "/story", "de": "/de/story?a=1&b=2"},
}


def generate(output, *sources, **settings):
    return hugesitemap.generate_sitemap(GenerateRequest(SITE, output, sources=sources, **{"jobs": 1, **settings}))


def contents(output):
    return {path.name: xml_bytes(path) for path in url_files(output)}


@pytest.fixture
def rich(tmp_path):
    output = tmp_path / "www" / "sitemap.xml"
    assert generate(output, [STORY, "/plain"]).skipped == {}
    return output


@needs_official_schemas
def test_all_four_extensions_pass_the_official_schemas(rich):
    assert_passes_official_schemas(rich)


def test_an_independent_parser_reads_the_same_values_back(rich):
    files = {name: sitemap_from_str(data.decode()).pages for name, data in contents(rich).items()}
    page = next(page for page in files["sitemap1.xml"] if page.url == f"{SITE}/story")
    assert page.last_modified == datetime.fromisoformat(STORY["lastmod"])
    assert (page.change_frequency.value, float(page.priority)) == ("daily", 0.8)
    assert [image.loc for image in page.images] == [f"{SITE}/i?w=1&h=2", "https://cdn.example.net/%C3%A9.jpg"]
    assert page.alternates == [("de", f"{SITE}/de/story?a=1&b=2"), ("en", f"{SITE}/story")]
    (story,) = (page.news_story for page in files["sitemap-news.xml"])
    assert (story.title, story.publish_date) == ("<Today>", TODAY)
    assert (story.publication_name, story.publication_language) == ("Q & A", "en")


def test_a_video_reads_back_equal(rich):
    # ultimate-sitemap-parser passes over videos.
    (video,) = parse(rich.with_name("sitemap1.xml")).iter("{*}video")
    texts = [VIDEO[name] for name in ("thumbnail_loc", "title", "description", "content_loc", "player_loc")]
    assert [child.text for child in video] == [
        *(*texts, "600", "2099-01-01", "4.5", "12", VIDEO["publication_date"], "one", "two"),
        *("yes", "IE GB", "no", "The Shop", "web tv", "no"),
    ]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "index"])
def test_a_published_set_and_what_urls_prints_of_it_are_lists_of_the_same_entries(rich, tmp_path, capfdbinary, kind):
    source = rich
    if kind != "index":
        assert main(["urls", str(rich), "--format", kind]) == 0
        source = tmp_path / f"pages.{kind}"
        source.write_bytes(capfdbinary.readouterr().out)
    copy = tmp_path / "copy" / "sitemap.xml"
    assert generate(copy, ListSource(source)).skipped == {}
    assert contents(copy) == contents(rich)


def test_other_hosts_and_overlong_urls_are_counted_and_an_empty_source_makes_no_file(tmp_path):
    output = tmp_path / "sitemap.xml"
    rows = ["/a", "https://other.example/", "https://bücher.example/", "/" + "x" * 2_048]
    result = generate(output, rows, [], allowed_hosts=["bücher.example"], sections=[Section("blog", "/blog/")])
    assert list(published(output)) == [f"{SITE}/a", "https://xn--bcher-kva.example/"]
    assert sorted(result.skipped.values()) == [1, 1]
    assert all(len(parse(path)) for path in url_files(output))


def test_extensions_too_large_to_read_back_are_dropped_and_the_url_stays(tmp_path):
    output = tmp_path / "sitemap.xml"
    result = generate(output, [{"loc": "/many", "videos": [VIDEO | {"description": "x" * 2_000}] * 1_200}])
    assert result.skipped == {"extensions_too_large": 1}
    assert list(published(output)) == [f"{SITE}/many"]
    assert b"video" not in output.read_bytes()


def test_neither_the_order_of_rows_nor_worker_processes_change_a_byte(tmp_path):
    lines = [
        json.dumps({"loc": f"/{n % 9_000}", "lastmod": f"{n % 28 + 1}/3/2026", "x": "." * 250}) for n in range(10_000)
    ]
    results = []
    for jobs, order in ((1, lines), (2, lines[::-1])):
        source, output = tmp_path / "pages.jsonl", tmp_path / str(jobs) / "sitemap.xml"
        source.write_text("\n".join(order))
        results.append((generate(output, ListSource(source), jobs=jobs).skipped, contents(output)))
    assert results[0] == results[1]
    assert results[0][0] == {"duplicate": 1_000}


def test_the_sqlite_example_runs_in_one_command(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "sqlite", tmp_path / "examples" / "sqlite")
    monkeypatch.chdir(tmp_path)
    assert main(["--config", "examples/sqlite/sites.toml", "generate"]) == 0
    found = published(tmp_path / "examples" / "out" / "shop.xml")
    assert len(found) == 6
    assert found["https://shop.example.com/products/caf%C3%A9-set"]["lastmod"] == "2024-05-06"
