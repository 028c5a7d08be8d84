"""Fuzzes the sitemap readers and the checks behind them. It needs atheris, and is no part of the test suite.

PYTHONPATH=src:tests python tests/fuzz/fuzz_sitemaps.py CORPUS_FOLDER -max_total_time=120
"""

import gzip
import io
import random
import re
import sys
from contextlib import suppress
from pathlib import Path

import atheris
from lxml import etree

with atheris.instrument_imports(include=["hugesitemap"]):
    from support.validation import SITE, index, link, news, rss, tags, url, urlset

    from hugesitemap.adapters.sitemap_lxml import reader
    from hugesitemap.adapters.sitemap_lxml.reader import sitemap_bytes
    from hugesitemap.adapters.sitemap_lxml.reader.any_format import open_sitemap
    from hugesitemap.adapters.validation.listing_formats import FORMATS
    from hugesitemap.domain.errors import UnreadableSitemapError
    from hugesitemap.domain.validation.file_check import FileCheck
    from hugesitemap.domain.validation.places import Place
    from hugesitemap.domain.validation.statistics import SiteStatistics
    from hugesitemap.domain.validation.values import sitemap_entries

FIELDS = "<lastmod>2024-02-29T05:06:07+01:00</lastmod><changefreq>daily</changefreq><priority>0.5</priority>"
VIDEO = tags(
    "video", thumbnail_loc=f"{SITE}/t", title="T", description="D", player_loc=f"{SITE}/p", duration=1, tag="t"
)
SEEDS = [
    urlset(*(url(f"/{number}?a&amp;b", FIELDS * (number % 2)) for number in range(6))),
    urlset(url("/a"), f"<!-- {url()} -->", url(f"<![CDATA[{SITE}/é#x]]>"), url("/b")).replace("\n", "\r\n"),
    urlset(url("/a", news() + link("en", "/a") + link("de", "/b")), url("/b", tags("video", video=VIDEO))),
    urlset(url("/a", tags("image", image=tags("image", loc=f"{SITE}/i", caption="c")))),
    urlset(url()).replace("<urlset", '<!DOCTYPE urlset [<!ENTITY a "b"><!ATTLIST url a CDATA "b">]><urlset'),
    index("1.xml", "2.xml"),
    f"{SITE}/a\n{SITE}/b c\n",
    "\n"
    + urlset(url("/a?b&c"), "<?p & ?>", url("/d", link("en", "/d?e&f"))).replace("http://www.w3", "https://www.w3"),
    urlset(url("/a", "<x:y/>"), url("/b")) + "<script/>",
    rss(f"<item><link>{SITE}/a</link><pubDate>Mon, 04 Mar 2024 05:06:07 +0100</pubDate></item>" * 2),
    rss(f'<item><guid isPermaLink="true">{SITE}/a</guid></item>'),
    f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="{SITE}/"><entry><link href="a"/><updated>2024</updated>'
    "</entry></feed>",
]
WORDS = [
    *sorted(set(re.findall(r"</?[\w:]+>", "".join(SEEDS)))),
    "<!--",
    "-->",
    "]]>",
    "<![CDATA[",
    "&#10;",
    "&amp;",
    "&x;",
    "&eacute;",
    "&",
    "<?",
    "?>",
]
ODD = [
    *" \t\r\n#%@:/?.-9\x7f\x85\xa0\u2028\u0663\u017f\u212a",
    "&#13;",
    "&#9;",
    "xn--",
    "0001-01-01T00:00:00+14:00",
    "9999-12-31",
]
REWRITES_TEXT = re.compile(rb"[\0\r]|&#|<[!?](?!xml )|&(?!amp;)\w+;|<feed|encoding=.(?!UTF-8)")
SHORTCUT = reader.plain_entries


def read(data, shortcut):
    """The kind is None if the file was refused, and the batches are then those that came first."""
    reader.plain_entries = shortcut
    batches = []
    with suppress(UnreadableSitemapError):
        sitemap = open_sitemap(io.BytesIO(data), "fuzzed")
        batches.extend(sitemap.batches())
        return sitemap.kind, batches
    return None, batches


def check_against_lxml(data, kind, batches):
    """Exactly what is not well-formed is refused or flagged."""
    flagged = any(flaw.code.startswith("xml-") for batch in batches for flaw in batch.flaws)
    try:
        root = etree.fromstring(data)
    except etree.XMLSyntaxError:
        assert flagged
        return
    assert not flagged
    if kind != "feed":
        name = "url" if kind == "urlset" else "sitemap"
        exact = sum(child.tag == root.tag.removesuffix(kind) + name for child in root)
        assert exact <= sum(map(len, batches)) <= len(root.findall("{*}" + name))


def flattened(batches):
    columns = ((b.locs, b.lastmods, b.changefreqs, b.priorities, map(list, b.extensions), b.lines) for b in batches)
    return [row for each in columns for row in zip(*each, strict=True)], [flaw for b in batches for flaw in b.flaws]


def test_one_input(data):
    sitemap_bytes._CHUNK_BYTES = (150, 400, 1 << 18)[len(data) % 3]
    kind, batches = read(data, SHORTCUT)
    slow_kind, slow_batches = read(data, lambda *_: None)
    assert kind == slow_kind
    if kind:
        assert flattened(batches)[0] == flattened(slow_batches)[0]
        assert sorted(flattened(batches)[1]) == sorted(flattened(slow_batches)[1])
    if kind not in (None, "text") and not data.startswith(b"\x1f"):
        check_against_lxml(data, kind, batches)
    if data.lstrip().startswith(b"<") and not REWRITES_TEXT.search(data):
        # No URL is cut off: in the file, a tag follows each.
        text = data.decode(errors="replace").replace("&amp;", "&")
        assert all(re.search(re.escape(loc) + r"\s*</", text) for batch in batches for loc in batch.locs if loc)
    check = FileCheck(Place("fuzzed"), 1_800_000_000, SiteStatistics(), is_index=kind == "sitemapindex")
    for listed in map(check.take, batches):
        # The sort on disk takes lines of ASCII, with spaces and tabs between their parts.
        assert all(re.fullmatch("[!-~]+", text) for text in (*listed.urls, *(each[1] for each in listed.links)))
    assert all(finding.rule for finding in check.findings.ranked())
    for batch in batches:
        list(sitemap_entries(batch))
    for write in FORMATS.values():
        assert "".join(write(batches)).replace("\n", "").isprintable()


def mutate(data, max_size, seed):
    """Most blind changes only break the XML, so also change single values and move whole elements."""
    chance = random.Random(seed)
    values = list(re.finditer(rb'(?<=>)[^<]*(?=<)|(?<==")[^"]*', data))
    elements = list(re.finditer(rb"(?s)(?=(<([\w:]+)>.*?</\2>|<[^<>]+/>))", data))
    if not (values and elements) or chance.random() < 0.3:
        return atheris.Mutate(data, max_size)
    value = chance.choice(values)
    new = chance.choice([atheris.Mutate(value[0], 80), chance.choice(elements)[1], b"", chance.choice(ODD).encode()])
    cut = chance.choice([value.span(), (value.end(),) * 2, (chance.randint(*value.span()),) * 2])
    return (data[: cut[0]] + new + data[cut[1] :])[:max_size]


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(
        [*map(str.encode, SEEDS), gzip.compress(SEEDS[0].encode()), SEEDS[0].encode("utf-16")]
    ):
        (corpus / f"seed{number}").write_bytes(seed)
    (corpus / "words").write_text("".join(f'"{word}"\n' for word in WORDS))
    atheris.Setup(
        [*sys.argv, f"-dict={corpus / 'words'}", "-max_len=2000", "-timeout=5"], test_one_input, custom_mutator=mutate
    )
    atheris.Fuzz()
