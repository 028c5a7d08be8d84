"""The pure rules, and the page reader."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hugesitemap.adapters.web.html_page import parse_page
from hugesitemap.domain.crawl.addresses import Addresses
from hugesitemap.domain.crawl.pace import TokenBucket
from hugesitemap.domain.crawl.seen import RecentLinks
from hugesitemap.domain.crawl.settings import CrawlSettings
from hugesitemap.domain.crawl.traps import endless_link
from hugesitemap.domain.urls import spell, spell_by_parser
from hugesitemap.domain.web.page import Page
from hugesitemap.domain.web.response import Response

SITE = "https://www.site.test"
HERE = f"{SITE}/folder/page?q=a/b"


def addresses(**settings):
    return Addresses(CrawlSettings(SITE, **settings))


def parsed(html, **options):
    return parse_page(html.encode(), HERE, **options)


@pytest.mark.parametrize(
    ("settings", "path", "expected"),
    [
        ({}, "/p?b=2&a=9&a=1", "/p?b=2&a=9&a=1"),
        ({"strip_query": True}, "/p?a=1&page=2", "/p?page=2"),
        ({"strip_query": True, "keep_params": ["id"]}, "/p?a=1&id=2", "/p?id=2"),
        ({}, "/p?UTM_Source=x&gclid=1&fbclid=2&msclkid=3", "/p"),
        ({}, "/p?", "/p"),
        ({}, "/p?sid=17", "/p?sid=17"),
        ({}, "/p?sid=0123456789abcdef0123&PHPSESSID=1", "/p"),
        ({}, "/p;jsessionid=A1?x", "/p?x"),
        ({"strip_query": True}, "/p?a=1", "/p"),
        ({"strip_query": True, "params": [{"match": "/p", "keep": ["id"]}]}, "/p?a=1&id=2", "/p?id=2"),
        ({"params": [{"match": "/p", "keep": []}]}, "/p?a=1", "/p"),
        ({"params": [{"match": "/p", "keep": ["sessionid"]}]}, "/p?sessionid=4", "/p?sessionid=4"),
        ({"params": [{"match": "/p", "drop": ["f[]"]}]}, "/p?f%5B%5D=1&id=2", "/p?id=2"),
        ({"params": [{"match": "/other", "drop": ["a"]}]}, "/p?a=1", "/p?a=1"),
    ],
)
def test_one_url_per_page(settings, path, expected):
    assert addresses(**settings).to_fetch(SITE + path) == SITE + expected


@given(st.dictionaries(st.sampled_from(["a", "b", "c", "utm_id", "sid"]), st.text("xy%é ")), st.randoms())
def test_the_order_of_parameters_does_not_matter(values, random):
    pairs = [f"{name}={value}z" for name, value in values.items()]
    first, second = (spell(f"{SITE}/?{'&'.join(order)}") for order in (pairs, random.sample(pairs, len(pairs))))
    key = addresses().key(first)
    assert key == addresses().key(second) == addresses().key(addresses().to_fetch(first)) == spell(key)


@pytest.mark.parametrize(
    ("url", "by_default", "with_subdomains"),
    [
        ("http://www.site.test/", True, True),
        ("https://site.test/", False, True),
        ("https://a.b.site.test/", False, True),
        ("https://www.site.test:8443/", False, False),
        ("https://notsite.test/", False, False),
        ("https://www.site.test.other.test/", False, False),
    ],
)
def test_scope(url, by_default, with_subdomains):
    assert addresses().in_scope(url) is by_default
    assert addresses(include_subdomains=True).in_scope(url) is with_subdomains


def test_headers_for_an_encrypted_site_are_not_sent_in_clear():
    assert addresses().may_carry_headers(f"{SITE}/a")
    assert not addresses().may_carry_headers("http://www.site.test/a")


@pytest.mark.parametrize(
    "path", ["/2011/11/11/", "/django/django/tree/main/django/", "/0/0/0/0/", "/a/b/c/d/e/f/g/h/i/"]
)
def test_ordinary_deep_paths_are_no_trap(path):
    assert endless_link(SITE + path, f"{SITE}/", mirror=False) is None


@given(st.floats(0.1, 100), st.integers(1, 10), st.lists(st.floats(0, 3), min_size=2, max_size=40))
def test_no_span_of_time_holds_more_than_the_rate_and_the_burst(rate, burst, pauses):
    bucket, now, starts = TokenBucket(rate, burst), 0.0, []
    for pause in pauses:
        now = max(now + pause, bucket.ready_at())
        bucket.take(now)
        starts.append(now)
    assert all(earlier <= later for earlier, later in pairwise(starts))
    for first in range(len(starts)):
        for last in range(first, len(starts)):
            assert last - first + 1 <= burst + rate * (starts[last] - starts[first]) + 1e-6


@given(st.lists(st.text(min_size=1)))
def test_a_new_link_is_never_taken_for_a_known_one(urls):
    assert set(RecentLinks().admit(urls)) == set(urls)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "120"}, 120),
        ({"retry-after": "Wed, 04 Mar 2020 05:07:07 GMT", "date": "Wed, 04 Mar 2020 05:06:07 GMT"}, 60),
        ({"retry-after": "Wed, 04 Mar 2020 05:07:07 GMT"}, 0),
        ({"retry-after": "-1"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert Response(HERE, 429, headers).retry_after(2e9) == seconds


@pytest.mark.parametrize(
    ("header", "noindex", "nofollow"),
    [
        ("NoIndex", True, False),
        ("none", True, True),
        ("noarchive\nnofollow", False, True),
        ("otherbot: noindex, nofollow", False, False),
        ("otherbot: noindex\nnofollow", False, True),
        ("googlebot: noindex", True, False),
        ("max-image-preview: none", False, False),
        ("unavailable_after: 25 Jun 2999 15:00:00 PST, noindex", True, False),
    ],
)
def test_x_robots_tag(header, noindex, nofollow):
    page = Page(HERE)
    page.add_headers({"x-robots-tag": header})
    assert (page.noindex, page.nofollow) == (noindex, nofollow)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<link rel="Canonical" href="c#top">', f"{SITE}/folder/c"),
        ('<base href="/b/"><base href="/x/"><link rel=canonical href=c>', f"{SITE}/b/c"),
        ('<noscript><img src="pixel"></noscript><link rel=canonical href=/c>', f"{SITE}/c"),
        ("<img><link rel=canonical href=/c>", None),
        ("<link rel=canonical hreflang=de href=/c>", None),
        ('<link rel=canonical href="">', None),
    ],
)
def test_canonical_element(html, expected):
    assert parsed(html).canonical == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<meta http-equiv=Refresh content=\"0;URL='/to'\">", f"{SITE}/to"),
        ('<meta http-equiv=refresh content="30">', None),
        ('<meta http-equiv=refresh content="1800; url=/logout">', None),
        ('<noscript><meta http-equiv=refresh content="0; url=/no-js"></noscript>', None),
    ],
)
def test_meta_refresh(html, expected):
    assert parsed(html).refresh == expected


def test_links_come_from_anchors_maps_frames_and_noscript():
    page = parsed("<p><a href=/a></a><a name=x></a><map><area href=/m></map><noscript><a href=/n></a></noscript>")
    assert page.links == [f"{SITE}/a", f"{SITE}/m", f"{SITE}/n"]
    assert parsed("<frameset><frame src=/f></frameset>").links == [f"{SITE}/f"]


_PIECES = ["/", "//", ".", "..", "?", "#", " ", "\\", "a", "é", "%41", "https:", "http://", "www.site.test"]


@given(st.lists(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=4).map("".join), max_size=30))
def test_remembered_links_resolve_as_the_url_parser_has_it(references):
    html = "".join(f'<a href="{reference}"></a>' for reference in references).encode()
    for base in (HERE, f"{SITE}/folder/other", f"{SITE}/"):
        expected = dict.fromkeys(filter(None, (spell_by_parser(reference, base) for reference in references)))
        assert parse_page(html, base).links == list(expected)


def test_the_digest_follows_title_text_and_links_only():
    def digest(title="T", text="Some text", link="/a", around=""):
        return parsed(f"<title>{title}</title>{around}<main>{text}<a href={link}>x</a></main>").digest

    assert digest() == digest(around="<script src=app.123.js></script><p>News") == digest(text="Some\n  text")
    assert len({digest(), digest(title="U"), digest(text="Other"), digest(link="/b")}) == 4


def test_a_large_page_with_unclosed_list_items_is_read_to_its_end():
    assert parsed("<ul>" + "<li><p>x<br>" * 30_000 + "<a href=/end>x</a>").links == [f"{SITE}/end"]


@pytest.mark.parametrize("charset", ["punycode", "unicode_escape", "hex", "no-such-set"])
def test_a_page_with_a_senseless_charset_is_still_read(charset):
    assert parsed("<p>é \\ud800 <a href=/a>x</a>", charset=charset).links == [f"{SITE}/a"]


@pytest.mark.parametrize(
    ("header", "own", "codec"),
    [
        ("windows-31j", "utf-8", "cp932"),
        ("utf-16", "utf-8", "utf-16-le"),
        ("utf-8", "shift_jis", "utf-8"),
        ("no-such-set", "shift_jis", "cp932"),
        ("iso-8859-1", "shift_jis", "utf-8-sig"),
    ],
)
def test_the_charset_is_chosen_as_browsers_choose_it(header, own, codec):
    body = f"<meta charset={own}><title>日本語</title>".encode(codec)
    assert parse_page(body, f"{SITE}/", charset=header).title == "日本語"
