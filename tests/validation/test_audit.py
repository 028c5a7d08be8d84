import csv
import re
import shlex
from pathlib import Path

import pytest
from lxml import html
from support.validation import serving, url, urlset


def page(*links, head=""):
    anchors = "".join(f'<a href="{link}">{link}</a>' for link in links)
    return f"<html><head><title>Page</title>{head}</head><body><p>Words about {' '.join(links)}.</p>{anchors}"


def list_pages(server, *paths):
    server.pages["/sitemap.xml"] = urlset(*(url(path if ":" in path else server.url + path) for path in paths))


@pytest.fixture
def site(server):
    server.pages |= {
        "/robots.txt": "Sitemap: /sitemap.xml\nUser-agent: *\nDisallow: /closed",
        "/": page("/a", "/b", "/private", "/copy", "/old", "/closed", "/guide.pdf", "/logo.png"),
        "/a": page("/", "/b#top"),
        "/b": page("/"),
        "/private": page("/", head='<meta name="robots" content="noindex">'),
        "/copy": page("/", head='<link rel="canonical" href="/a">'),
        "/old": (301, {"Location": "/older"}, ""),
        "/older": (301, {"Location": "/b"}, ""),
        "/closed": page("/"),
        "/guide.pdf": (200, {"Content-Type": "application/pdf"}, "%PDF"),
        "/logo.png": (200, {"Content-Type": "image/png"}, "PNG"),
    }
    list_pages(server, "/", "/a", "/b", "/guide.pdf")
    return server


def findings(cli, site, *options):
    run = cli("audit", site.url, "--findings", "all.csv", *options)
    with open("all.csv", encoding="utf-8", newline="") as file:
        rows = [[cell.replace(site.url, "") for cell in row.values()] for row in csv.DictReader(file)]
    return run, sorted(rows)


def test_a_sitemap_that_matches_its_site_draws_nothing_and_nothing_is_written(cli, site, tmp_path, private_machine):
    run = cli("audit", site.url)
    assert (run.status, run.out) == (0, f"Audited {site.url}/: 3 pages found, 4 URLs listed; 0 errors, 0 warnings.\n")
    assert [*tmp_path.iterdir(), *(path for path in private_machine.rglob("*") if path.is_file())] == []
    assert (site.asked.count("/a"), site.asked.count("/sitemap.xml"), site.asked.count("/closed")) == (1, 1, 0)


def test_every_kind_of_fault_is_found_and_nothing_else(cli, site):
    site.pages |= {"/a": page("/", "/gone", "/new"), "/b": page("/gone"), "/new": page("/a"), "/lonely": page("/a")}
    list_pages(site, "/", "/a", "/b", "/lonely", "/old", "/deleted", "/private", "/copy", "/closed")
    run, rows = findings(cli, site, "--report", "audit.html")
    assert run.status == 1
    assert [row[:4] for row in rows] == [
        ["broken-link", "error", "/gone", "/a"],
        ["broken-link", "error", "/gone", "/b"],
        ["missing", "warning", "/new", "/a"],
        ["orphan", "warning", "/lonely", "/sitemap.xml:6"],
        ["sample-blocked", "error", "/closed", "/sitemap.xml:11"],
        ["sample-canonical", "warning", "/copy", "/sitemap.xml:10"],
        ["sample-noindex", "error", "/private", "/sitemap.xml:9"],
        ["sample-redirect", "error", "/old", "/sitemap.xml:7"],
        ["sample-status", "error", "/deleted", "/sitemap.xml:8"],
    ]
    assert rows[4][4] == "/closed: robots.txt, line 3, 'Disallow: /closed'"
    assert [row[4] for row in rows[-2:]] == ["/old: it redirects to /b", "/deleted: it answers 404"]
    report = html.parse("audit.html")
    assert report.xpath("//h1/text() | //h2/text()")[:3] == ["6 errors to fix, and 3 warnings", "Errors", "Warnings"]


def test_a_link_that_is_broken_on_every_page_hides_no_other(cli, site):
    many = {f"/p{number}": page("/gone", f"/#{number}") for number in range(12)}
    site.pages |= {"/b": page(*many), **many, "/p9": page("/gone", "/lost")}
    (broken, _) = cli("audit", site.url, "--format", "json").json["findings"]
    assert (broken["count"], {each["url"] for each in broken["examples"]}) == (
        13,
        {f"{site.url}/gone", f"{site.url}/lost"},
    )


def test_a_crawl_that_was_cut_short_calls_no_page_an_orphan(cli, site):
    record = cli("audit", site.url, "--max-pages", "1", "--format", "json").json
    assert (record["findings"], record["complete"]) == ([], False)
    assert "none is called an orphan" in record["notes"][0]


@pytest.mark.parametrize("command", ["audit", "validate --sample all"])
def test_a_listed_link_that_acts_is_never_requested(command, cli, site):
    list_pages(site, "/", "/a", "/b", "/logout", "/posts/7/approve")
    record = cli(*command.split(), site.url, "--header", "Cookie: id=1", "--format", "json").json
    assert [(each["code"], each["count"]) for each in record["findings"]] == [("sample-acts", 2)]
    assert not {"/logout", "/posts/7/approve"} & set(site.asked)


def test_further_pages_of_a_list_are_missing_only_from_a_sitemap_that_has_some(cli, site):
    site.pages |= {"/a": page("/a/page/2/"), "/a/page/2/": page("/a/page/3/"), "/a/page/3/": page("/b", "/")}
    run, rows = findings(cli, site)
    assert (rows, "Not called missing: 2 further pages" in run.out) == ([], True)
    list_pages(site, "/", "/a", "/b", "/a/page/2/")
    assert [row[::2][:2] for row in findings(cli, site)[1]] == [["missing", "/a/page/3/"]]


def test_date_archives_are_missing_only_from_a_sitemap_that_has_some(cli, site):
    site.pages |= {"/a": page("/b", "/2025/06/"), "/2025/06/": page("/2025/07/"), "/2025/07/": page("/2025/07/post/")}
    site.pages["/2025/07/post/"] = page("/")
    run, rows = findings(cli, site)
    assert ([row[2] for row in rows], "Not called missing: 2 date archives" in run.out) == (["/2025/07/post/"], True)
    list_pages(site, "/", "/a", "/b", "/2025/06/", "/2025/07/post/")
    assert [row[::2][:2] for row in findings(cli, site)[1]] == [["missing", "/2025/07/"]]


def test_the_report_gives_a_broken_link_one_row_with_its_pages(cli, site, tmp_path):
    site.pages |= {"/": page("/a", "/b", "/gone"), "/a": page("/gone", "/lost"), "/b": page("/gone")}
    list_pages(site, "/", "/a", "/b")
    cli("audit", site.url, "--workers", "1", "--report", tmp_path / "r.html")
    report = html.parse(tmp_path / "r.html")
    assert [(row.findtext("a/code"), row.findtext("small")) for row in report.xpath("//ul[@class='examples']/li")] == [
        ("/gone", "linked from the home page, /a, /b"),
        ("/lost", "linked from /a"),
    ]
    assert "These are" not in report.getroot().text_content()


def test_an_app_s_empty_shells_are_no_orphans(cli, site):
    shell = '<title>App</title><body><div id="root"></div><script type="module" src="/app.js"></script>'
    site.pages |= {"/": shell, "/a": shell}
    list_pages(site, "/", "/a")
    run, rows = findings(cli, site)
    assert ([row[0] for row in rows], "--render" in run.out) == (["sample-shell"] * 2, True)


def test_an_excluded_url_is_not_fetched_though_it_is_listed(cli, site):
    run, rows = findings(cli, site, "--exclude", "/a$")
    assert "1 listed URL: 1 excluded" in run.out
    assert "/a" not in site.asked
    assert "/a" not in [row[2] for row in rows]


def test_another_site_s_entry_is_checked_without_our_headers(cli, site):
    with serving() as other:
        list_pages(site, "/", "/a", "/b", f"{other.url}/gone")
        _, rows = findings(cli, site, "--header", "X-Key: hunter2")
    assert [row[0] for row in rows] == ["loc-out-of-scope", "sample-status"]
    assert {each["X-Key"] for each in site.headers} == {"hunter2"}
    assert {each["X-Key"] for each in other.headers} == {None}


def test_a_sitemap_can_be_tried_before_it_is_published(cli, site):
    Path("draft.txt").write_text(f"{site.url}/\n{site.url}/a\n")
    _, rows = findings(cli, site, "--sitemap", "draft.txt")
    assert [row[::2][:2] for row in rows] == [["missing", "/b"]]
    assert "/sitemap.xml" not in site.asked


def test_a_mistyped_sitemap_is_refused_before_the_crawl(cli, site):
    run = cli("audit", site.url, "--sitemap", "drat.txt")
    assert (run.status, "Correct --sitemap" in run.err, site.asked) == (1, True, [])


def test_a_site_below_a_folder_has_its_own_sitemap(cli, server):
    own = (200, {"Content-Type": "text/xml"}, urlset(url(f"{server.url}/docs/")))
    server.pages |= {"/docs/": page("a"), "/docs/a": page("./"), "/docs/sitemap.xml": own}
    record = cli("audit", f"{server.url}/docs/", "--format", "json").json
    assert [each["code"] for each in record["findings"]] == ["missing"]


def test_staging_is_audited_under_its_public_name(cli, site):
    with serving() as public:
        list_pages(site, *(public.url + path for path in ("/", "/a", "/deleted")))
        Path("s.xml").write_text(site.pages["/sitemap.xml"])
        _, rows = findings(cli, site, "--list-as", public.url, "--sitemap", "s.xml")
    assert [row[::2][:2] for row in rows] == [
        ["missing", f"{public.url}/b"],
        ["sample-status", f"{public.url}/deleted"],
    ]
    assert public.asked == []


def test_the_recipe_runs(cli, site):
    recipe = (Path(__file__).parents[2] / "docs" / "recipes" / "audit.md").read_text(encoding="utf-8")
    commands = re.findall(r"^    hugesitemap (.*)", recipe.replace("https://www.example.com", site.url), re.MULTILINE)
    assert len(commands) >= 3
    for command in commands:
        arguments, _, output = command.partition(" > ")
        run = cli(*shlex.split(arguments))
        assert run.status == 0 or arguments.startswith("diff"), run
        assert not run.err
        if output:
            Path(output).write_text(run.out)
    assert Path("audit.html").exists()
