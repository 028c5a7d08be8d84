"""Staging hosts, parts of a site, and machines that keep nothing."""

import json
import shutil

import pytest
from support.buckets import *  # noqa: F403
from support.crawls import tree
from support.sitemaps import published
from support.web import Reply, canonical, crawl, page, redirect

from hugesitemap import CrawlSource, GenerateRequest, generate_sitemap
from hugesitemap.adapters.cli.main import main
from hugesitemap.domain.errors import ConfigurationError, SourceError

SHELL = Reply('<!doctype html><title>App</title><div id="app"></div><script src="/app.js"></script>')


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_staging_is_listed_under_the_public_host_which_is_never_asked(site, other, tmp_path, capsys):
    closed = {"headers": {"X-Robots-Tag": "noindex, nofollow"}}
    german = '<link rel="alternate" hreflang="de" href="/de">'
    site.pages = {
        "/": page(
            f"{other.url}/a", "/old", head=canonical(f"{other.url}/") + german, text="<img src=/i.png>", **closed
        ),
        "/old": redirect(f"{other.url}/new"),
        "/robots.txt": Reply(f"Sitemap: {other.url}/map.txt"),
        "/map.txt": Reply(f"{other.url}/orphan\n", type="text/plain"),
        **dict.fromkeys(["/a", "/new", "/de", "/orphan"], page(**closed)),
    }
    assert main(["crawl", site.url]) == 1
    assert "--ignore-noindex and --list-as" in capsys.readouterr().err
    command = ["crawl", site.url, "--list-as", other.url, "--ignore-noindex", "--include-images"]
    assert main(command) == 0
    assert set(published("sitemap.xml")) == {other.url + path for path in ("/", "/a", "/new", "/de", "/orphan")}
    assert f"{site.url}/" not in (tmp_path / "sitemap.xml").read_text()
    site.pages["/a"] = Reply(status=500)
    assert main(command) == 0
    assert "Unchanged" in capsys.readouterr().out
    assert main([*command, "-o", "pages.csv"]) == 0
    assert f"{site.url}/" not in (tmp_path / "pages.csv").read_text()
    assert other.log == []


def test_a_folder_in_list_as_stands_for_the_start_pages(site):
    site.pages = {"/preview/": page("a", "/outside", "https://example.com/docs/b"), "/preview/a": page()}
    site.pages["/preview/b"] = page()
    assert main(["crawl", f"{site.url}/preview/", "--list-as", "https://example.com/docs/"]) == 0
    assert set(published("sitemap.xml")) == {f"https://example.com/docs/{name}" for name in ("", "a", "b")}


def test_a_crawl_of_another_host_than_the_sites_is_refused(site):
    site.pages = tree(2)
    with pytest.raises(ConfigurationError, match=rf"{site.url[7:]}, but base_url is on example.com.*list_as"):
        generate_sitemap(GenerateRequest("https://example.com/", "sitemap.xml", sources=[CrawlSource(site.url)]))
    assert site.log == []
    source = CrawlSource(site.url, list_as="https://example.com")
    assert generate_sitemap(GenerateRequest("https://example.com/", "sitemap.xml", sources=[source])).url_count == 2


def test_include_keeps_to_a_part_of_the_site(site, tmp_path):
    site.pages = {"/": page("/docs/", "/shop"), "/docs/": page("a", "/shop"), "/docs/a": page(), "/docs/b": page()}
    site.pages["/sitemap.xml"] = Reply(f"{site.url}/docs/b\n{site.url}/blog\n", type="text/plain")
    assert crawl(tmp_path, site.url, include=["/docs/"]).paths == {"/docs/", "/docs/a", "/docs/b"}
    assert set(site.paths()) == {"/", "/docs/", "/docs/a", "/docs/b"}


@pytest.mark.parametrize(
    ("pages", "remedy"),
    [
        ({"/": Reply(status=401)}, "--header"),
        ({"/": SHELL}, "--render"),
        ({"/": page("/a", "/b"), "/a": SHELL, "/b": SHELL}, "--render"),
    ],
)
def test_a_site_that_shows_us_nothing_is_refused_with_the_remedy(site, tmp_path, pages, remedy):
    site.pages = pages
    with pytest.raises(SourceError, match=remedy):
        crawl(tmp_path, site.url)


def test_a_crawl_may_find_nothing_if_its_owner_says_so(site):
    site.pages = {"/": page(head='<meta name="robots" content="noindex">')}
    sources = [CrawlSource(site.url, may_be_empty=True), [f"{site.url}/row"]]
    assert generate_sitemap(GenerateRequest(site.url, "sitemap.xml", sources=sources)).url_count == 1


def test_one_shell_among_pages_is_a_warning(site, tmp_path):
    site.pages = tree(4) | {"/3": SHELL}
    assert "--render" in crawl(tmp_path, site.url).result.warnings[0]


def test_a_dry_run_tells_the_changes_and_writes_nothing(site, tmp_path, private_machine, capsys):
    site.pages = tree(4)
    for name in ("sitemap.xml", "pages.csv"):
        assert main(["-q", "crawl", site.url, "--dry-run", "-o", name]) == 0
    assert [path for path in (*tmp_path.rglob("*"), *private_machine.rglob("*")) if path.is_file()] == []
    assert main(["-q", "crawl", site.url]) == 0
    site.pages["/3"] = Reply(status=404)
    assert main(["crawl", site.url, "--dry-run", "--changes", "changes.jsonl", "--format", "json"]) == 0
    (record,) = json.loads(capsys.readouterr().out)["sites"]
    assert (record["status"], record["removed"], record["crawled"]) == ("dry-run", 1, {"broken": 1, "listed": 3})
    assert json.loads((tmp_path / "changes.jsonl").read_text())["loc"] == f"{site.url}/3"
    assert len(published("sitemap.xml")) == 4


@pytest.mark.parametrize("agent", ["*", "Googlebot"])
def test_pages_that_robots_txt_closes_are_not_announced_as_gone(site, tmp_path, agent):
    site.pages = {"/": page("/shut/", "/gone", "/a", "/b"), "/shut/": page("/shut/deep")}
    site.pages |= dict.fromkeys(["/shut/deep", "/gone", "/a", "/b"], page())
    assert main(["crawl", site.url]) == 0
    site.pages |= {"/robots.txt": Reply(f"User-agent: {agent}\nDisallow: /shut/"), "/gone": Reply(status=404)}
    assert main(["crawl", site.url, "--changes", "changes.jsonl"]) == 0
    changes = map(json.loads, (tmp_path / "changes.jsonl").read_text().splitlines())
    announced = {each["loc"].removeprefix(site.url): each.get("announce", True) for each in changes}
    assert announced == {"/gone": True, "/shut/": False, "/shut/deep": False}


def test_nothing_but_the_sitemap_lies_in_the_web_root_and_the_summary_names_the_log(site, tmp_path, capsys):
    site.pages = {"/": page("/logout", *(f"https://example.com/{n}" for n in range(9)))}
    assert main(["crawl", site.url, "-o", "www/sitemap.xml"]) == 0
    assert [path.name for path in (tmp_path / "www").iterdir()] == ["sitemap.xml"]
    log = next(word for word in capsys.readouterr().out.split() if word.endswith(".crawl.log"))
    with open(log) as lines:
        text = lines.read()
    assert f"acting_link {site.url}/logout" in text
    assert text.count("out_of_scope") == 9


def test_previous_gives_a_new_machine_the_dates_and_kept_pages(site, other, tmp_path, private_machine, capsys):
    site.pages = tree(6)
    assert main(["-q", "crawl", site.url, "-o", "first/sitemap.xml"]) == 0
    other.pages = {"/sitemap.xml": Reply((tmp_path / "first/sitemap.xml").read_bytes(), type="application/xml")}
    shutil.rmtree(private_machine)
    site.pages |= {"/1": Reply(status=500), "/2": page(title="Edited")}
    assert main(["crawl", site.url, "-o", "second/sitemap.xml", "--previous", f"{other.url}/sitemap.xml"]) == 0
    entries = published("second/sitemap.xml")
    assert len(entries) == 6
    assert [loc for loc, fields in entries.items() if "lastmod" in fields] == [f"{site.url}/2"]


def test_the_output_may_be_a_bucket(site, s3, capsys):
    site.pages = tree(6)
    assert main(["crawl", site.url, "-o", s3.url("sitemap.xml"), "--max-pages", "2"]) == 0
    assert main(["crawl", "--resume", "-o", s3.url("sitemap.xml")]) == 0
    assert s3.get("sitemap.xml").count(b"<loc>") == len(site.paths()) == 6
    assert main(["crawl", site.url, "-o", s3.url("pages.csv")]) == 2
