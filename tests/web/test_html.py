"""Pages as a browser and Google read them."""

import random
import subprocess
import sys

import pytest

from hugesitemap.adapters.web.html_page import parse_page, read_page
from hugesitemap.domain.urls import spell_by_parser
from hugesitemap.domain.web.links import spell_links
from hugesitemap.domain.web.page import Page, why_unlisted
from hugesitemap.domain.web.response import Response

SITE = "https://site.test"
HERE = f"{SITE}/folder/page"
APP = '<script type="module" src="/app.js"></script>'
PROSE = "<p>" + "Some words. " * 50


def parsed(html, **options):
    return parse_page(html.encode(), HERE, **options)


def paths(urls):
    return [url.removeprefix(SITE) for url in urls]


_PIECES = ["/", "../", "../", "./", ".", "..", "?", "#", " ", "\t", "\\", "a", "é", "%2e", ":", "http://", "site.test"]


@pytest.mark.parametrize("path", ["/", "/a/b/c?d/e", "/a/x/", "/a/", "//a//b"])
def test_short_cuts_resolve_links_as_the_url_parser_does(path):
    chance = random.Random(path)
    for _ in range(1_500):
        references = ["".join(chance.choices(_PIECES, k=chance.randint(1, 5))) for _ in range(3)]
        expected = dict.fromkeys(filter(None, (spell_by_parser(each, SITE + path) for each in references)))
        assert spell_links(references, SITE + path) == list(expected), references


@pytest.mark.parametrize(
    ("markup", "acts"),
    [
        ('data-method="delete" rel="nofollow"', True),
        ('data-turbo-method="POST"', True),
        ('data-confirm="Sure?"', True),
        ('hx-delete="/a"', True),
        ("onclick=\"return confirm('Sure?')\"", True),
        ("onclick=\"event.preventDefault(); document.getElementById('logout').submit();\"", True),
        ('data-method="get"', False),
        ('hx-get="/a"', False),
        ("onclick=\"track('a')\"", False),
    ],
)
def test_a_link_that_acts_is_told_by_its_markup(markup, acts):
    page = parsed(f"<a href=/a {markup}>x</a>")
    assert (paths(page.acting_links), paths([*page.links, *page.nofollow_links])) == (
        (["/a"], []) if acts else ([], ["/a"])
    )


def test_a_record_that_can_be_shown_and_deleted_is_a_page():
    page = parsed("<a href=/posts/1>Show</a><a href=/posts/1 data-method=delete>Delete</a>")
    assert (paths(page.links), page.acting_links) == (["/posts/1"], [])


@pytest.mark.parametrize(
    ("html", "is_shell"),
    [
        (f"<title>App</title>{APP}<noscript>Enable JavaScript.</noscript><div id=root></div>", True),
        (f"{APP}<app-root>Loading…</app-root>", True),
        (f"{APP}<div id=app><img src=/splash.svg></div>", True),
        (f"{APP}<nav><a href=/a>A</a></nav><main></main><footer>Us</footer>", True),
        (f"{APP}<h1>Shop</h1><div id=app></div>", True),
        ("<div id=root></div>", False),
        ('<script type="application/ld+json">{}</script><div id=root></div>', False),
        (f"{APP}<p>Back soon.", False),
        (f"{APP}<img src=/photo.jpg>", False),
        (f"{APP}<div id=__next><nav><a href=/a>A</a></nav><img src=/photo.jpg></div>", False),
        (f"{APP}{PROSE}<div id=app></div>", False),
    ],
)
def test_an_empty_shell_is_told_from_a_page(html, is_shell):
    assert parsed(html).is_shell is is_shell


def test_a_wrapper_leads_to_its_iframe_on_the_same_site():
    frames = '<iframe src=/inner></iframe><iframe src="https://other.test/"></iframe>'
    assert paths(parsed(frames).links) == ["/inner"]
    assert parsed(PROSE + frames).links == []


@pytest.mark.parametrize(
    ("value", "target"),
    [("0; url=/to", "/to"), ("0,/it's", "/it's"), ("1 ; URL = '/to' x", "/to"), ("5", ""), ("600; url=/to", "")],
)
def test_a_refresh_header_is_a_meta_refresh(value, target):
    page = Page(HERE)
    page.add_headers({"refresh": value})
    assert (
        page.refresh
        == parsed(f'<meta http-equiv=refresh content="{value}">').refresh
        == ((target and SITE + target) or None)
    )


def test_a_meta_that_is_only_named_refresh_does_nothing():
    assert parsed('<meta name=refresh content="0; url=/to">').refresh is None


@pytest.mark.parametrize(
    ("date", "has_passed"),
    [
        ("2020-09-21", True),
        ("2020-09-21T10:00:00+02:00", True),
        ("2020-09-21 10:00:00", True),
        ("25 Jun 2010 15:00:00 PST", True),
        ("25 Jun 2010", True),
        ("Fri, 25 Jun 2010 15:00:00 GMT", True),
        ("Friday, 25-Jun-10 15:00:00 GMT", True),
        ("2999-01-01", False),
        ("Tue, 25 Jun 2999 15:00:00 GMT", False),
        ("some day soon", False),
    ],
)
def test_a_page_is_not_listed_after_its_unavailable_after(date, has_passed):
    by_header, for_another = Page(HERE), Page(HERE)
    by_header.add_headers({"x-robots-tag": f"googlebot: unavailable_after: {date}, nofollow"})
    for_another.add_headers({"x-robots-tag": f"otherbot: unavailable_after: {date}"})
    for page in (by_header, parsed(f'<meta name=robots content="nofollow, unavailable_after: {date}">')):
        assert (why_unlisted(page) is not None, page.nofollow) == (has_passed, True)
    assert why_unlisted(for_another) is None


def test_xhtml_is_read_past_an_empty_script_and_in_its_own_encoding():
    text = (
        '<?xml version="1.0" encoding="koi8-r"?><html><head><title>Да</title><script src="a.js"/></head><a href="/a"/>'
    )
    page = read_page(Response(HERE, 200, {"content-type": "application/xhtml+xml"}, text.encode("koi8-r")))
    assert (page.title, paths(page.links)) == ("Да", ["/a"])


@pytest.mark.parametrize(
    ("header", "meta"),
    [
        ("shift_jis", ""),
        (None, "<meta charset=Shift_JIS>"),
        (None, '<meta http-equiv=Content-Type content="text/html; charset=shift_jis">'),
    ],
)
def test_a_query_is_sent_in_the_encoding_of_its_page(header, meta):
    html = f'{meta}<link rel=canonical href="/?q=日"><a href="/日?q=日&#x1F600;">x</a>'
    page = parse_page(html.encode("shift_jis"), HERE, charset=header)
    assert paths([page.canonical, *page.links]) == ["/?q=%93%FA", "/%E6%97%A5?q=%93%FA%26%23128512%3B"]
    assert paths(parsed("<a href=/?q=日>x</a>").links) == ["/?q=%E6%97%A5"]


def numbered(pattern, count):
    return "".join(pattern.format(number) for number in range(count))


@pytest.mark.parametrize(
    "rest",
    [
        pytest.param(lambda: f"<p {numbered('a{}=1 ', 60_000)}>", id="attributes"),
        pytest.param(lambda: "<p " + numbered('a{}=">"', 60_000) + ">", id="attributes-that-hold-brackets"),
        pytest.param(lambda: "<div/>" * 30_000, id="nested"),
        pytest.param(lambda: "<dd><li>" * 15_000, id="nested-items"),
        pytest.param(lambda: numbered("<font color=#{}>", 90) + "<p>x" * 10_000, id="few-fonts-many-paragraphs"),
    ],
)
def test_a_page_that_would_stall_the_parser_is_judged_by_its_beginning(rest):
    page = parsed(f"<a href=/first>x</a>{rest()}<a href=/last>x</a>")
    assert (page.is_cut, paths(page.links)) == (True, ["/first"])


@pytest.mark.parametrize(
    "middle",
    [
        pytest.param(lambda: f"<script>a = '</p>'; a<b {'x ' * 20_000}</script>", id="script-that-looks-like-a-tag"),
        pytest.param(
            lambda: f"<table>{numbered('<tr><td><font color=#{}>x', 8_000)}</table>", id="fonts-open-in-cells"
        ),
        pytest.param(lambda: "<p><font color=red>x" * 12_000, id="one-font-left-open"),
        pytest.param(lambda: f"<svg>{'<path/>' * 25_000}</svg>", id="drawing"),
    ],
)
def test_a_page_that_is_only_large_or_sloppy_is_read_to_its_end(middle):
    page = parsed(f"{middle()}<a href=/last>x</a>")
    assert (page.is_cut, paths(page.links)) == (False, ["/last"])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_unclosed_fonts_of_different_colours_take_little_memory():
    script = """
from hugesitemap.adapters.web.html_page import parse_page
assert parse_page(b"".join(b"<p><font color=#%06x>text" % n for n in range(4_000)), "https://site.test/").is_cut
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 130_000
