"""Whatever we publish is valid, and what `urls` prints of it can be published again."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from support.sitemaps import make_tree
from support.validation import SITE, codes, days_from_now

from hugesitemap.adapters.cli.main import main
from hugesitemap.adapters.sources.lists import ListSource
from hugesitemap.application.request import GenerateRequest
from hugesitemap.composition import generate_sitemap
from hugesitemap.composition.validate import validate_sitemap
from hugesitemap.domain.sections import Section

VIDEO = {"thumbnail_loc": "/t.jpg", "title": "A & <B>", "description": "é", "content_loc": "/v.mp4", "tag": ["a", "b"]}
ARTICLE = {"publication": {"name": "Daily", "language": "en"}, "publication_date": days_from_now(-1), "title": "T"}
ROWS = [
    {"loc": "/café?a=1&b=[2]", "lastmod": "2024-03-04 05:06:07", "changefreq": "daily", "priority": 1},
    {"loc": "/film", "videos": [VIDEO], "images": ["/i?w=1&h=2"], "lastmod": "2024-03-04"},
    {"loc": "/story", "news": ARTICLE},
    *({"loc": loc, "alternates": {"en": "/en/", "de": "/de/"}} for loc in ("/en/", "/de/")),
    *({"loc": f"/shop/{number}"} for number in range(5)),
]


def publish(output, source, **options):
    output.parent.mkdir(exist_ok=True)
    request = GenerateRequest(SITE, output, default_priority=None, sources=[source], jobs=1, **options)
    return generate_sitemap(request)


@pytest.fixture(params=["sitemap.xml", "my map.xml.gz"])
def rich_set(request, tmp_path):
    """Sections, a news file and a delta."""
    output = tmp_path / "www" / request.param
    options = {"max_urls": 3, "sections": [Section("shop", "/shop/")], "delta_keep": 5}
    publish(output, ROWS[4:], **options)
    assert {file.kind for file in publish(output, ROWS, **options).files} == {"urls", "news", "delta", "index"}
    return str(output)


def test_a_set_with_every_feature_draws_no_finding(rich_set):
    validation = validate_sitemap(rich_set)
    assert (validation.findings, validation.url_count) == ([], len(ROWS))


@pytest.mark.parametrize("output_format", ["txt", "csv", "jsonl"])
def test_urls_prints_each_once_and_reads_back(output_format, rich_set, tmp_path, capsys):
    def printed(path):
        assert main(["urls", str(path), "--format", output_format]) == 0
        return capsys.readouterr().out

    (tmp_path / f"list.{output_format}").write_text(first := printed(rich_set), encoding="utf-8")
    assert len(first.splitlines()) == len(ROWS) + (output_format == "csv")
    assert ("Daily" in first) == (output_format != "txt")
    publish(tmp_path / "again" / "sitemap.xml", ListSource(tmp_path / f"list.{output_format}"))
    assert sorted(printed(tmp_path / "again").splitlines()) == sorted(first.splitlines())


def test_a_walk_over_awkward_names_is_valid_and_reported(tmp_path):
    tree = make_tree(tmp_path / "www", "price list.pdf", "c#.html", "100%.html", "é/[1]{2}^`'&.html")
    assert main(["generate", str(tree), "--base-url", SITE, "--report", str(tmp_path / "run.html")]) == 0
    assert main(["validate", str(tree), "--report", str(tmp_path / "check.html")]) == 0
    assert html.parse(tmp_path / "run.html").findtext(".//h1").endswith("published 6 URLs")
    assert html.parse(tmp_path / "check.html").findtext(".//h1") == "Valid"


TEXT = st.text("/?#%&'\"<> \t\\|^[]é.aA2:", max_size=8).map("/".__add__)
ROW = st.fixed_dictionaries(
    {"loc": TEXT},
    optional={
        "lastmod": st.one_of(st.datetimes(), st.dates(), st.integers(), st.text(max_size=5)),
        "priority": st.floats(),
        "changefreq": st.sampled_from(["Daily", "dayly"]),
        "images": st.lists(TEXT, max_size=2),
        "alternates": st.dictionaries(st.sampled_from(["en", "EN", "de_DE", "en-UK", "x-default"]), TEXT),
        "videos": st.builds(lambda title, rating: [VIDEO | {"title": title, "rating": rating}], st.text(), st.floats()),
    },
)


@settings(max_examples=25)
@given(st.lists(ROW, max_size=12))
def test_any_rows_make_a_set_without_errors(tmp_path_factory, rows):
    output = tmp_path_factory.mktemp("www") / "sitemap.xml"
    publish(output, [{"loc": "/"}, *rows], max_urls=5, timezone="Europe/Amsterdam")
    validation = validate_sitemap(str(output))
    assert validation.errors == 0, codes(validation)
