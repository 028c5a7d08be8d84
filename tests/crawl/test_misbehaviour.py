"""Sites that never end, never answer, or push back."""

import gzip
import re
from datetime import date, timedelta

import pytest
from support.web import Reply, crawl, in_turn, page

from hugesitemap.domain.crawl import traps
from hugesitemap.domain.errors import TryAgainError


def trap_of(crawled):
    return next(warning for warning in crawled.result.tally.warnings if "trap" in warning)


@pytest.mark.parametrize(
    ("fallback", "most"),
    [
        pytest.param(page("more/"), 3, id="same-page"),
        pytest.param(page(*(f"{name}/" for name in "abcdefgh")), 10, id="same-page-many-links"),
        pytest.param(lambda handler: page("more/", title=handler.path), 5, id="titled-by-path"),
        pytest.param(lambda handler: page("more/", "less/", title=handler.path), 40, id="branching"),
    ],
)
def test_a_site_that_answers_every_path_ends(site, tmp_path, fallback, most):
    site.fallback = fallback
    crawled = crawl(tmp_path, site.url)
    assert 1 < len(crawled.paths) <= most
    assert site.url in trap_of(crawled)


def calendar(handler):
    day = date.fromisoformat(handler.path.partition("=")[2])
    neighbours = (f"/calendar?day={day + timedelta(step)}" for step in (-1, 1))
    return page(*neighbours, title=day.strftime("%A, %d %B %Y"), text="No events.")


def test_an_endless_calendar_ends_and_does_not_grow_from_run_to_run(site, tmp_path):
    site.pages = {"/": page(f"/calendar?day={date.today()}"), "/robots.txt": Reply(), "/sitemap.xml": Reply(status=404)}
    site.fallback = calendar
    first = crawl(tmp_path, site.url)
    assert 80 < len(first.paths) < 400
    assert "/calendar?day=" in trap_of(first)
    site.pages["/sitemap.xml"] = Reply((tmp_path / "sitemap.xml").read_bytes())
    assert crawl(tmp_path, site.url).paths == first.paths


def test_endless_numbering_ends_but_a_long_run_of_real_pages_does_not(site, tmp_path, monkeypatch):
    def numbered(handler):
        kind, number = re.fullmatch(r"/(\w+)/(\d+)", handler.path).groups()
        words = number.translate(str.maketrans("0123456789", "abcdefghij"))
        if kind == "story":
            return page(f"/story/{min(60, int(number) + 1)}", text=words)
        if kind == "list":
            return page(f"/list/{min(30, int(number) + 1)}", f"/item/{number}")
        if kind == "item":
            return page()
        return page(f"/empty/{int(number) + 1}", text=f"Page {number}")

    monkeypatch.setattr(traps, "_MOST_STALE_PAGES", 20)
    site.pages = {
        "/": page("/story/1", "/list/1", "/empty/1"),
        "/robots.txt": Reply(),
        "/sitemap.xml": Reply(status=404),
    }
    site.fallback = numbered
    paths = crawl(tmp_path, site.url).paths
    assert {"/story/60", "/item/30"} <= paths
    assert "/empty/20" in paths
    assert "/empty/25" not in paths
    assert "/empty/40" in crawl(tmp_path, site.url, max_depth=40).paths


def test_parameters_that_pile_up_end(site, tmp_path):
    site.pages = {"/": page("/list?f=0")}
    site.fallback = lambda handler: page(f"{handler.path}&amp;f={len(handler.path)}")
    crawled = crawl(tmp_path, site.url)
    assert len(crawled.paths) == 6
    assert "one more parameter" in trap_of(crawled)


def test_endless_bodies_bombs_and_stalls_are_capped(site, tmp_path):
    def streaming(chunk, pause):
        def reply(handler):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<a href=/found>x</a>")
            while not site.closed.wait(pause):
                handler.wfile.write(chunk)

        return reply

    def cut_short(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<p>")

    bomb = gzip.compress(b" " * 2**24, 1) * 64
    site.pages = {"/": page("/endless", "/bomb", "/nested"), "/endless": streaming(b"x" * 2**16, 0), "/found": page()}
    site.pages |= {"/bomb": Reply(bomb, headers={"Content-Encoding": "gzip"}), "/nested": Reply("<div>" * 10**6)}
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == set(site.pages)
    assert crawled.result.skipped == {"page_too_large": 3}

    site.pages = {"/": page("/stall", "/drip", "/cut", "/garbage", "/bad-gzip", "/fine"), "/fine": page()}
    site.pages |= {"/stall": lambda _: site.closed.wait() and None, "/drip": streaming(b"x", 0.02), "/cut": cut_short}
    site.pages["/garbage"] = lambda handler: handler.wfile.write(b"\0\1 not HTTP\r\n\r\n") and None
    site.pages["/bad-gzip"] = Reply("plain", headers={"Content-Encoding": "gzip"})
    crawled = crawl(tmp_path / "second", site.url, timeout=0.4, workers=8)
    assert crawled.paths == {"/", "/fine"}
    faults = {url.removeprefix(site.url): fault for url, fault, _ in crawled.result.tally.broken_links}
    assert faults.keys() == {"/stall", "/drip", "/cut", "/garbage", "/bad-gzip"}
    assert faults["/stall"] == faults["/drip"] == "no whole answer within 0.4 s"


def test_a_passing_failure_is_retried(site, tmp_path):
    site.pages = {"/": page("/a", "/b"), "/a": in_turn(Reply(status=500), Reply(status=502), page())}
    site.pages["/b"] = in_turn(None, None, page())
    assert crawl(tmp_path, site.url).paths == {"/", "/a", "/b"}


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_every_request_and_slows_the_rest(site, tmp_path, status):
    site.pages = {"/": page(*(f"/{n}" for n in range(8)))}
    site.pages["/2"] = in_turn(Reply(status=status, headers={"Retry-After": "1"}), page())
    site.fallback = page()
    assert len(crawl(tmp_path, site.url, workers=1).paths) == 9
    refused = next(index for index, request in enumerate(site.log) if request.status == status)
    times = [request.time for request in site.log[refused:]]
    assert times[1] - times[0] >= 1
    assert times[-1] - times[1] >= 0.015 * (len(times) - 3)


def test_a_long_wait_ends_the_run_and_the_next_goes_on(site, tmp_path):
    site.pages = {"/": page("/a", "/b"), "/a": page()}
    site.pages["/b"] = in_turn(Reply(status=429, headers={"Retry-After": "7200"}), page())
    with pytest.raises(TryAgainError, match="asks us to wait 7,200 s"):
        crawl(tmp_path, site.url, workers=1)
    assert not (tmp_path / "sitemap.xml").exists()
    assert crawl(tmp_path, site.url).paths == {"/", "/a", "/b"}
    assert site.paths() == ["/", "/a", "/b", "/b"]


def test_an_outage_is_not_passed_off_as_a_smaller_site(site, tmp_path):
    pages = {"/": page(*(f"/{n}" for n in range(40))), **{f"/{n}": page() for n in range(40)}}

    def go_down(_):
        site.pages, site.fallback = {}, Reply(status=502)
        return page()

    site.pages = pages | {"/5": go_down}
    with pytest.raises(TryAgainError, match="went down during the crawl"):
        crawl(tmp_path, site.url)
    site.pages, site.fallback = pages, Reply(status=404)
    assert crawl(tmp_path, site.url).paths == set(pages)


def test_a_failing_section_does_not_stop_the_crawl(site, tmp_path):
    site.pages = {"/": page(*(f"/{n}" for n in range(25)), "/last"), "/last": page(), "/robots.txt": Reply()}
    site.fallback = Reply(status=500)
    crawled = crawl(tmp_path, site.url, use_sitemaps=False)
    assert crawled.paths == {"/", "/last"}
    assert crawled.result.tally.crawled == {"listed": 2, "failed": 25}
