"""Retries, redirects and odd answers, against servers on loopback."""

import gzip
import io
import time
import zlib

import pytest
from support.web import Reply, Site, in_turn, redirect

from hugesitemap.adapters.web.blocking import Web
from hugesitemap.domain.web import retry
from hugesitemap.domain.web.response import FetchError, Response, StatusError, TooLargeError, may_carry_headers

TEXT = b"".join(b"line %d\n" % number for number in range(200_000))


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr(retry, "BACK_OFF_SECONDS", (0, 0))


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def web():
    with Web() as client:
        yield client


def downloaded(web, url, **options):
    web.download(url, file := io.BytesIO(), **options)
    return file.read()


def raw(*parts, pause=0):
    def reply(handler):
        for part in parts:
            handler.wfile.write(part)
            time.sleep(pause)

    return reply


def test_a_download_starts_anew_after_each_passing_failure(site, web):
    cut = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nthe beginning of it")
    site.pages = {"/a": redirect("/b"), "/b": in_turn(cut, Reply(status=502), Reply("whole", status=203))}
    assert downloaded(web, f"{site.url}/a") == b"whole"


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        (Reply(status=404), "it answers 404", 1),
        (Reply(status=500), "it answers 500", 3),
        (Reply(status=429, headers={"Retry-After": "0"}), "it answers 429", 3),
        (Reply(status=503, headers={"Retry-After": "3600"}), "it answers 503", 1),
        (redirect("/a"), "it redirects without end", 11),
        (redirect("file:///etc/passwd"), "off the web", 1),
    ],
)
def test_a_download_fails_with_the_last_status(site, web, reply, message, requests):
    site.fallback = reply
    with pytest.raises(StatusError, match=message) as raised:
        downloaded(web, f"{site.url}/a")
    assert (raised.value.status, len(site.log)) == (reply.status, requests)


def test_a_429_that_names_no_time_gets_longer_and_longer_waits():
    retries = retry.Retries(most_waits=3)
    pauses = [retries.pause_after(Response("", 429, {}), 0) for _ in range(4)]
    assert (pauses, retries.refused_wait) == ([(1, True), (2, True), (4, True), None], 8)


def test_our_headers_stay_on_their_origin(site):
    with Site() as other, Web(headers={"Authorization": "secret"}, headers_for=site.url) as web:
        site.pages = {"/a": redirect(f"{other.url}/b"), "/c": Reply("c"), "/robots.txt": redirect(f"{other.url}/r")}
        other.pages = {"/b": redirect(f"{site.url}/c"), "/r": Reply("User-agent: *\nDisallow: /a")}
        assert web.get(f"{site.url}/a").body == b"c"
        assert not web.robots(site.url, "hugesitemap").allows(f"{site.url}/a")
    assert [request.headers["Authorization"] for request in site.log] == ["secret"] * 3
    assert [request.headers["Authorization"] for request in other.log] == [None] * 2


def test_headers_follow_a_move_to_https_but_not_back():
    assert may_carry_headers("https://site.test/a", "http://site.test/")
    assert not may_carry_headers("http://site.test/a", "https://site.test/")
    assert not may_carry_headers("https://site.test:8443/", "https://site.test/")


@pytest.mark.parametrize("reply", [Reply("User-agent: *\nDisallow: /", status=403), redirect("/robots.txt")])
def test_a_robots_txt_that_is_not_to_be_had_allows_everything(site, web, reply):
    site.fallback = reply
    assert web.robots(site.url, "hugesitemap").allows(f"{site.url}/a")


def test_a_failing_robots_txt_allows_nothing(site, web):
    site.fallback = Reply(status=500)
    with pytest.raises(FetchError, match="it answers 500"):
        web.robots(site.url, "hugesitemap")


def test_a_silent_host_is_given_up(site, web):
    site.fallback = None
    for _ in range(5):
        with pytest.raises(FetchError, match="dropped"):
            web.get(site.url)
    with pytest.raises(FetchError, match="not tried"):
        web.get(site.url)


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        pytest.param("gzip", lambda text: gzip.compress(text, 1), id="gzip"),
        pytest.param("gzip", lambda text: gzip.compress(text[:9]) + gzip.compress(text[9:], 1), id="two-members"),
        pytest.param("GZIP", lambda text: gzip.compress(text, 1) + b"\n<!-- cached -->", id="text-after-the-end"),
        pytest.param("deflate", lambda text: zlib.compress(text, 1), id="deflate"),
        pytest.param("deflate", lambda text: zlib.compress(text, 1)[2:-4], id="bare-deflate"),
        pytest.param("UTF-8", bytes, id="no-encoding"),
    ],
)
def test_packed_bodies_are_read_whole(site, web, encoding, pack):
    site.fallback = Reply(pack(TEXT), headers={"Content-Encoding": encoding})
    assert downloaded(web, site.url) == TEXT
    with pytest.raises(TooLargeError):
        downloaded(web, site.url, max_bytes=len(TEXT) - 1)


def test_gzip_that_is_cut_short_is_a_failure(site, web):
    site.fallback = Reply(gzip.compress(TEXT, 1)[:5_000], headers={"Content-Encoding": "gzip"})
    with pytest.raises(FetchError, match="cut short"):
        web.get(site.url)


def test_many_headers_are_read(site, web):
    site.fallback = Reply(headers={f"X-{number}": "1" for number in range(300)})
    assert web.get(site.url).headers["x-299"] == "1"


@pytest.mark.parametrize(("location", "path"), [(b"/caf\xe9", "/caf%E9"), (b"/caf\xc3\xa9", "/caf%C3%A9")])
def test_a_location_is_asked_for_in_the_bytes_that_the_server_sent(site, web, location, path):
    site.pages = {"/": raw(b"HTTP/1.1 301 \r\nConnection: close\r\nLocation: %b\r\n\r\n" % location), path: Reply()}
    assert web.get(site.url).status == 200


def test_a_download_may_outlast_the_timeout_but_may_not_trickle(site):
    head = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
    site.pages = {"/steady": raw(head, *[b"x" * 20_000] * 12, pause=0.05), "/drip": raw(head, *[b"x"] * 99, pause=0.02)}
    with Web(timeout=0.5) as web:
        assert len(downloaded(web, f"{site.url}/steady")) == 240_000
    with Web(timeout=0.1) as web, pytest.raises(FetchError, match="no whole answer"):
        downloaded(web, f"{site.url}/drip")
