"""Dates, conditional requests, and pages that fail for a while."""

import asyncio
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest
from support.sitemaps import published
from support.web import Reply, canonical, crawl, page, redirect

from hugesitemap import GenerateRequest, generate_sitemap
from hugesitemap.adapters.sources.crawl import CrawlSource, readers
from hugesitemap.domain.sitemap.dates import seconds_of

MARCH = {"Last-Modified": "Wed, 04 Mar 2020 05:06:07 GMT"}
APRIL = {"Last-Modified": "Sat, 04 Apr 2020 05:06:07 GMT"}


def lastmods(crawled):
    return {path: fields.get("lastmod") for path, fields in crawled.entries.items()}


def test_lastmod_is_the_pages_own_or_a_believable_header(site, tmp_path):
    site.pages = {
        "/own": page(head='<meta property="article:modified_time" content="2021-05-06T07:08:09+02:00">', headers=MARCH),
        "/json": page(head='<script type="application/ld+json">{"dateModified": "2021-05-06"}</script>'),
        "/header": page(headers=MARCH),
        "/own-future": page(head='<meta itemprop="dateModified" content="2999-01-01">', headers=MARCH),
        "/now": lambda _: page(headers={"Last-Modified": formatdate(usegmt=True)}),
        "/cached": lambda _: page(headers={"Last-Modified": formatdate(time.time() - 600, usegmt=True), "Age": "600"}),
        "/epoch": page(headers={"Last-Modified": "Thu, 01 Jan 1970 00:00:01 GMT"}),
        "/nonsense": page(headers={"Last-Modified": "yesterday"}),
    }
    site.pages["/"] = page(*site.pages)
    assert lastmods(crawl(tmp_path, site.url)) == dict.fromkeys(site.pages) | {
        "/own": "2021-05-06T07:08:09+02:00",
        "/json": "2021-05-06",
        "/header": "2020-03-04T05:06:07Z",
        "/own-future": "2020-03-04T05:06:07Z",
    }


def test_a_date_moves_only_when_the_content_does(site, tmp_path, private_machine):
    site.pages = {"/": page("/edited", "/deployed", "/footer"), "/edited": page(text="old")}
    site.pages |= {"/deployed": page(headers=MARCH), "/footer": page(text="<footer>1</footer>")}
    crawl(tmp_path, site.url)
    site.pages |= {"/edited": page(text="new"), "/deployed": page(headers=APRIL)}
    site.pages["/footer"] = page(text="<footer>2</footer>")
    dates = lastmods(crawl(tmp_path, site.url))
    assert time.time() - seconds_of(dates["/edited"]) < 60
    assert dates | {"/edited": None} == dict.fromkeys(site.pages) | {"/deployed": "2020-03-04T05:06:07Z"}
    assert crawl(tmp_path, site.url).result.status == "unchanged"
    shutil.rmtree(private_machine)
    assert lastmods(crawl(tmp_path, site.url))["/edited"] == dates["/edited"]


def test_a_recrawl_is_conditional_and_reuses_stored_links(site, tmp_path):
    site.pages = {"/": page("/a", headers={"ETag": '"1"'}), "/a": page("/b", headers=MARCH), "/b": page()}
    crawl(tmp_path, site.url)
    site.log.clear()
    site.pages |= {"/b": page("/c"), "/c": page()}
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", "/a", "/b", "/c"}
    assert [request.path for request in site.log if request.status == 304] == ["/", "/a"]
    assert crawled.result.tally.crawled == {"unchanged": 2, "listed": 2}


def test_a_noindex_header_is_noticed_coming_and_going(site, tmp_path):
    site.pages = {"/": page("/a"), "/a": page(headers={"ETag": '"1"', "X-Robots-Tag": "noindex"})}
    assert crawl(tmp_path, site.url).paths == {"/"}
    site.pages["/a"] = page(headers={"ETag": '"1"'})
    assert crawl(tmp_path, site.url).paths == {"/", "/a"}
    site.pages["/a"] = Reply(status=304, headers={"X-Robots-Tag": "noindex"})
    assert crawl(tmp_path, site.url).paths == {"/"}


@pytest.mark.parametrize("state_is_lost", [False, True])
def test_a_failing_page_keeps_its_entry_and_what_it_led_to(site, tmp_path, private_machine, state_is_lost):
    site.pages = {"/": page("/hub", "/404", "/410"), "/hub": page("/leaf", headers=MARCH), "/leaf": page()}
    site.pages |= {"/404": page(), "/410": page()}
    before = crawl(tmp_path, site.url).entries
    if state_is_lost:
        shutil.rmtree(private_machine)
    site.pages |= {"/hub": Reply(status=500), "/404": Reply(status=404), "/410": Reply(status=410)}
    for _ in range(2):
        crawled = crawl(tmp_path, site.url)
        assert crawled.entries == {path: before[path] for path in ("/", "/hub", "/leaf")}
        assert crawled.result.tally.crawled["kept"] == 1
    site.pages["/hub"] = Reply(status=404)
    assert crawl(tmp_path, site.url).paths == {"/"}


def test_a_failing_redirect_or_sitemap_loses_no_page(site, tmp_path):
    site.pages = {"/": page("/go"), "/go": redirect("/there"), "/there": page(), "/orphan": page()}
    site.pages["/sitemap.xml"] = Reply(f"{site.url}/orphan\n", type="text/plain")
    assert crawl(tmp_path, site.url).paths == {"/", "/there", "/orphan"}
    for path in ("/go", "/sitemap.xml"):
        good, site.pages[path] = site.pages[path], Reply(status=500)
        assert crawl(tmp_path, site.url).paths == {"/", "/there", "/orphan"}
        site.pages[path] = good


def test_the_number_of_workers_does_not_change_the_result(site, tmp_path):
    chance = random.Random(1)

    def anything():
        some = [f"/{number}" for number in chance.sample(range(200), 8)]
        heads = ["", "", "", canonical(some[0]), '<meta name="robots" content="none">']
        return chance.choice([redirect(some[0]), Reply(status=404), *(page(*some, head=head) for head in heads)])

    site.pages = {"/": page(*(f"/{n}" for n in range(5))), **{f"/{n}": anything() for n in range(200)}}
    for depth in (None, 2):
        serial, parallel = (crawl(tmp_path / f"{n}-{depth}", site.url, workers=n, max_depth=depth) for n in (1, 16))
        assert len(serial.entries) > 10
        assert (serial.entries, serial.result.skipped) == (parallel.entries, parallel.result.skipped)


def test_a_crawl_runs_from_a_thread_and_inside_an_event_loop(site, tmp_path):
    async def inside_a_loop():
        return crawl(tmp_path / "loop", site.url)

    site.pages = {"/": page("/a"), "/a": page()}
    with ThreadPoolExecutor() as pool:
        assert pool.submit(crawl, tmp_path / "thread", site.url).result().paths == {"/", "/a"}
    assert asyncio.run(inside_a_loop()).paths == {"/", "/a"}


def test_crawls_share_a_site_with_each_other_and_with_rows(site, other, tmp_path):
    site.pages = other.pages = {"/": page("/a"), "/a": page()}
    sources = [CrawlSource(site.url), [f"{other.url}/row"], CrawlSource(other.url)]
    request = GenerateRequest(site.url, tmp_path / "sitemap.xml", sources=sources, allowed_hosts=[other.url[7:]])
    assert generate_sitemap(replace(request, dry_run=True)).url_count == 5
    assert list(tmp_path.iterdir()) == []
    generate_sitemap(request)
    assert len(published(tmp_path / "sitemap.xml")) == 5
    assert generate_sitemap(request).status == "unchanged"


def test_pages_read_by_other_processes_give_the_same_entries(site, tmp_path, monkeypatch):
    def entries(jobs):
        source = CrawlSource(site.url, workers=2, include_images=True, delay=0.001)
        output = tmp_path / str(jobs) / "sitemap.xml"
        generate_sitemap(GenerateRequest(site.url, output, sources=[source], jobs=jobs))
        return output.read_bytes()

    def once_there_is_help(_):
        deadline = time.monotonic() + 20
        while helpers and not helpers[0]._has_help and time.monotonic() < deadline:
            time.sleep(0.01)
        return page(*(f"/{n}" for n in range(40)))

    def note(self, *arguments):
        helpers.append(self)
        submit(self, *arguments)

    helpers, submit = [], readers.WebReaders._submit
    monkeypatch.setattr(readers.WebReaders, "_submit", note)
    monkeypatch.setattr(readers, "_SECONDS_BEFORE_HELP", 0)
    monkeypatch.setattr(readers, "_SHARE_BEFORE_HELP", 0)
    site.pages = {"/": page("/hub"), "/hub": once_there_is_help}
    site.pages |= {f"/{n}": page(text=f"<img src=/{n}.png>{n}", head=canonical(f"/{n // 2 * 2}")) for n in range(40)}
    assert entries(1) == entries(2)
    assert len(helpers) > 2
