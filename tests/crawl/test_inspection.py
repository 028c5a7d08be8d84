"""A crawl that is only looked at."""

from support.web import Reply, canonical, page, redirect

from hugesitemap.composition.crawl import inspect_site
from hugesitemap.domain.crawl.settings import CrawlSettings


def test_it_tells_each_outcome_each_end_and_what_is_linked(site):
    site.pages = {
        "/": page("/a", "/old", "/gone", "/to-gone", "/copy"),
        "/a": page("/gone"),
        "/old": redirect("/older"),
        "/older": redirect("/a"),
        "/to-gone": redirect("/gone"),
        "/copy": page(head=canonical("/a")),
        "/island": page("/shore", "/gone"),
        "/shore": page("/island"),
        "/failing": Reply(status=500),
    }
    also = [[site.url + path for path in ("/a", "/island", "/failing")]]
    with inspect_site(CrawlSettings(site.url), also) as crawled:
        reports = {each.url.removeprefix(site.url): each for each in crawled.urls()}
        broken = {(url.removeprefix(site.url), on.removeprefix(site.url)) for url, _, on in crawled.broken_links()}
        assert crawled.find(f"{site.url}/a?utm_source=x") == reports["/a"]
        assert crawled.find(f"{site.url}/never") is None
        assert crawled.is_complete
    assert {path for path, each in reports.items() if each.is_indexable} == {"/", "/a", "/island", "/shore"}
    assert {path for path, each in reports.items() if not each.is_linked} == {"/island", "/shore", "/failing"}
    assert {reports[path][3:5] for path in ("/old", "/older", "/copy")} == {(f"{site.url}/a", "listed")}
    assert reports["/failing"][1:3] == ("failed", "it answers 500")
    assert broken == {("/gone", "/"), ("/gone", "/a"), ("/gone", "/island"), ("/to-gone", "/")}


def test_a_limit_makes_it_incomplete(site):
    site.pages = {"/": page("/a"), "/a": page("/b"), "/b": page()}
    for limit in ({"max_pages": 2}, {"max_depth": 1}):
        with inspect_site(CrawlSettings(site.url, **limit)) as crawled:
            assert not crawled.is_complete
