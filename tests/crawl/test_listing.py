"""Which URLs a crawl finds and lists."""

import gzip

import pytest
from support.sitemaps import assert_passes_official_schemas, needs_official_schemas
from support.web import Reply, canonical, crawl, page, redirect

from hugesitemap.domain.errors import SourceError

NOINDEX = '<meta name="robots" content="noindex">'


def sitemap(kind, tag, *locs):
    entries = "".join(f"<{tag}><loc>{loc}</loc></{tag}>" for loc in locs)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'.encode()


def test_only_good_pages_of_the_site_are_listed(site, other, tmp_path):
    outside = [other.url.removeprefix("http:") + "/", "mailto:a@example.com", "javascript:go()"]
    site.pages = {
        "/": page("/a#top", "/gone", "/moved", "/away", "/hidden", "/header", "/refresh", "/logo.png", *outside),
        "/a": page("/gone"),
        "/moved": redirect("/new"),
        "/new": page(),
        "/away": redirect(f"{other.url}/x"),
        "/hidden": page("/behind-hidden", head=NOINDEX),
        "/behind-hidden": page(),
        "/header": page(headers={"X-Robots-Tag": "noindex"}),
        "/refresh": page(head='<meta http-equiv="refresh" content="0; url=/refreshed">'),
        "/refreshed": page(),
        "/logo.png": Reply(b"png", type="image/png"),
    }
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", "/a", "/new", "/behind-hidden", "/refreshed"}
    assert other.log == []
    assert sorted(site.paths()) == sorted([*site.pages, "/gone"])
    left_out = {"broken": 1, "redirect": 2, "noindex": 2, "meta_refresh": 1, "not_a_page": 1}
    assert crawled.result.tally.crawled == {"listed": 5, **left_out}
    assert crawled.result.skipped == {"out_of_scope": 2, **left_out}
    assert crawled.result.tally.broken_links == [(f"{site.url}/gone", "it answers 404", f"{site.url}/")]


def test_nofollow_holds_unless_another_link_leads_there(site, tmp_path):
    site.pages = {
        "/": page(
            "/closed", "/open", text='<a rel="nofollow" href="/both">x</a><a rel="NoFollow ugc" href="/no">x</a>'
        ),
        "/closed": page("/never", head='<meta name="ROBOTS" content="NOFOLLOW">'),
        "/open": page("/both"),
    }
    site.fallback = page()
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == set(site.paths()) == {"/", "/closed", "/open", "/both"}
    assert crawled.result.skipped == {"nofollow_link": 2}


def test_a_url_is_fetched_and_listed_in_one_spelling(site, tmp_path):
    site.pages = {"/": page("/żaba", "/%c5%bcaba", "/p?b=2&amp;a=1", "/p?a=1&amp;utm_source=x&amp;b=2", "/x/../%7Eme")}
    site.fallback = page()
    assert crawl(tmp_path, site.url).paths == {"/", "/%C5%BCaba", "/p?b=2&a=1", "/~me"}
    assert len(site.paths()) == 4


def test_sitemaps_of_the_site_are_queued_first_and_checked(site, other, tmp_path):
    children = [f"{site.url}/maps/a.xml.gz", f"{site.url}/maps/index.xml", f"{other.url}/far.xml"]
    site.pages = {
        "/robots.txt": Reply(f"Sitemap: {site.url}/maps/index.xml"),
        "/maps/index.xml": Reply(sitemap("sitemapindex", "sitemap", *children)),
        "/maps/a.xml.gz": Reply(gzip.compress(sitemap("urlset", "url", f"{site.url}/orphan", f"{site.url}/dead"))),
        "/sitemap.xml": Reply(sitemap("urlset", "url", f"{site.url}/second", f"{other.url}/far")),
        "/": page("/linked"),
        **dict.fromkeys(["/orphan", "/second", "/linked"], page()),
    }
    crawled = crawl(tmp_path, site.url, workers=1)
    assert crawled.paths == {"/", "/orphan", "/second", "/linked"}
    assert site.paths()[-1] == "/linked"
    assert other.log == []
    assert "far.xml is outside the crawl" in crawled.result.tally.warnings[0]
    assert crawl(tmp_path, site.url, use_sitemaps=False).paths == {"/", "/linked"}


def test_our_own_old_sitemap_keeps_no_dead_page_alive(site, tmp_path):
    site.pages = {"/": page("/dies", "/orphan"), "/dies": page(), "/orphan": page()}
    crawl(tmp_path, site.url)
    site.pages = {"/": page(), "/orphan": page(), "/sitemap.xml": Reply((tmp_path / "sitemap.xml").read_bytes())}
    assert crawl(tmp_path, site.url).paths == {"/", "/orphan"}


def test_pages_that_name_one_canonical_are_listed_once(site, other, tmp_path):
    site.pages = {
        "/": page("/p?c=1", "/p?c=2", "/by-header", "/syndicated"),
        "/by-header": page(headers={"Link": '</style.css>; rel=preload, </p>; rel="canonical"'}),
        "/syndicated": page(head=canonical(f"{other.url}/original")),
        **dict.fromkeys(["/p", "/p?c=1", "/p?c=2"], page(head=canonical("/p"))),
    }
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", "/p"}
    assert crawled.result.skipped["other_canonical"] == 4
    assert other.log == []


@pytest.mark.parametrize(
    ("head", "target"),
    [
        pytest.param(canonical("/t"), Reply(status=404), id="dead"),
        pytest.param(canonical("/t"), page(head=NOINDEX), id="noindex"),
        pytest.param(canonical("/t"), redirect("/p"), id="redirects-back"),
        pytest.param(canonical("/t"), redirect("/nowhere"), id="redirects-to-a-dead-page"),
        pytest.param(canonical("/t") + canonical("/u"), page(), id="two"),
        pytest.param(canonical("http://"), page(), id="no-url"),
    ],
)
def test_a_senseless_canonical_is_disregarded_and_counted(site, tmp_path, head, target):
    site.pages = {"/": page("/p"), "/p": page(head=head), "/t": target}
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", "/p"}
    assert crawled.result.skipped["senseless_canonical"] == 1


def test_pages_that_name_each_other_are_both_listed(site, tmp_path):
    site.pages = {"/": page("/a"), "/a": page(head=canonical("/b")), "/b": page(head=canonical("/a"))}
    assert crawl(tmp_path, site.url).paths == {"/", "/a", "/b"}


def test_a_template_that_names_the_home_page_everywhere_is_disregarded(site, tmp_path):
    home = page("/a", "/b", "/c", "/d", "/index.html", head=canonical("/"))
    site.pages = {"/": home, "/index.html": home, **{f"/{x}": page(text=x, head=canonical("/")) for x in "abcd"}}
    assert crawl(tmp_path, site.url).paths == {"/", "/a", "/b", "/c", "/d"}


def test_endless_redirects_are_broken_links(site, tmp_path):
    site.pages = {"/": page("/a", "/self", "/n0"), "/a": redirect("/b"), "/b": redirect("/a")}
    site.pages |= {"/self": redirect("/self"), **{f"/n{n}": redirect(f"/n{n + 1}") for n in range(50)}}
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/"}
    assert {url.removeprefix(site.url) for url, _, _ in crawled.result.tally.broken_links} == {
        "/a",
        "/self",
        "/n10",
    }


def test_a_session_added_by_redirect_is_not_listed(site, tmp_path):
    site.pages = {"/": redirect("/?PHPSESSID=abc", 302), "/?PHPSESSID=abc": page("/a;jsessionid=1"), "/a": page()}
    assert crawl(tmp_path, site.url).paths == {"/", "/a"}


def test_documents_are_listed_on_request_without_their_bodies(site, tmp_path):
    def endless_pdf(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n\r\n%PDF")
        site.closed.wait()

    site.pages = {
        "/": page("/a.pdf", "/b.csv", "/download", "/no-head.docx", "/secret.pdf", "/gone.pdf", "/wiki/Node.js"),
        "/a.pdf": Reply(type="application/pdf"),
        "/b.csv": Reply(type="application/octet-stream"),
        "/download": endless_pdf,
        "/no-head.docx": lambda handler: Reply(
            status=501 if handler.command == "HEAD" else 200, type="application/zip"
        ),
        "/secret.pdf": Reply(type="application/pdf", headers={"X-Robots-Tag": "noindex"}),
        "/wiki/Node.js": page(),
    }
    assert crawl(tmp_path, site.url).paths == {"/", "/wiki/Node.js"}
    documents = {"/a.pdf", "/b.csv", "/download", "/no-head.docx"}
    assert crawl(tmp_path, site.url, include_documents=True).paths == {"/", "/wiki/Node.js", *documents}
    assert {request.method for request in site.log if request.path == "/a.pdf"} == {"HEAD"}


def test_exclude_neither_fetches_nor_lists_and_no_follow_lists_without_reading(site, tmp_path):
    site.pages = {"/": page("/private/a", "/tags/a", "/via"), "/tags/a": page("/deep"), "/via": redirect("/private/b")}
    site.fallback = page()
    assert crawl(tmp_path, site.url, exclude=["/private/"], no_follow=["/tags/"]).paths == {"/", "/tags/a"}
    assert sorted(site.paths()) == ["/", "/tags/a", "/via"]


def test_hreflang_is_carried_over_and_images_on_request(site, tmp_path):
    links = "".join(f'<link rel="alternate" hreflang="{code}" href="/{code}">' for code in ("de", "klingon"))
    site.pages = {"/": page(head=links, text='<img src="/i?w=1&amp;h=2"><img src="data:image/gif,x">'), "/de": page()}
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", "/de"}
    assert crawled.result.skipped["invalid_hreflang"] == 1
    xml = (tmp_path / "sitemap.xml").read_text()
    assert f'hreflang="de" href="{site.url}/de"' in xml
    assert "image:loc" not in xml
    crawl(tmp_path, site.url, include_images=True)
    assert f"<image:loc>{site.url}/i?w=1&amp;h=2</image:loc>" in (tmp_path / "sitemap.xml").read_text()


@needs_official_schemas
def test_what_a_crawl_writes_passes_the_official_schemas(site, tmp_path):
    site.pages = {"/": page(head='<link rel="alternate" hreflang="de" href="/de">', text="<img src=/i>"), "/de": page()}
    crawl(tmp_path, site.url, include_images=True)
    assert_passes_official_schemas(tmp_path / "sitemap.xml")


def test_subdomains_are_crawled_on_request(site, by_name, tmp_path):
    site.pages = {"www.site.test/": page("http://blog.site.test/", "http://notsite.test/"), "blog.site.test/": page()}
    assert crawl(tmp_path, "http://www.site.test", **by_name).paths == {"/"}
    crawled = crawl(tmp_path, "http://www.site.test", include_subdomains=True, **by_name)
    assert crawled.paths == {"/", "http://blog.site.test/"}
    assert {request.host for request in site.log} == {"www.site.test", "blog.site.test"}


def test_variants_are_one_page_listed_as_the_site_serves_it(site, by_name, tmp_path):
    site.fallback = lambda handler: redirect(f"http://www.site.test{handler.path}")
    site.pages = {
        "www.site.test/": page("http://site.test/a", "https://www.site.test/a", "https://site.test/b"),
        "www.site.test/a": page(),
        "www.site.test/b": page(),
    }
    crawled = crawl(tmp_path, "http://site.test", strip_www=True, merge_schemes=True, **by_name)
    assert crawled.paths == {f"http://www.site.test/{path}" for path in ("", "a", "b")}
    assert sorted(site.paths()) == ["/", "/", "/a", "/b"]


def test_of_two_served_variants_the_canonical_one_is_listed(site, by_name, tmp_path):
    site.pages = {"/": page("/a", head=canonical("http://www.site.test/")), "/a": page()}
    crawled = crawl(tmp_path, "http://site.test", strip_www=True, **by_name)
    assert crawled.paths == {"http://www.site.test/", "http://www.site.test/a"}


def test_max_depth_counts_the_shortest_way(site, tmp_path):
    def slow(_):
        site.closed.wait(0.1)
        return page("/two")

    site.pages = {"/": page("/slow", "/fast"), "/slow": slow, "/fast": page("/b"), "/b": page("/two")}
    site.pages |= {"/two": page("/three"), "/three": page("/four"), "/four": page()}
    crawled = crawl(tmp_path, site.url, max_depth=3)
    assert crawled.paths == set(site.pages) - {"/four"}
    assert crawled.result.skipped == {"too_deep": 1}


def test_max_pages_is_exact(site, tmp_path):
    site.pages, site.fallback = {"/": page(*(f"/{n}" for n in range(30)))}, page()
    crawled = crawl(tmp_path, site.url, max_pages=7, workers=16)
    assert len(crawled.paths) == len(site.paths()) == 7
    assert crawled.result.skipped == {"max_pages": 24}


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/robots.txt": Reply("User-agent: *\nDisallow: /")}, r"robots.txt forbids .*line 2, 'Disallow: /'"),
        ({"/robots.txt": Reply(status=503)}, "robots.txt cannot be read: it answers 503"),
        ({"/robots.txt": Reply("User-agent: *\nCrawl-delay: 86400")}, "asks for 86400 s"),
        ({"/": redirect("OTHER/shop")}, "redirects to OTHER/shop, which is outside"),
        ({"/": Reply(status=500)}, "it answers 500"),
        ({"/": Reply(status=403)}, "it answers 403"),
        ({"/": redirect("/a"), "/a": redirect("/")}, "redirects without end"),
        ({"/": lambda _: None}, "the connection was dropped"),
        ({"/": page(head=NOINDEX)}, "it is marked noindex"),
        ({"/": page(head=canonical("OTHER/"))}, "names OTHER/ as its canonical"),
        ({"/": Reply("{}", type="application/json")}, "'application/json', not HTML"),
    ],
)
def test_an_empty_result_is_refused_with_its_cause(site, other, tmp_path, pages, cause):
    site.pages = {"/": page()}
    crawl(tmp_path, site.url)
    before = (tmp_path / "sitemap.xml").read_bytes()
    for path, reply in pages.items():
        if isinstance(reply, Reply):
            headers = {name: value.replace("OTHER", other.url) for name, value in reply.headers.items()}
            reply = Reply(reply.body and reply.body.replace("OTHER", other.url), reply.status, headers, reply.type)
        site.pages[path] = reply
    with pytest.raises(SourceError, match=cause.replace("OTHER", other.url)):
        crawl(tmp_path, site.url)
    assert (tmp_path / "sitemap.xml").read_bytes() == before
    assert other.log == []
