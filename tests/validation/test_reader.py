import gzip
import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.sitemaps import NS
from support.validation import DECLARATION, SITE, XMLNS, codes, link, url, urlset

from hugesitemap.adapters.sitemap_lxml.reader import unpacking
from hugesitemap.adapters.sitemap_lxml.reader.any_format import open_sitemap
from hugesitemap.domain.errors import UnreadableSitemapError


def batches(content):
    return open_sitemap(io.BytesIO(content.encode() if isinstance(content, str) else content), "s.xml").batches()


def rows(content):
    return [row for each in batches(content) for row in zip(each.locs, each.lastmods, each.lines, strict=True)]


PIECES = [
    url("/a"),
    url("/b?x=1&amp;amp;y=>", "<lastmod>2024</lastmod>"),
    url("/é", "\r\n<lastmod> 2025 </lastmod>"),
    f"<url>\n <loc>{SITE}/c</loc>\n</url >",
    f"<!-- {url('/hidden')}{url('/hidden')} -->",
    f'<x xmlns="urn:x">{url("/foreign")}{url("/foreign")}</x>',
    f"<![CDATA[{url('/text')}{url('/text')}]]>",
    f"<?pi {url('/pi')}{url('/pi')}?>",
    "\n",
    "\r\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.integers(100, 400))
def test_chunks_and_the_shortcut_change_nothing(pieces, chunk_bytes):
    content = urlset("".join(pieces)).encode()
    expected = [
        (entry.findtext(f"{NS}loc"), entry.findtext(f"{NS}lastmod", "").strip(), entry.sourceline)
        for entry in etree.fromstring(content).iterchildren(f"{NS}url")
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpacking, "_CHUNK_BYTES", chunk_bytes)
        assert rows(content) == expected


@pytest.mark.parametrize("fault", ["/a&b", "/a]]>", "/a\x0b", "/a&nbsp;", "/a</b>"])
def test_a_fault_deep_in_a_plain_file_is_found_on_its_line(fault):
    entries = [url(f"/{number}") for number in range(70_000)]
    with pytest.raises(UnreadableSitemapError, match=r"s\.xml, line 70003: "):
        rows(urlset(*entries, url(fault), url()))


def test_loose_text_after_a_plain_stretch_is_on_its_own_line():
    content = urlset(url("/a"), url("/b"), url("/c") + "oops")
    assert [flaw for batch in batches(content) for flaw in batch.flaws] == [("element-unknown", 5, "loose text: oops")]


def test_lines_are_right_past_65535():
    entries = [f"<url>\n<loc>{SITE}/{number}</loc>\n<lastmod>2024</lastmod>\n</url>" for number in range(17_000)]
    assert rows(urlset(*entries, url("/é")))[-1] == (f"{SITE}/é", "", 68_003)


def test_extensions_come_under_their_usual_prefix():
    content = urlset(url("/a", link("en", "/a"))).replace("xhtml:", "h:").replace(":xhtml", ":h")
    assert next(batches(content)).extensions == [
        [("xhtml:link", {"rel": "alternate", "hreflang": "en", "href": f"{SITE}/a"}, "")]
    ]


def test_gzip_of_several_members_is_read_whole():
    content = urlset(url("/a"), url("/b")).encode()
    assert rows(gzip.compress(content[:150]) + gzip.compress(content[150:])) == rows(content)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_as_editors_save_it(end):
    assert rows(f"\ufeff{SITE}/a {end}{end}{SITE}/b") == [(f"{SITE}/a", "", 1), (f"{SITE}/b", "", 3)]


@pytest.mark.parametrize("packed", [False, True])
def test_every_truncation_is_refused(packed):
    content = urlset(url("/a"), url("/b"), url("/c")).strip().encode()
    content = gzip.compress(content) if packed else content
    for length in range(len(content)):
        with pytest.raises(UnreadableSitemapError):
            rows(content[:length])


def with_doctype(doctype, text):
    return f"{DECLARATION}<!DOCTYPE urlset {doctype}>\n<urlset {XMLNS}>{url('/' + text)}</urlset>"


def bomb(start, filler):
    return gzip.compress(start.encode()) + gzip.compress(filler * (2**20 // len(filler))) * 2_000


LAUGHS = '[<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10)) + "]"
OPENING = f"<urlset {XMLNS}>"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param(with_doctype(LAUGHS, "&e10;"), "xml-entities", id="entity-expansion"),
        pytest.param(with_doctype(LAUGHS, "").replace(XMLNS, 'a="&e10;"'), "xml-entities", id="in-the-root"),
        pytest.param(bomb("", b" "), "oversized", id="bomb-of-nothing"),
        pytest.param(bomb(OPENING, b" "), "oversized", id="bomb-of-spaces"),
        pytest.param(bomb(OPENING + "<url><loc>", b"a"), "oversized", id="bomb-in-a-value"),
        pytest.param(bomb(OPENING + "<url>", b"<a/>"), "oversized", id="bomb-of-elements"),
        pytest.param(bomb(OPENING, b"<a>"), "xml-malformed", id="bomb-of-depth"),
        pytest.param(bomb(OPENING, url().encode()), "oversized", id="bomb-of-entries"),
        pytest.param(bomb(SITE, b"a"), "oversized", id="bomb-of-one-line"),
        pytest.param(bomb(SITE, b"\n"), "oversized", id="bomb-of-empty-lines"),
        pytest.param("Warning: no database<br />\n<b>Fatal error</b>", "html-page", id="php-error"),
        pytest.param("\n" + urlset(url()), "xml-malformed", id="blank-line-first"),
        pytest.param(urlset(url("/é")).encode("latin-1"), "encoding", id="latin-1"),
        pytest.param(f"{SITE}/a".encode("utf-16"), "encoding", id="utf-16-text"),
        pytest.param(f"{SITE}/é".encode("latin-1"), "encoding", id="latin-1-text"),
        pytest.param(b"\x89PNG\r\n\x1a\n\0\0", "not-a-sitemap", id="binary"),
    ],
)
def test_hostile_and_broken_input_is_refused(content, code):
    with pytest.raises(UnreadableSitemapError) as refusal:
        for _ in batches(content):
            pass
    assert refusal.value.code == code


@pytest.mark.parametrize("doctype", ['[<!ENTITY e SYSTEM "{}">]', '[<!ENTITY % p SYSTEM "{}"> %p;]', 'SYSTEM "{}"'])
def test_nothing_outside_the_file_is_loaded(doctype, check, server, tmp_path):
    (tmp_path / "private").write_text('<!ENTITY e "hunter2">')
    for address in ((tmp_path / "private").as_uri(), f"{server.url}/private"):
        validation = check(with_doctype(doctype.format(address), "&e; x"))
        assert codes(validation) == {"xml-entities"}
        assert "hunter2" not in repr(validation)
    assert server.asked == []


def test_a_large_file_is_never_held_whole():
    content = urlset(*(url(f"/{number}/{'x' * 500}") for number in range(30_000))).encode()
    tracemalloc.start()
    count = sum(map(len, batches(content)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000
    assert peak < len(content) / 4
