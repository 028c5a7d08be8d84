from dataclasses import replace

import pytest
from support.runs import write_unmarked_set
from support.sitemaps import assert_passes_official_schemas, needs_official_schemas, parse

from hugesitemap import SitemapError
from hugesitemap.adapters.filesystem import changed_files, page_reading
from hugesitemap.adapters.workers import pool as workers
from hugesitemap.application.request import DirectoryRequest
from hugesitemap.composition import explain_path, generate_sitemap
from hugesitemap.domain.errors import ConfigurationError

NOINDEX = '<meta name="ROBOTS" content="NoIndex, follow">'
CLEAN = {"pages": True, "strip_extensions": [".html"]}


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def refresh(href):
    return f'<meta http-equiv="refresh" content="0; url={href}">'


def test_only_pages_are_listed_and_an_index_stands_for_its_folder(site):
    names = ["index.html", "a/index.htm", "a/about.html", "b/c/X.PDF", "b/myindex.html", "img/a.png", "café #1.html"]
    site.write(dict.fromkeys(names, ""))
    listed = ["", "a/", "a/about.html", "b/c/X.PDF", "b/myindex.html", "caf%C3%A9%20%231.html"]
    assert list(site.run(pages=True)) == listed
    assert site.result.skipped == {"not_a_page": 1, "no_index_page": 3}
    assert list(site.run(pages=True, directory_urls=False)) == listed


@pytest.mark.parametrize("extension", [".html", "html", "*.html"])
def test_stripped_urls_are_sorted_again(site, extension):
    site.write(dict.fromkeys(["a.html", "a-b.html", "a/index.html", "a.pdf"], ""))
    assert list(site.run(pages=True, strip_extensions=[extension])) == ["a", "a-b", "a.pdf", "a/"]


def test_stripping_and_dates_work_without_pages(site):
    site.write({"a.php": NOINDEX, "b/index.php": "", "c.png": ""})
    assert site.run(strip_extensions=[".php"], lastmod="none") == dict.fromkeys(["", "a", "b/", "c.png"])


@pytest.mark.parametrize("setting", [{"strip_extensions": [""]}, {"strip_extensions": ["a/b"]}, {"lastmod": "svn"}])
def test_a_wrong_setting_is_named(site, setting):
    with pytest.raises(ConfigurationError, match=next(iter(setting))):
        site.run(**setting)


@pytest.mark.parametrize(
    ("name", "html", "reason"),
    [
        ("a.html", NOINDEX, "noindex"),
        ("a.html", refresh("/a/"), "meta_refresh"),
        ("a/index.html", refresh("/a"), "meta_refresh"),
        ("a.html", '<meta http-equiv="refresh" content="5">', None),
        ("a.html", canonical("/b"), "other_canonical"),
        ("a.html", canonical("https://other.example/a"), "other_canonical"),
        *[("a.html", canonical(href), None) for href in ("/a", "a.html", "https://EXAMPLE.com/a#top")],
        *[("a/index.html", canonical(href), None) for href in ("/a/", "/a", "index.html", "/a/index", ".")],
        ("é.html", canonical("/é"), None),
        ("index.html", canonical("https://example.com"), None),
    ],
)
def test_what_a_page_says_of_itself_decides(site, name, html, reason):
    site.write({name: html, "other.pdf": ""})
    assert len(site.run(**CLEAN)) == (1 if reason else 2)
    assert site.result.skipped.keys() - {"no_index_page"} == {reason} - {None}
    [explanation] = explain_path(site.request(**CLEAN), site.root / name)
    assert (explanation.url is None) == bool(reason)


def test_robots_txt_is_matched_against_the_listed_url(site):
    rules = "User-agent: *\nDisallow: /private/\nAllow: /private/open$\nDisallow: /*.pdf$\n"
    site.write({"robots.txt": rules, **dict.fromkeys(["private/index.html", "private/open.html", "a.pdf"], "")})
    assert list(site.run(**CLEAN)) == ["private/open"]
    assert "line 4" in explain_path(site.request(**CLEAN), site.root / "a.pdf")[0].reason
    site.write({"robots.txt": ""})
    assert len(site.run(**CLEAN)) == 3


def test_the_robots_txt_at_the_hosts_root_binds_a_tree_below_it(site, tmp_path):
    site.write({"a.html": "", "b.html": ""})
    (tmp_path / "robots.txt").write_text("User-agent: *\nDisallow: /docs/a")
    request = replace(site.request(), directories=[DirectoryRequest(site.root, f"{site.url}docs/", pages=True)])
    result = generate_sitemap(request)
    assert (result.url_count, result.tally.examples["robots_txt"]) == (1, [f"{site.url}docs/a.html"])


def test_hreflang_links_carry_over_as_listed_urls(site):
    links = {"en": "/", "de": "de/index.html", "fr": "https://example.fr/a.html", "english": "/"}
    site.write({"index.html": "".join(f'<link rel=alternate hreflang={c} href="{url}">' for c, url in links.items())})
    for _ in ("read", "remembered"):
        site.run(**CLEAN)
        found = {link.get("hreflang"): link.get("href") for link in parse(site.output).iter("{*}link")}
        assert found == {"de": f"{site.url}de/", "en": site.url, "fr": links["fr"]}
        assert site.result.skipped == {"invalid_hreflang": 1}


@needs_official_schemas
def test_pages_with_alternates_and_digests_pass_the_official_schemas(site):
    site.write({"index.html": '<link rel=alternate hreflang=en href="/">', "a.pdf": ""})
    site.run(**CLEAN)
    assert_passes_official_schemas(site.output)


def test_only_pages_whose_bytes_changed_are_parsed_again(site, monkeypatch):
    site.write({"a.html": " " * len(NOINDEX), "b.html": "", "c.html": NOINDEX})
    site.run(pages=True)
    parsed, parse = [], page_reading._page_facts
    monkeypatch.setattr(page_reading, "_page_facts", lambda *given: parsed.append(given[1]) or parse(*given))
    site.write({"a.html": NOINDEX, "c.html": NOINDEX})
    assert list(site.run(pages=True)) == ["b.html"]
    assert (parsed, site.result.skipped["noindex"]) == ([f"{site.url}a.html"], 2)


def test_a_changed_setting_is_applied_to_remembered_pages(site):
    site.write({"a.html": '<link rel=alternate hreflang=en href="/a.html">'})
    site.run(pages=True)
    site.run(**CLEAN)
    assert [link.get("href") for link in parse(site.output).iter("{*}link")] == [f"{site.url}a"]


@pytest.mark.parametrize(
    ("name", "href", "listed"),
    [
        ("a.html", "/a", "a"),
        ("a.html", "/a/", "a/"),
        ("sub/index.html", "index.html", "sub/index.html"),
        ("sub/index.html", "/sub", "sub"),
        ("index.html", "https://example.com", ""),
    ],
)
def test_a_page_is_listed_as_its_canonical_spells_it(site, name, href, listed):
    site.write({name: canonical(href)})
    assert list(site.run(pages=True)) == [listed]
    assert explain_path(site.request(pages=True), site.root / name)[0].url == site.url + listed


def test_two_files_with_one_url_do_not_take_turns(site):
    for mtime in (1_700_000_000, 1_710_000_000):
        site.write({"a.html": canonical("/a/") + "Moved", "a/index.html": "Text"}, mtime)
        assert list(site.run(pages=True)) == ["a/"]
    assert (site.result.status, site.result.skipped["duplicate"]) == ("unchanged", 1)


@pytest.mark.parametrize("prefix", ["https://example.com/docs/", "http://localhost:1313/"])
def test_a_site_built_for_another_address_is_refused(site, prefix):
    paths = {"index.html": "", "a/index.html": "a/", "b.html": "b"}
    site.write({name: canonical(prefix + path) for name, path in paths.items()} | {"other.html": ""})
    with pytest.raises(ConfigurationError, match=f'url = "{prefix}"'):
        site.run(pages=True)
    assert not site.output.exists()


def test_error_pages_and_verification_files_are_left_out(site):
    names = ["404.html", "404/index.html", "de/404.html", "google0123456789abcdef.html", "http/404.html", "405.html"]
    site.write(dict.fromkeys(names, ""))
    assert list(site.run(pages=True)) == ["405.html", "http/404.html"]
    assert site.result.skipped.items() >= {"error_page": 3, "verification_file": 1}.items()
    assert "'!/404.html'" in explain_path(site.request(pages=True), site.root / "404.html")[0].reason


def test_a_robots_txt_below_the_hosts_root_is_disregarded(site):
    site.url += "docs/"
    site.output = site.root / "sitemap.xml"
    site.write({"a.html": "", "robots.txt": "User-agent: *\nDisallow: /"})
    assert list(site.run(pages=True)) == ["a.html"]


def test_worker_processes_give_the_same_sitemap(site, monkeypatch):
    site.write({f"{number}.html": NOINDEX * (number % 3 == 0) for number in range(30)})
    monkeypatch.setattr(workers, "_INLINE_URLS", 0)
    monkeypatch.setattr(changed_files, "_TASK_SIZE", 100)
    assert generate_sitemap(replace(site.request(**CLEAN), jobs=2)).url_count == 20
    assert generate_sitemap(replace(site.request(**CLEAN), jobs=1, state_dir=site.state / "2")).status == "unchanged"


def test_what_themes_and_frameworks_leave_beside_the_pages_is_not_listed(site):
    others = dict.fromkeys(["200.html", "404.de.html", "_not-found/index.html"], "<title>Not found</title>")
    site.write({"a.html": "<p>{% raw %}", "_static/macros.html": "<!-- Generated -->\n{% macro a() %}", **others})
    assert list(site.run(pages=True)) == ["a.html"]


@pytest.mark.parametrize(
    ("name", "listed_as", "head", "count"),
    [
        pytest.param("{}/index.html", "{}/", '<meta name="robots" content="noindex">', 1, id="noindex"),
        pytest.param("{}.html", "{}", '<meta name="robots" content="noindex">', 1, id="noindex-and-clean"),
        pytest.param("{}.html", "{}.html", '<link rel="canonical" href="/">', 1, id="canonical"),
        pytest.param("{}/index.html", "{}", "", 9, id="no-slash"),
    ],
)
def test_pages_that_a_builder_lists_and_we_do_not_are_no_loss(site, name, listed_as, head, count):
    site.write({"index.html": "Home", **{name.format(number): f"{head}Text" for number in range(8)}})
    write_unmarked_set(site.output.parent, [["", *map(listed_as.format, range(8))]])
    assert len(site.run(pages=True)) == count


def test_pages_that_a_builder_lists_and_did_not_build_are_a_loss(site):
    site.write({"index.html": "Home", **{f"{number}/photo.png": "" for number in range(8)}})
    write_unmarked_set(site.output.parent, [["", *map("{}/".format, range(8))]])
    with pytest.raises(SitemapError, match="would lose 8"):
        site.run(pages=True)


def test_a_builders_clean_urls_are_not_given_up_unasked(site):
    site.write({f"{number}.html": "Text" for number in range(8)})
    write_unmarked_set(site.output.parent, [list("01234567")])
    with pytest.raises(SitemapError, match=r"--strip-extensions \.html"):
        site.run(pages=True)
    assert list(site.run(pages=True, strip_extensions=[".html"])) == list("01234567")
