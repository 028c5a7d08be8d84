"""Rows in equals URLs listed plus skips counted, in every format."""

import csv
import io
import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rows import SITE, read, workbook

from hugesitemap.adapters.sources.lists import text

GOOD = ["/a", "/é", "/s?q=a,b", "/x;y|z", '/5"', f"{SITE}/a", f"{SITE}/b", "shop/hats"]
ODD = ["about", "address", "Total", "Exported on Monday", "mailto:a@b.c", "https://other.example/", "42"]
rows = st.lists(
    st.tuples(
        st.sampled_from([*GOOD, *ODD, ""]),
        st.sampled_from(["2026-03-04", "soon", "2100-01-01"]),
        st.sampled_from(["", 'two\n"lines", here', "5"]),
    ),
    min_size=1,
    max_size=12,
)


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([("loc", "lastmod", "note"), *rows])
    return file.getvalue()


def objects(rows):
    return [{"loc": loc, "lastmod": lastmod, "note": note} for loc, lastmod, note in rows]


def elements(rows, pattern):
    return "".join(pattern.format(escape(loc, {'"': "&quot;"}), lastmod) for loc, lastmod, _ in rows)


WRITERS = {
    "a.txt": lambda rows: "\n".join(loc or "-" for loc, _, _ in rows),
    "a.csv": table,
    "a.tsv": lambda rows: table(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
    "a.jsonl": lambda rows: "\n".join(map(json.dumps, objects(rows))),
    "a.json": lambda rows: json.dumps(objects(rows), indent=1),
    "a.xlsx": lambda rows: workbook(Pages=[("loc", "lastmod", "note"), *rows]),
    "a.xml": lambda rows: (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
        f"{elements(rows, '<url><loc>{}</loc><lastmod>{}</lastmod></url>')}</urlset>"
    ),
    "a.rss": lambda rows: (
        f"<rss><channel>{elements(rows, '<item><link>{}</link><pubDate>{}</pubDate></item>')}</channel></rss>"
    ),
    "a.atom": lambda rows: (
        '<feed xmlns="http://www.w3.org/2005/Atom">'
        + elements(rows, '<entry><link href="{}"/><updated>{}</updated></entry>')
        + "</feed>"
    ),
}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=30)
@given(rows=rows, piece_bytes=st.sampled_from([5, 40, 1 << 18]))
def test_every_row_is_listed_or_counted(listed, monkeypatch, name, rows, piece_bytes):
    monkeypatch.setattr(text, "_PIECE_BYTES", piece_bytes)
    found, tally = listed(name, WRITERS[name](rows))
    skips = sum(count for reason, count in tally.skipped.items() if reason not in tally.about_values)
    assert len(found) + skips == len(rows)
    assert list(found) == list(read([loc for loc, _, _ in rows])[0])
