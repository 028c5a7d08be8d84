"""Rules that span values, files and servers."""

import gzip
import re
import socket
from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.validation import SITE, XMLNS, codes, index, link, news, rss, tags, url, urlset, write_set

from hugesitemap.composition.validate import validate_sitemap
from hugesitemap.domain.errors import SitemapError
from hugesitemap.domain.validation.fields import lastmod_faults

DELTA = "sitemap-delta-20240304-050607-1.xml.gz"


def finding(validation, code):
    return next(each for each in validation.findings if each.code == code)


def test_what_the_protocol_allows_draws_nothing(check):
    validation = check(f"""<?xml version='1.0'?><?xml-stylesheet type="text/xsl" href="s.xsl"?><!-- made by x -->
        <s:urlset {XMLNS.replace("xmlns", "xmlns:s")} xmlns:m="urn:mobile" m:version="2">
          <m:about>foreign</m:about>
          <s:url> <!-- </url> -->
            <s:loc> <![CDATA[{SITE}/?a=1&b[]=2]]> </s:loc><?pi?>
            <s:lastmod>2024-03<!-- x -->-04</s:lastmod><s:priority>.5</s:priority><m:mobile/>
          </s:url>
          <s:url><s:loc>HTTPS://Example.com:443/&#x41;&apos;</s:loc></s:url>
        </s:urlset><!-- end -->""")
    assert (validation.findings, validation.url_count) == ([], 2)


@pytest.mark.parametrize(
    "loc", ["//example.com/a", "ftp://example.com/a", "https:///a", "https:example.com/a", "https://u:p@example.com/"]
)
def test_what_only_a_browser_would_take_for_a_url(loc, check):
    assert codes(check(urlset(f"<url><loc>{loc}</loc></url>"))) == {"loc-invalid"}


@pytest.mark.parametrize("priority", ["nan", "1e-1", "0,5", "-0.1", "high", "٠.٥"])
def test_priorities_are_decimals(priority, check):
    assert codes(check(urlset(url("/a", f"<priority>{priority}</priority>")))) == {"priority-invalid"}


def test_links_to_amp_and_app_versions_are_no_hreflang_links(check):
    links = f'<xhtml:link rel="amphtml" href="{SITE}/amp"/><xhtml:link rel="alternate" href="android-app://a.b/c"/>'
    assert check(urlset(url("/a", links))).findings == []
    assert codes(check(urlset(url("/a", links.replace("amphtml", "alternate"))))) == {"hreflang-invalid"}


def test_one_hreflang_code_cannot_name_two_urls(check):
    links = link("en", "/a") + link("EN", "https://example.org/a")
    assert codes(check(urlset(url("/a", links)))) == {"hreflang-invalid"}


def test_the_screen_for_dates_agrees_with_the_calendar():
    def exists(text):
        try:
            return bool(date.fromisoformat(text))
        except ValueError:
            return False

    texts = [f"{year}-{month:02}-{day:02}" for year in (2000, 2023, 2024) for month in range(14) for day in range(33)]
    assert [texts[at] for at, _, _ in lastmod_faults(texts, 2**31)] == [text for text in texts if not exists(text)]


def test_repeats_are_grouped_with_their_lines(check):
    (group,) = check(
        urlset(*(url(f"/{number} ") if number % 2 else url(f"/ {number}") for number in range(9_000)))
    ).findings
    assert (group.count, [example.line for example in group.examples]) == (4_500, list(range(3, 23, 2)))


def test_a_duplicate_names_both_places_whatever_its_spelling(check, tmp_path):
    files = {
        "sitemap.xml": index("1.xml", "2.txt"),
        "1.xml": urlset(url("/a"), url("/%C3%A9")),
        "2.txt": f"\n{SITE}/%c3%a9",
    }
    (example,) = finding(check(files), "loc-duplicate").examples
    assert example[:3] == (str(tmp_path / "2.txt"), 2, f"{SITE}/%C3%A9 is also at {tmp_path / '1.xml'}:4")


@given(st.lists(st.lists(st.integers(0, 25), min_size=1, max_size=6), min_size=1, max_size=4), st.booleans())
def test_duplicates_are_counted_exactly_in_any_arrangement(tmp_path_factory, shards, in_order):
    files = {
        f"{number}.xml": urlset(*(url(f"/{page:02}") for page in (sorted(pages) if in_order else pages)))
        for number, pages in enumerate(shards)
    }
    validation = validate_sitemap(write_set(tmp_path_factory.mktemp("set"), {"i.xml": index(*files), **files}), jobs=1)
    assert validation.warnings == sum(count - 1 for count in Counter(page for each in shards for page in each).values())


def test_deltas_and_news_may_repeat_a_page_but_not_themselves(check):
    def files(times):
        return {
            "sitemap.xml": index("1.xml", DELTA, "news.xml"),
            "1.xml": urlset(url()),
            DELTA: gzip.compress(urlset(*[url()] * times).encode()),
            "news.xml": urlset(*[url("/a", news())] * times),
        }

    assert check(files(1)).findings == []
    assert finding(check(files(2)), "loc-duplicate").count == 2


def test_return_links_are_sought_across_files(check, tmp_path):
    links = link("en", "/en") + link("de", "/de")
    files = {
        "i.xml": index("en.xml", "de.xml"),
        "en.xml": urlset(url("/en", links)),
        "de.xml": urlset(url("/de", links)),
    }
    assert check(files).findings == []
    (example,) = finding(check(files | {"de.xml": urlset(url("/de"))}), "hreflang-no-return").examples
    assert example[:3] == (str(tmp_path / "en.xml"), 3, f"{SITE}/de does not link back to {SITE}/en")


def test_no_claim_is_made_about_a_page_that_was_not_read(check):
    assert check(urlset(url("/en", link("en", "/en") + link("de", "/de")))).findings == []


def test_a_separate_image_sitemap_and_a_feed_may_repeat_the_pages(server):
    page, image = f"{server.url}/post", tags("image", image=tags("image", loc=f"{SITE}/i.png"))
    server.pages |= {
        "/robots.txt": "Sitemap: /pages.xml\nSitemap: /images.xml\nSitemap: /blog/feed/",
        "/pages.xml": urlset(url(page)),
        "/images.xml": urlset(url(page, image)),
        "/blog/feed/": rss(f"<item><link>{page}</link><pubDate>Mon, 04 Mar 2024 05:06:07 GMT</pubDate></item>"),
    }
    validation = validate_sitemap(server.url)
    assert (validation.findings, [file.kind for file in validation.files]) == ([], ["urls", "urls", "feed"])
    assert validate_sitemap(f"{server.url}/blog/feed/").findings == []


def test_a_news_time_needs_no_seconds(check):
    assert check(urlset(url("/a", re.sub(r":\d\d\+", "+", news())))).findings == []


@pytest.mark.parametrize("lastmod", ["1970-01-01", "1931-05-06", "0001-01-01T00:00:00+14:00"])
def test_a_date_that_generate_would_drop_is_a_finding(lastmod, check):
    assert codes(check(urlset(url("/a", f"<lastmod>{lastmod}</lastmod>")))) == {"lastmod-ancient"}


def test_children_may_lie_in_folders_below_the_index(check):
    files = {"sitemap.xml": index("en/sitemap.xml", "de/site%20map.xml")}
    validation = check(files | {"en/sitemap.xml": urlset(url("/en/")), "de/site map.xml": urlset(url("/de/"))})
    assert (validation.findings, validation.url_count) == ([], 2)


def test_one_file_does_not_pass_for_two_children(check):
    assert codes(check({"i.xml": index("s.xml", "old/s.xml"), "s.xml": urlset(url())})) == {"child-missing"}


@pytest.mark.parametrize(
    "name", ["../outside.xml", "..%2Foutside.xml", "%2E%2E/outside.xml", "x%00", "x?/../../outside.xml"]
)
def test_an_index_cannot_lead_out_of_its_folder(name, check):
    validation = check({"maps/i.xml": index(name), "outside.xml": urlset(url())})
    assert (codes(validation), validation.url_count) == ({"child-missing"}, 0)


def test_a_loop_through_two_indexes_ends(check):
    assert codes(check({"a.xml": index("b.xml"), "b.xml": index("a.xml")})) == {"index-nested", "index-loop"}


def test_workers_find_what_one_process_finds(check, monkeypatch):
    monkeypatch.setattr("hugesitemap.adapters.validation.files._BYTES_PER_URL", 0.001)
    files = {f"{number}.xml": urlset(url(), url(f"/ {number}")) for number in range(4)}
    files = {"i.xml": index(*files, "gone.xml"), **files}
    alone, together = check(files), check(files, jobs=2)
    assert (together.findings, together.files) == (alone.findings, alone.files)
    assert (alone.errors, alone.warnings) == (5, 3)


def test_a_local_set_uses_no_network(check, server, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    validation = check({"i.xml": index("s.xml", "gone.xml", site=server.url), "s.xml": urlset(url(f"{server.url}/a"))})
    assert (codes(validation), server.asked) == ({"child-missing"}, [])


def test_a_remote_index_reads_no_local_file(server, tmp_path):
    local = write_set(tmp_path, urlset(url()))
    server.pages["/i.xml"] = index((tmp_path / "sitemap.xml").as_uri(), "moved.xml", local.lstrip("/"), site=server.url)
    server.pages["/moved.xml"] = (302, {"Location": (tmp_path / "sitemap.xml").as_uri()}, "")
    validation = validate_sitemap(f"{server.url}/i.xml")
    assert (validation.url_count, validation.errors) == (0, 3)


def test_a_site_is_read_from_robots_txt_and_each_file_once(server):
    content = urlset(url(f"{server.url}/a")).encode()
    server.pages |= {
        "/robots.txt": f"Sitemap: {server.url}/maps/i.xml\nSitemap: {server.url}/maps/s.xml.gz",
        "/maps/i.xml": (301, {"Location": "/maps/index.xml"}, ""),
        "/maps/index.xml": index("maps/s.xml.gz", site=server.url),
        "/maps/s.xml.gz": (200, {"Content-Encoding": "gzip"}, gzip.compress(gzip.compress(content))),
    }
    validation = validate_sitemap(server.url)
    assert (validation.findings, validation.url_count, server.asked.count("/maps/s.xml.gz")) == ([], 1, 1)


def test_a_sitemap_that_moved_has_the_scope_of_both_addresses(server):
    server.pages["/old/s.xml"] = (301, {"Location": "/new/s.xml"}, "")
    server.pages["/new/s.xml"] = urlset(*(url(f"{server.url}/{folder}/a") for folder in ("old", "new", "other")))
    (example,) = finding(validate_sitemap(f"{server.url}/old/s.xml"), "loc-out-of-scope").examples
    assert example.line == 5


def test_an_endless_download_is_cut_off(server, monkeypatch):
    monkeypatch.setattr("hugesitemap.adapters.validation.web.MOST_BYTES", 100)
    server.pages["/s.xml"] = urlset(url())
    assert codes(validate_sitemap(f"{server.url}/s.xml")) == {"oversized"}


def test_a_silent_host_is_not_asked_for_every_child(server):
    names = [f"{number}.xml" for number in range(40)]
    server.pages |= {"/i.xml": index(*names, site=server.url), **{f"/{name}": None for name in names}}
    assert finding(validate_sitemap(f"{server.url}/i.xml"), "child-missing").count == 40
    assert len(set(server.asked) - {"/robots.txt", "/i.xml"}) == 5


def test_a_password_in_the_address_is_refused_and_not_shown(server):
    with pytest.raises(SitemapError, match="no user name or password") as refusal:
        validate_sitemap(server.url.replace("//", "//me:hunter2@"))
    assert "hunter2" not in str(refusal.value)


def test_a_sample_is_spread_over_the_set(check, server):
    files = {f"{part}.xml": urlset(*(url(f"{server.url}/{part}{page}") for page in range(10))) for part in "ab"}
    validation = check({"i.xml": index(*files, site=server.url), **files}, sample=4)
    assert sorted(server.asked) == ["/a2", "/a7", "/b2", "/b7", "/robots.txt"]
    assert [example.line for example in finding(validation, "sample-status").examples] == [5, 10, 5, 10]


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ({"/a": (200, {"Content-Type": "application/pdf", "X-Robots-Tag": "noindex"}, "%PDF")}, {"sample-noindex"}),
        ({"/a": '<meta http-equiv="refresh" content="0; url=/b">'}, {"sample-redirect"}),
        ({"/a": "", "/robots.txt": (500, {}, "")}, {"sample-blocked"}),
        ({"/a": [(429, {"Retry-After": 0}, ""), ""]}, set()),
        ({"/a": None}, {"sample-status"}),
    ],
)
def test_a_sample_larger_than_the_set_fetches_all(pages, expected, check, server):
    server.pages |= pages
    validation = check(urlset(url(f"{server.url}/a")), sample=50)
    assert (codes(validation), validation.sampled) == (expected, 1)
