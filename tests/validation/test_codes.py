"""For every code, a file that draws that finding alone, and its nearest neighbour that draws none."""

import gzip
import re
from pathlib import Path

import pytest
from support.validation import (
    DECLARATION,
    SITE,
    XMLNS,
    codes,
    days_from_now,
    index,
    link,
    news,
    tags,
    url,
    urlset,
)

from hugesitemap.composition.validate import validate_sitemap
from hugesitemap.domain.sitemap.extensions import NAMESPACES
from hugesitemap.domain.sitemap.limits import MAX_BYTES
from hugesitemap.domain.validation.codes import CODES

GOOD = urlset(url())
DATED = "<lastmod>2024-03-04</lastmod>"
VIDEO = {"thumbnail_loc": f"{SITE}/t.jpg", "title": "T", "description": "D", "content_loc": f"{SITE}/v.mp4"}
PAIR = link("en", "/en") + link("de", "/de")


def one(more):
    return urlset(url("/a", more))


def field(tag, bad, good):
    return one(f"<{tag}>{bad}</{tag}>"), one(f"<{tag}>{good}</{tag}>")


def loc(bad, good):
    return urlset(url(bad)), urlset(url(good))


def many(count, more=""):
    return lambda: urlset(*(url(f"/{number}", more) for number in range(count)))


def sized(size):
    def build():
        entries = [url(f"/{number}/" + "x" * 2_000) for number in range(25_000)]
        return urlset(*entries) + " " * (size - len(urlset(*entries)))

    return build


def image(**values):
    return one(tags("image", image=tags("image", **values)))


def video(**values):
    return one(tags("video", video=tags("video", **values)))


def chain(depth):
    return {**{f"{level}.xml": index(f"{level + 1}.xml") for level in range(depth)}, f"{depth}.xml": GOOD}


FILES = {
    "not-a-sitemap": ("<products><product/></products>", f"{SITE}/a\n"),
    "html-page": ("<!DOCTYPE html>\n<html><body><p>Not found<br></body></html>", GOOD),
    "empty-file": (urlset(), GOOD),
    "xml-malformed": loc("/?a=1&b=2", "/?a=1&amp;b=2"),
    "xml-leading-space": ("\n" + GOOD, "\ufeff" + GOOD),
    "xml-entities": tuple(GOOD.replace("<urlset", f"<!DOCTYPE urlset{x}><urlset") for x in (' [<!ENTITY a "b">]', "")),
    "gzip-damaged": (gzip.compress(GOOD.encode())[:-9], gzip.compress(GOOD.encode())),
    "oversized": (lambda: one(f"<!--{'x' * 6_000_000}-->"), lambda: one(f"<!--{'x' * 3_000_000}-->")),
    "encoding": (GOOD.replace("UTF-8", "ISO-8859-1"), "\ufeff" + GOOD.replace("UTF-8", "utf-8")),
    "namespace": (GOOD.replace("http://www.sitemaps", "https://www.sitemaps"), GOOD),
    "element-unknown": (one("<title>x</title>"), one('<title xmlns="urn:other">x</title>')),
    "element-repeated": (one(DATED * 2), one(DATED)),
    "element-empty": (one("<lastmod/>"), one("")),
    "element-order": (one("<priority>1</priority>" + DATED), one(DATED + "<priority>1</priority>")),
    "too-many-entries": (many(50_001), many(50_000)),
    "too-many-bytes": (sized(MAX_BYTES + 1), sized(MAX_BYTES)),
    "loc-missing": (urlset(f"<url>{DATED}</url>"), one(DATED)),
    "loc-invalid": loc("example.com/a", "https://example.com"),
    "loc-length": loc("/".ljust(2048 - len(SITE), "x"), "/".ljust(2047 - len(SITE), "x")),
    "loc-unescaped": loc("/a b", "/a%20b"),
    "loc-unsafe": loc("/?a|b", "/?a%7Cb"),
    "loc-not-ascii": loc("/café", "/caf%c3%a9"),
    "loc-fragment": loc("/a#b", "/a%23b"),
    "loc-out-of-scope": tuple({"i.xml": index("a/s.xml"), "s.xml": urlset(url(path))} for path in ("/b/x", "/a/x")),
    "loc-duplicate": (urlset(url(), url("/b"), url()), urlset(url(), url("/b"), url("/A"))),
    "lastmod-invalid": field("lastmod", "2023-02-29", "2024-02-29"),
    "lastmod-partial": field("lastmod", "2024-03-04T05:06+01:00", "2024-03-04T05:06:00.5+01:00"),
    "lastmod-no-zone": field("lastmod", "2024-03-04T05:06:07", "2024-03-04T05:06:07Z"),
    "lastmod-future": field("lastmod", days_from_now(2), days_from_now(0.5)),
    "lastmod-ancient": field("lastmod", "1970-01-01T00:00:00Z", "1994-01-01"),
    "lastmod-identical": (many(10, DATED), lambda: many(10, DATED)().replace("03-04", "03-05", 1)),
    "changefreq-invalid": field("changefreq", "Daily", "daily"),
    "priority-invalid": field("priority", "1.01", "1.00"),
    "index-nested": (chain(2), chain(1)),
    "index-loop": (index("sitemap.xml"), chain(1)),
    "child-missing": (index("gone.xml"), chain(1)),
    "too-many-files": (chain(9), chain(1)),
    "image-invalid": (image(loc="/i.png"), image(loc=f"{SITE}/i.png")),
    "video-invalid": (video(**VIDEO, duration=0), video(**VIDEO, duration=1)),
    "news-invalid": (one(news(language="English")), one(news())),
    "news-too-many": (many(1_001, news()), many(1_000, news())),
    "news-stale": (one(news(3)), one(news(1))),
    "news-empty": (f'{DECLARATION}<urlset {XMLNS} xmlns:news="{NAMESPACES["news"]}"/>', one(news())),
    "hreflang-invalid": (one(link("en-UK", "/a")), one(link("en-GB", "/a"))),
    "hreflang-no-self": tuple(one(own + link("de", "https://example.de/")) for own in ("", link("en", "/a"))),
    "hreflang-no-return": (urlset(url("/en", PAIR), url("/de")), urlset(url("/en", PAIR), url("/de", PAIR))),
    "extension-order": (video(**VIDEO, live="no", duration=1), video(**VIDEO, duration=1, live="no")),
    "extension-retired": (image(loc=f"{SITE}/i.png", caption="c"), image(loc=f"{SITE}/i.png")),
}
PAGE = "<title>A page</title>"
SHELL = '<title>App</title><body><div id="root"></div><script type="module" src="/app.js"></script>'
ANSWERS = {
    "unreadable": ("/sitemap.xml", (403, {}, ""), None),
    "robots-no-sitemap": ("/robots.txt", "User-agent: *\nDisallow:", None),
    "sitemap-blocked": ("/robots.txt", *(f"Sitemap: /sitemap.xml\nUser-agent: *\nDisallow: /*.{x}" for x in "xy")),
    "sample-status": ("/a", (410, {}, ""), PAGE),
    "sample-redirect": ("/a", (301, {"Location": "/b"}, ""), (200, {"Location": "/b"}, PAGE)),
    "sample-noindex": ("/a", '<meta name="robots" content="noindex">', '<meta name="robots" content="nofollow">'),
    "sample-blocked": ("/robots.txt", *(f"Sitemap: /sitemap.xml\nUser-agent: *\nDisallow: /{x}" for x in "ab")),
    "sample-shell": ("/a", SHELL, SHELL.replace("</div>", "<h1>Shop</h1><p>Real words.</p><a href=/b>More</a></div>")),
    "sample-canonical": ("/a", '<link rel="canonical" href="/b">', '<link rel="canonical" href="/a">'),
}
TESTED_APART = ("missing", "orphan", "broken-link", "sample-acts")
"""In test_audit.py."""


def test_every_code_is_tested_and_documented():
    assert {*FILES, *ANSWERS, *TESTED_APART} == set(CODES)
    manual = (Path(__file__).parents[2] / "docs" / "validating.md").read_text(encoding="utf-8")
    documented = dict(re.findall(r"^\| `([a-z-]+)` \| (error|warning) \|", manual, re.MULTILINE))
    assert documented == {code: rule.severity for code, rule in CODES.items()}


@pytest.mark.parametrize("code", FILES)
def test_failing_file(code, check):
    content = FILES[code][0]
    validation = check(content() if callable(content) else content)
    assert codes(validation) == ({code, "index-nested"} if code == "too-many-files" else {code})
    assert bool(validation.errors) == (CODES[code].severity == "error")


@pytest.mark.parametrize("code", FILES)
def test_passing_file(code, check):
    content = FILES[code][1]
    validation = check(content() if callable(content) else content)
    assert validation.findings == []
    assert validation.url_count


@pytest.mark.parametrize("failing", [True, False], ids=["failing", "passing"])
@pytest.mark.parametrize("code", ANSWERS)
def test_answer_of_a_server(code, failing, server):
    path, bad, good = ANSWERS[code]
    robots = f"Sitemap: {server.url}/sitemap.xml"
    server.pages |= {"/robots.txt": robots, "/sitemap.xml": urlset(url(f"{server.url}/a")), "/a": PAGE}
    server.pages[path] = bad if failing else good or server.pages[path]
    assert codes(validate_sitemap(server.url, sample=1)) == ({code} if failing else set())
