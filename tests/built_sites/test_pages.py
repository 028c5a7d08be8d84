from dataclasses import replace

import pytest
from support.sitemaps import assert_passes_official_schemas, parse

from hugesitemap.adapters.filesystem import page_reading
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
    assert_passes_official_schemas(site.output)


def test_only_changed_files_are_read_again(site, monkeypatch):
    site.write({"a.html": " " * len(NOINDEX), "b.html": "", "c.html": NOINDEX})
    site.run(pages=True)
    read, read_file = [], page_reading.read_file
    monkeypatch.setattr(page_reading, "read_file", lambda loc, *rest: read.append(loc) or read_file(loc, *rest))
    site.write({"a.html": NOINDEX})
    assert list(site.run(pages=True)) == ["b.html"]
    assert (read, site.result.skipped["noindex"]) == ([f"{site.url}a.html"], 2)


def test_a_changed_setting_is_applied_to_remembered_pages(site):
    site.write({"a.html": canonical("/a"), "b.html": ""})
    assert list(site.run(pages=True)) == ["b.html"]
    assert list(site.run(**CLEAN)) == ["a", "b"]


def test_worker_processes_give_the_same_sitemap(site, monkeypatch):
    site.write({f"{number}.html": NOINDEX * (number % 3 == 0) for number in range(30)})
    monkeypatch.setattr(workers, "_INLINE_URLS", 0)
    monkeypatch.setattr(page_reading, "_TASK_SIZE", 100)
    assert generate_sitemap(replace(site.request(**CLEAN), jobs=2)).url_count == 20
    assert generate_sitemap(replace(site.request(**CLEAN), jobs=1, state_dir=site.state / "2")).status == "unchanged"
