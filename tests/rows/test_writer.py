"""The writer joins text, so lxml is its judge: what it parses must be what was given."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.rows import SITE

from hugesitemap.adapters.sitemap_lxml.writer import encode, write_file
from hugesitemap.domain.errors import PublishError
from hugesitemap.domain.sitemap.batch import Batch
from hugesitemap.domain.sitemap.extensions import NAMESPACES, pack
from hugesitemap.domain.sitemap.mark import Mark

PIECES = [*"a&<>\"'%|\\é😀 \t\r\n", "%s", "]]>", "&amp;", "<!--", "</url>"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
fields = st.sampled_from(["", "a", "a&<b>]]>"])
nodes = st.builds(lambda text: ("xhtml:link", {"href": text}, ""), texts) | st.builds(
    lambda info, text: ("video:video", {}, [("video:uploader", {"info": info}, text)]), texts, texts
)


def node_of(element):
    name = etree.QName(element).localname
    content = list(map(node_of, element)) or element.text or ""
    return f"{element.prefix}:{name}" if element.prefix else name, dict(element.attrib), content


@given(st.lists(st.tuples(fields.filter(bool), fields, fields, fields, st.lists(nodes, max_size=2)), min_size=1))
def test_any_text_stays_text(rows):
    *columns, extensions = map(list, zip(*rows, strict=True))
    root = etree.fromstring(b"".join(encode(Mark(), [Batch(*columns, list(map(pack, extensions)))], list(NAMESPACES))))
    names = ("loc", "lastmod", "changefreq", "priority")
    assert [node_of(entry)[2] for entry in root] == [
        [*((name, {}, value) for name, value in zip(names, values, strict=True) if value), *more]
        for *values, more in rows
    ]


@pytest.mark.parametrize(
    "column",
    [
        {"changefreqs": [f"daily</changefreq></url><url><loc>{SITE}/b</loc><changefreq>daily"]},
        {"digests": [f"a--></url><url><loc>{SITE}/b</loc><!--"]},
        {"extensions": [pack([("image:image", {}, [("image:loc", {}, "\x0b")])])]},
    ],
)
def test_what_a_faulty_source_hands_over_is_refused(column):
    with pytest.raises(PublishError, match="would be invalid"):
        write_file("sitemap.xml", None, Mark(), Batch([f"{SITE}/a"], **column).packed())
