import gzip
import io
import time
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.sitemaps import NS
from support.validation import DECLARATION, SITE, XMLNS, codes, link, rss, url, urlset

from hugesitemap.adapters.sitemap_lxml.reader import sitemap_bytes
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
        patch.setattr(sitemap_bytes, "_CHUNK_BYTES", chunk_bytes)
        assert rows(content) == expected


@pytest.mark.parametrize("fault", ["/a]]>", "/a\x0b", "/a&#0;", "/a</b>"])
def test_a_fault_deep_in_a_plain_file_is_found_on_its_line(fault):
    entries = [url(f"/{number}") for number in range(70_000)]
    with pytest.raises(UnreadableSitemapError, match=r"s\.xml, line 70003: "):
        rows(urlset(*entries, url(fault), url()))


def test_loose_text_after_a_plain_stretch_is_on_its_own_line():
    content = urlset(url("/a"), url("/b"), url("/c") + "oops")
    assert [flaw[:3] for batch in batches(content) for flaw in batch.flaws] == [
        ("element-unknown", 5, "loose text: oops")
    ]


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


LINKED = urlset(url("/a", link("en", "/a")), url("/b?x=1&amp;y=2"))
XHTML = ' xmlns:xhtml="http://www.w3.org/1999/xhtml"'


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param("\r\n \n" + LINKED, "xml-leading-space", id="blank-lines"),
        pytest.param("\ufeff\ufeff" + LINKED, "xml-leading-space", id="two-byte-order-marks"),
        pytest.param("<br />\n<b>Notice</b>: undefined index\n" + LINKED, "xml-malformed", id="php-notice"),
        pytest.param("<!-- cached -->" + LINKED, "xml-malformed", id="comment-first"),
        pytest.param(LINKED + '<script src="/stats.js"></script>', "xml-malformed", id="script-last"),
        pytest.param(LINKED.replace("&amp;", "&"), "xml-malformed", id="bare-ampersand"),
        pytest.param(LINKED.replace(XHTML, ""), "xml-malformed", id="undeclared-prefix"),
        pytest.param(LINKED.replace("http://www.w3", "https://www.w3"), "namespace", id="https"),
        pytest.param(LINKED.replace("1999/xhtml", "TR/xhtml11/xhtml11_schema.html"), "namespace", id="schema-page"),
        pytest.param(LINKED.replace("http://www.w3.org/1999/xhtml", "urn:x"), "namespace", id="only-the-prefix"),
        pytest.param(LINKED.replace("<url>", '<url xmlns="">'), "namespace", id="entries-in-none"),
        pytest.param(LINKED.replace("UTF-8", "UTF-16").encode("utf-16"), "encoding", id="utf-16"),
    ],
)
def test_a_slip_whose_meaning_is_plain_is_read_and_flagged(content, code, check):
    def entries(text):
        return [(row[0], list(row[4])) for batch in batches(text) for row in batch.rows()]

    assert entries(content) == entries(LINKED)
    validation = check(content)
    assert (codes(validation), validation.url_count) == ({code}, 2)


def test_lines_hold_after_a_preamble():
    assert rows("\n\n" + urlset(url())) == [(f"{SITE}/a", "", 5)]


AMPERSANDS = {
    url("/a?b=1&c=2&amp;d"): "/a?b=1&c=2&d",
    url("/b&"): "/b&",
    url("/caf&eacute;?a=1&b;c&copy=2"): "/café?a=1&b;c&copy=2",
    url(f"<![CDATA[{SITE}/c?<d>&e&amp;]]>"): "/c?<d>&e&amp;",
    "<!-- <![CDATA[ a & b > c -->" + url("/d&#38;"): "/d&",
    "<?pi a > b & c?>" + url("/e"): "/e",
}


@given(st.lists(st.sampled_from(list(AMPERSANDS)), max_size=12), st.integers(len(DECLARATION), 160))
def test_only_bare_ampersands_are_mended_wherever_chunks_end(pieces, chunk_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sitemap_bytes, "_CHUNK_BYTES", chunk_bytes)
        read = list(batches(urlset(*pieces)))
    assert [loc for batch in read for loc in batch.locs] == [SITE + AMPERSANDS[piece] for piece in pieces]
    bare = [line for line, piece in enumerate(pieces, 3) if piece in list(AMPERSANDS)[:3]]
    assert [flaw.line for batch in read for flaw in batch.flaws] == bare


@pytest.mark.parametrize("fault", ["/b?c&d", "/b&x;c", "/b&#xZ;c", "/b<i>c</i>", "/b<c"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_no_cut_off_url_is_given_out(fault, encoding):
    locs = set()
    with suppress(UnreadableSitemapError):
        for batch in batches(urlset(url("/a"), url(fault), url("/z")).replace("UTF-8", encoding).encode(encoding)):
            locs.update(batch.locs)
    assert f"{SITE}/a" in locs
    assert locs <= {"", f"{SITE}/a", f"{SITE}/z", SITE + fault}


def test_rss_gives_links_and_dates():
    content = rss(
        f"<item><link> {SITE}/a </link><pubDate>Mon, 04 Mar 2024 05:06:07 +0100</pubDate></item>\n",
        f"<item><guid>{SITE}/b</guid><pubDate>4 Mar 2024 05:06 GMT</pubDate><title>R&D</title></item>\n",
        '<item><guid isPermaLink="false">7</guid><pubDate>yesterday</pubDate></item>\n',
        f"<item><link>{SITE}/c</link><pubDate>Mon, 04 Mar 2024 05:06:07 CET</pubDate></item>\n",
        f'<item><link>{SITE}/d</link><date xmlns="http://purl.org/dc/elements/1.1/">2024-03-05</date></item>',
    )
    assert rows(content) == [
        (f"{SITE}/a", "2024-03-04T05:06:07+01:00", 3),
        (f"{SITE}/b", "2024-03-04T05:06:00Z", 4),
        ("", "yesterday", 5),
        (f"{SITE}/c", "2024-03-04", 6),
        (f"{SITE}/d", "2024-03-05", 7),
    ]


def test_atom_gives_each_entry_s_page():
    content = f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="{SITE}/blog/"><link href="{SITE}/"/>
        <entry><link rel="edit" href="/edit"/><link href="a"/><updated>2024-03-04T05:06:07Z</updated></entry>
        <entry><link type="application/pdf" href="b.pdf"/><link type="text/html" href="{SITE}/b"/></entry></feed>"""
    assert rows(content) == [(f"{SITE}/blog/a", "2024-03-04T05:06:07Z", 2), (f"{SITE}/b", "", 3)]


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda n: urlset(url("/a", "<a/>" * n), url("/b")), id="children"),
        pytest.param(lambda n: urlset(url("/a", f"<image:image>{'<image:a/>' * n}</image:image>"), url()), id="nested"),
        pytest.param(lambda n: rss(f"<item>{'<a/>' * n}</item><item/>").replace("<rss", f"<rss {XMLNS}"), id="feed"),
        pytest.param(
            lambda n: urlset(url("/a", "<xhtml:link " + " ".join(f'a{i}=""' for i in range(n)) + "/>"), url("/b")),
            id="attributes",
        ),
    ],
)
def test_a_monstrous_entry_takes_linear_time(build):
    def seconds(count):
        content, start = build(count), time.process_time()
        assert len(rows(content)) == 2
        return time.process_time() - start

    assert seconds(80_000) < 30 * seconds(10_000) + 0.1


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
        pytest.param(urlset(url("/a")) + urlset(url("/b")), "xml-malformed", id="two-files-joined"),
        pytest.param(urlset(*[url("/a", "<x:y/>")] * 300)[:-4], "xml-malformed", id="cut-short-after-many-slips"),
        pytest.param(urlset(url("/é")).encode("latin-1"), "encoding", id="latin-1"),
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
