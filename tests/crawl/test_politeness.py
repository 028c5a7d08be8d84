"""What the server's and the proxies' own logs show."""

import ssl
import threading
import time

import pytest
import trustme
from support.sitemaps import published, run_cli
from support.web import Proxy, Reply, Site, crawl, page, redirect

from hugesitemap.domain.errors import SourceError, TryAgainError


def flat_site(count):
    return {"/": page(*(f"/{n}" for n in range(count))), **{f"/{n}": page() for n in range(count)}}


def assert_paced(log, gap, burst=1):
    """Counted from the first request, as a busy machine may deliver two requests together, but none early."""
    for index, request in enumerate(log[1:]):
        assert request.time - log[0].time >= (index + 1 - burst) * gap


def test_robots_rules_hold_for_links_redirects_and_sitemaps(site, tmp_path):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: HugeSitemap\nDisallow: /no/\nAllow: /no/yes\nDisallow: /*.php$\n"
    site.pages = {
        "/robots.txt": redirect("/rules"),
        "/rules": Reply(f"\ufeff{rules}Sitemap: {site.url}/no/map.xml"),
        "/": page("/no/a", "/no/yes", "/a.php", "/a.php?x", "/via"),
        "/via": redirect("/no/b"),
    }
    site.fallback = page()
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", "/no/yes", "/a.php?x"}
    assert set(site.paths()) == {*crawled.paths, "/rules", "/via"}
    assert crawled.result.skipped["robots_txt"] == 3
    assert all(request.headers["User-Agent"].startswith("hugesitemap/") for request in site.log)
    with pytest.raises(SourceError, match="line 2"):
        crawl(tmp_path, site.url, user_agent="OtherBot/1.0")
    assert "/no/a" in crawl(tmp_path, site.url, respect_robots=False).paths


@pytest.mark.parametrize(
    ("robots", "settings", "burst"),
    [
        ("User-agent: *\nCrawl-delay: 0.04", {}, 1),
        ("", {"delay": 0.04}, 1),
        ("", {"requests_per_second": 25}, 1),
        ("", {"requests_per_second": 25, "burst": 4}, 4),
    ],
)
def test_rate_limits_hold_across_workers(site, tmp_path, robots, settings, burst):
    site.pages = flat_site(10) | {"/robots.txt": Reply(robots)}
    assert len(crawl(tmp_path, site.url, workers=8, **settings).paths) == 11
    assert_paced(site.log, 0.04, burst)


@pytest.mark.parametrize(("settings", "expected"), [({"workers": 1}, 1), ({}, 4)])
def test_workers_bound_the_requests_at_once(site, tmp_path, settings, expected):
    busy, peaks, all_came = [], [], threading.Event()

    def slow(handler):
        busy.append(handler)
        peaks.append(len(busy))
        if len(busy) == expected:
            all_came.set()
        all_came.wait(5)
        time.sleep(0.02)
        busy.remove(handler)
        return page()

    site.pages = {path: slow if path != "/" else reply for path, reply in flat_site(8).items()}
    crawl(tmp_path, site.url, **settings)
    assert max(peaks) == expected


def test_each_proxy_adds_a_client_with_its_own_bucket(site, started, tmp_path):
    site.pages = flat_site(15)
    proxies = [started(Proxy(site, "ann:p@ss")), started(Proxy(site))]
    urls = [proxies[0].url.replace("//", "//ann:p%40ss@"), proxies[1].url]
    assert len(crawl(tmp_path, site.url, proxies=urls, requests_per_second=20).paths) == 16
    assert [len(proxy.log) for proxy in proxies] == [6, 6]
    assert len(site.log) == 18
    for proxy in proxies:
        assert_paced(proxy.log, 0.05)
    assert not any("Proxy-Authorization" in request.headers for request in site.log)


@pytest.mark.parametrize("fault", ["down", "password", 502, 403])
def test_a_dead_proxy_is_set_aside_and_no_page_is_lost(site, started, tmp_path, fault):
    site.pages = flat_site(30)
    dead, good = started(Proxy(site, "ann:right", fault if isinstance(fault, int) else 0)), started(Proxy(site))
    if fault == "down":
        dead.close()
    proxies = [dead.url.replace("//", "//ann:wrong@"), good.url]
    crawled = crawl(tmp_path, site.url, proxies=proxies, direct=False)
    assert len(crawled.paths) == 31
    assert len(good.log) == len(site.log)
    assert len(dead.log) < 8
    (warning,) = crawled.result.tally.warnings
    assert "set aside" in warning
    assert "wrong" not in warning


def test_with_no_working_proxy_nothing_goes_direct(site, started, tmp_path):
    proxy = started(Proxy(site, "ann:right"))
    with pytest.raises(TryAgainError, match=r"proxy 1 \(127.0.0.1:\d+\) failed.*407"):
        crawl(tmp_path, site.url, proxies=[proxy.url], direct=False)
    assert site.log == []


def test_headers_reach_the_site_and_cookies_are_not_kept(site, tmp_path):
    site.pages = {"/": page("/a", headers={"Set-Cookie": "session=1"}), "/a": page()}
    crawl(tmp_path, site.url, headers={"X-Pass": "x"})
    assert {(each.headers["X-Pass"], each.headers["Cookie"]) for each in site.log} == {("x", None)}


def test_tls_is_verified(started, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = started(Site(flat_site(3), tls=context))
    with pytest.raises(SourceError, match="certificate is not trusted"):
        crawl(tmp_path, site.url)
    assert site.log == []
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    proxy = started(Proxy(site, "ann:secret"))
    result = run_cli("crawl", site.url, "--proxy", proxy.url.replace("//", "//ann:secret@"), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(published(tmp_path / "sitemap.xml")) == 4
    assert {request.method for request in proxy.log} == {"CONNECT"}
