import csv
import gzip
import io
import json
import sys
from itertools import permutations

import pytest
from support.rows import SITE, read

from hugesitemap.adapters.sources.lists import ListSource
from hugesitemap.domain.errors import ConfigurationError, SourceError
from hugesitemap.domain.sitemap.extensions import NAMESPACES

PAGES = {"/caf%C3%A9": {"lastmod": "2026-03-24", "priority": "0.8000"}, "/s?q=a,b&c=2": {}}
BARE = {path: {} for path in PAGES}
CSV = 'loc,lastmod,priority\n/café,2026-03-24,0.8\n"/s?q=a,b&c=2",,\n'
JSONL = '{"loc": "/café", "lastmod": "2026-03-24", "priority": 0.8}\n{"loc": "/s?q=a,b&c=2"}\n'
TEXT = f"{SITE}/café\n/s?q=a,b&c=2\n"
FIRST = f"<url><loc>{SITE}/café</loc><lastmod>2026-03-24</lastmod><priority>0.8</priority></url>"
SECOND = f"<url><loc>{SITE}/s?q=a,b&amp;c=2</loc></url>"


def xml(root, body):
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{body}</{root}>'


def index(*names):
    return xml("sitemapindex", "".join(f"<sitemap><loc>{SITE}/{name}</loc></sitemap>" for name in names))


CLEAN = [
    ("a.csv", CSV, PAGES),
    ("a.jsonl", JSONL, PAGES),
    ("a.json", json.dumps([*map(json.loads, JSONL.splitlines())], indent=1), PAGES),
    ("a.txt", TEXT, BARE),
    ("a.xml", xml("urlset", f"\n{FIRST}\n{SECOND}\n"), PAGES),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("name", "text", "expected"), CLEAN, ids=[each[0] for each in CLEAN])
@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text, id="clean"),
        pytest.param(lambda text: "\ufeff" + text.replace("\n", "\r\n"), id="windows"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="old-mac"),
        pytest.param(lambda text: "\n" + text.replace("\n", "\n\n \n"), id="blank-lines"),
        pytest.param(str.rstrip, id="no-last-newline"),
    ],
)
def test_every_format_reads_the_same_however_it_was_saved_or_sent(
    listed, monkeypatch, name, text, expected, saved, encoding
):
    data = saved(text).replace("\ufeff", "\ufeff" * (encoding == "utf-8")).encode(encoding)
    results = [listed(name, data), listed(name.upper() + ".gz", gzip.compress(data))]
    for piped in (data, gzip.compress(data)):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        results.append(read(ListSource("-")))
    assert [(found, tally.skipped) for found, tally in results] == [(expected, {})] * 4


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("URL;Last Modified;PRIORITY\n/café;24.03.2026;0,8\n/s?q=a,b&c=2;;\n", id="german-spreadsheet"),
        pytest.param("sep=;\npath;lastmod;priority\n/café;3/24/2026;80%\n;;\n/s?q=a,b&c=2\n", id="sep-line"),
        pytest.param("priority\turl\tlastmod\n.8\t/café\t24 Mar 2026\n\t/s?q=a,b&c=2\t\n", id="tabs"),
        pytest.param(f"All pages,,\nURL,{SITE},\n,,\n{CSV},,\n", id="title-rows"),
        pytest.param('"Address", "lastmod", "priority"\n"/café", "2026-03-24", "0.8"\n"/s?q=a,b&c=2"', id="quoted"),
        pytest.param(CSV.replace("\n", ",,\n"), id="empty-columns"),
        pytest.param(CSV.replace("0.8\n", "0.8\n\ufeffloc,lastmod,priority\n"), id="two-files-joined"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_table_reads_as_spreadsheets_export_it(listed, name, text):
    found, tally = listed(name, text)
    headings = len([line for line in text.splitlines() if line.strip(",;")]) - 3
    assert (found, tally.skipped, tally.warnings) == (PAGES, {"heading": headings} if headings else {}, [])


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "url\n" + TEXT,
        "Report\nURL\n" + TEXT,
        "\nLinks\n" + TEXT,
        f"\u200b{SITE}/café\u200b\n/s?q=a,b&c=2  # the search\n",
        f'Name,Address,Website\nA,Hauptstr.,{SITE}/café\nB,1 High Street,"{SITE}/s?q=a,b&c=2"\n',
        f'URL,Title,Canonical URL,Type\n{SITE}/café,"\'=1,\n2",{SITE}/x,text/html\n"{SITE}/s?q=a,b&c=2",,,text/html\n',
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_lone_column_and_the_table_of_a_crawl_are_lists_of_urls(listed, name, text):
    assert listed(name, text)[0] == BARE


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_pages_are_not_taken_for_a_title_or_a_header(listed, name):
    for lines in [*permutations(["about", "team", "address", "/contact"]), ("about", "/team", "/address", "/contact")]:
        found, tally = listed(name, "\n".join(lines))
        assert (list(found), tally.skipped) == (["/about", "/address", "/contact", "/team"], {})


def test_a_url_may_hold_a_date_or_other_urls(listed):
    found, _ = listed("a.txt", f"/Minutes 2026-01-01\n/merge?of={SITE}/a,{SITE}/b\n")
    assert list(found) == ["/Minutes%202026-01-01", f"/merge?of={SITE}/a,{SITE}/b"]
    assert list(listed("a.txt", "/Minutes 2026-01-01", format="txt")[0]) == ["/Minutes%202026-01-01"]


def test_a_word_above_paths_is_listed_and_pointed_out(listed):
    found, tally = listed("a.csv", "slug\n/a\n/b\n")
    assert list(found) == ["/a", "/b", "/slug"]
    assert "--column loc=slug" in tally.notes[0]
    assert list(listed("a.csv", "slug\n/a\n/b\n", columns={"loc": "slug"})[0]) == ["/a", "/b"]


def test_the_frame_that_psql_prints_is_counted(listed):
    found, tally = listed("a.txt", " path \n------\n /a\n /b\n(2 rows)\n")
    assert (list(found), tally.skipped) == (["/a", "/b"], {"invalid_url": 2})


def test_among_absolute_urls_a_bare_word_is_no_path_wherever_it_stands(listed):
    urls = "".join(f"{SITE}/{'x' * 200}/{number}\n" for number in range(6_000))
    found, tally = listed("a.txt", f"Links\n{urls}shop/hats\nhtt\nMemoryError\n")
    assert (len(found), tally.skipped) == (6_001, {"bare_word": 3})
    assert tally.examples["bare_word"] == [
        "a.txt, line 1: Links",
        "a.txt, line 6003: htt",
        "a.txt, line 6004: MemoryError",
    ]


def test_a_few_absolute_urls_do_not_cost_a_list_its_slugs(listed):
    found, tally = listed("a.txt", f"{SITE}/b\n{SITE}/c\na\nb\nd\n")
    assert (list(found), tally.skipped) == (["/a", "/b", "/c", "/d"], {"duplicate": 1})


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (f'Top pages,Clicks,CTR\n{SITE}/café,12,3%\n"{SITE}/s?q=a,b&c=2",7,1%\n', {}),
        (f"Report;;\nRank;Seite;Titel\n1;{SITE}/café;Café\n2;{SITE}/s?q=a,b&c=2;Suche\n", {"heading": 1}),
        ("Page path\tViews\n/café\t12\n/s?q=a,b&c=2\t7\n", {"heading": 1}),
        (f"Top pages\n{TEXT}", {"invalid_url": 1}),
    ],
)
def test_a_table_with_no_known_header_is_read_by_its_one_column_of_urls(listed, name, text, skipped):
    found, tally = listed(name, text)
    assert (found, tally.skipped) == (BARE, skipped)


def test_with_two_columns_of_urls_the_message_names_the_flag(listed):
    text = f"Source,Destination,Seen\n{SITE}/a,{SITE}/b,2026-01-02\n"
    with pytest.raises(SourceError, match=r"'Source' and 'Destination' hold URLs.*--column loc=NAME"):
        listed("a.csv", text)
    found, tally = listed("a.csv", text, columns={"loc": "Destination"})
    assert found == {"/b": {}}
    assert "the dates under 'Seen' are not used" in tally.notes[0]


def test_a_crawlers_export_lists_only_its_indexable_pages(listed):
    found, tally = listed(
        "internal_all.csv",
        f"""Address,Content Type,Status Code,Status,Indexability,Indexability Status
{SITE}/,text/html,200,OK,Indexable,
{SITE}/gone,text/html,404,Not Found,Non-Indexable,Client Error
{SITE}/old,text/html,301,Moved Permanently,Non-Indexable,Redirected
{SITE}/cart,text/html,200,OK,Non-Indexable,noindex
{SITE}/admin,,0,Blocked by robots.txt,Non-Indexable,Blocked by robots.txt
""",
    )
    assert (list(found), tally.skipped) == (["/"], {"error_status": 2, "redirect": 1, "not_indexable": 1})


@pytest.mark.parametrize(
    "feed",
    [
        f'<rss version="2.0"><channel><link>{SITE}/</link><item><link>{SITE}/a</link>'
        "<pubDate>Tue, 24 Mar 2026 05:06:07 GMT</pubDate></item></channel></rss>",
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{SITE}/a"/>'
        "<updated>2026-03-24T05:06:07Z</updated></entry></feed>",
    ],
)
def test_a_feed_is_a_list(listed, feed):
    assert listed("feed", feed)[0] == {"/a": {"lastmod": "2026-03-24T05:06:07Z"}}


def test_a_long_cell_is_read_and_the_host_programs_limit_is_left_alone(listed):
    limit, images = csv.field_size_limit(), [f"{SITE}/{'x' * 200}{number}.jpg" for number in range(1_000)]
    assert listed("a.csv", f'loc,images\n/a,"{",".join(images)}"')[0] == {"/a": {"images": images}}
    assert csv.field_size_limit() == limit < len("".join(images))


def test_a_sitemaps_own_elements_are_mended_like_any_rows(listed):
    spaces = " ".join(f'xmlns:{prefix}="{namespace}"' for prefix, namespace in NAMESPACES.items())
    found, tally = listed(
        "a.xml",
        f"""<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" {spaces}><url><loc>{SITE}/a</loc>
        <xhtml:link rel="alternate" hreflang="en_GB" href="/é"/><xhtml:link rel="amphtml" href="/amp"/>
        <image:image><image:title>T</image:title><image:loc>/i.jpg</image:loc></image:image>
        <video:video><video:player_loc autoplay="1">/p</video:player_loc><video:description>D</video:description>
        <video:title>T</video:title><video:thumbnail_loc>/t</video:thumbnail_loc></video:video>
        <news:news><news:title>No publication</news:title></news:news></url></urlset>""",
    )
    video = {"thumbnail_loc": f"{SITE}/t", "title": "T", "description": "D", "player_loc": f"{SITE}/p"}
    assert found["/a"] == {"images": [f"{SITE}/i.jpg"], "videos": [video], "alternates": {"en-GB": f"{SITE}/%C3%A9"}}
    assert tally.skipped == {"unused_tag": 3, "invalid_news": 1}


def test_columns_renames_a_header_or_stands_in_for_one(listed):
    renamed = CSV.replace("loc,lastmod", "Seite,Geändert")
    assert listed("a.csv", renamed, columns={"loc": "seite", "lastmod": "Geändert"})[0] == PAGES
    assert listed("a.csv", CSV.partition("\n")[2], columns=["url", "lastmod", "priority"])[0] == PAGES
    assert listed("a.jsonl", JSONL.replace('"loc"', '"href"'), columns={"loc": "href"})[0] == PAGES


def test_encoding_and_date_format_are_obeyed(listed):
    text = "loc,lastmod\n/café,03/04/2026\n/b,2026-01-02\n/c,04/25/2026\n"
    found, tally = listed("a.csv", text.encode("utf-16"), encoding="utf-16", date_format="%d/%m/%Y")
    assert found == {"/caf%C3%A9": {"lastmod": "2026-04-03"}, "/b": {"lastmod": "2026-01-02"}, "/c": {}}
    assert tally.examples == {"invalid_lastmod": ["a.csv, line 4: 04/25/2026"]}


def test_a_file_that_is_not_in_the_named_encoding_is_refused(listed):
    with pytest.raises(SourceError, match="line 1 is not UTF-16 text"):
        listed("a.txt", "/a\n/b\n", encoding="utf-16")


def test_a_bad_value_is_counted_with_its_line_deep_in_a_file(listed):
    rows = "".join(f'/page-{number},,"two\nlines"\n' for number in range(20_000))
    found, tally = listed("a.csv", f"Title\n\nloc,lastmod,note\n{rows}/x,soon,\n,2026-01-01,\n/a,b,2026-01-01,c\n")
    assert len(found) == 20_001
    assert tally.examples == {
        "invalid_lastmod": ["a.csv, line 40004: soon"],
        "heading": ["a.csv, line 1: Title"],
        "missing_url": ["a.csv, line 40005: no URL"],
        "too_many_cells": ["a.csv, line 40006: /a,b,2026-01-01,c"],
    }


def test_a_misspelt_column_is_pointed_out(listed):
    _, tally = listed("a.csv", CSV.replace("priority", "prioriy"))
    assert tally.warnings == ["a.csv, line 1: the column 'prioriy' is not used. Did you mean 'priority'?"]


def test_json_lines_in_the_shape_of_npm_sitemap_are_read(listed):
    video = {"thumbnail_loc": f"{SITE}/t", "title": "T", "description": "D", "player_loc": f"{SITE}/p"}
    news = {"publication": {"name": "N", "language": "en"}, "publication_date": "2026-12-31", "title": "T"}
    item = {
        "url": "/a",
        "img": {"url": "/i.jpg"},
        "video": video,
        "news": news,
        "links": [{"lang": "de", "url": "/de"}],
    }
    found, _ = listed(
        "a.jsonl", json.dumps(item) + '\n"/b"\n{"url": "/c", "img": "/c.jpg", "lastmodISO": "2026-01-02"}'
    )
    assert found == {
        "/a": {"images": [f"{SITE}/i.jpg"], "videos": [video], "news": news, "alternates": {"de": f"{SITE}/de"}},
        "/b": {},
        "/c": {"lastmod": "2026-01-02", "images": [f"{SITE}/c.jpg"]},
    }


def test_an_index_stands_for_its_children_but_not_its_deltas(listed, tmp_path):
    (tmp_path / "en").mkdir()
    (tmp_path / "en" / "a b.xml").write_text(xml("urlset", FIRST), encoding="utf-8")
    (tmp_path / "b.xml.gz").write_bytes(gzip.compress(xml("urlset", SECOND).encode()))
    names = "maps/en/a%20b.xml", "maps/b.xml.gz", "sitemap-delta-20260101-000000-1.xml.gz"
    assert listed("index.xml", index(*names))[0] == PAGES


def test_an_index_cannot_name_a_file_outside_its_folder(listed, tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "private.xml").write_text(xml("urlset", SECOND))
    for name in ("../private.xml", "..%2Fprivate.xml", "%2E%2E/private.xml"):
        with pytest.raises(SourceError, match="no such file beside the index"):
            listed("maps/index.xml", index(name))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.encode("cp1252"), "a.csv, line 2 is not UTF-8 text.*encoding"),
        ("a.txt", TEXT.encode("utf-16-le"), "a.txt.* not UTF-8 text.*--encoding"),
        ("a.txt", "/a\n".encode("utf-16-le"), "a.txt has a NUL character.*--encoding"),
        # The first bytes name the test, and every worker must find the same name.
        ("a.txt.gz", gzip.compress(TEXT.encode(), mtime=0)[:-9], "cut short"),
        ("a.txt", "/a\n" + "x" * 5_000_000, "line 2 is over"),
        ("a.csv", "slug,date\na,2026-01-01\n", "line 1 has no column named loc.*'slug', 'date'"),
        ("a.csv", "/a,2026-01-01\n", "no header row"),
        ("a.txt", "/a,2026-01-01\n/b,\n", "no header row"),
        ("a.txt", "/a|2026-01-01\n", "no header row"),
        ("a.txt", "/a|\n/b|0.8\n", "no header row"),
        ("a.txt", "/a,\n/b,\n/c\n", "no header row"),
        ("a.csv", "about,2026-01-01\n", "no header row"),
        ("a.csv", 'loc,title\n/a,fine\n/b,"open\n/c,lost\n', "line 3 has a quote"),
        ("a.csv", "loc,lastmod\n/a,03/04/2026\n", "line 2: 03/04/2026.*date_format"),
        ("a.jsonl", '{"loc": "/a"}\n{"loc": \n', "line 2 is not JSON Lines"),
        ("a.jsonl", '{"loc": "/a"}{"loc": "/b"}', "line 1 is not JSON Lines: Extra data"),
        ("a.jsonl", '{"loc": ' + "[" * 100_000, "too deep"),
        ("a.json", '[{"loc": "/a"}, {"loc": "/b"}', "item 2 is not JSON, or is cut short"),
        ("a.json", '["/a",]', "item 2 is not JSON.*a comma stands before"),
        ("a.json", '["/a"]["/b"]', "goes on after its array"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.json", '["' + "x" * 5_000_000 + '"]', "within the 4,194,304 characters"),
        ("a.json", '{\n "pages": ["/a"]}', "jq -c"),
        ("a.json", '{"urls": ["/a"]}', "an object around the rows.*jq -c"),
        ("a.json", '{"count": 1, "data": [{"url": "/a"}]}', "an object around the rows.*jq -c"),
        ("a.txt", "/a 2026-01-01\n/b  2026-01-02 05:06:07\n", "line 1 has a date after its URL"),
        ("a.csv", "<!doctype html><title>Log in</title>\nUsername", "HTML page"),
        ("a.xml", xml("urlset", FIRST)[:-4], "a.xml"),
        ("a.xml", index("missing.xml"), "missing.xml.*no such file beside the index"),
        ("a.xml", index("a.xml"), "leads back"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_whole_is_refused_with_the_cause(listed, name, content, message):
    with pytest.raises(SourceError, match=message):
        listed(name, content)


def test_a_missing_file_is_refused_and_an_empty_one_has_no_rows(listed):
    with pytest.raises(SourceError, match=r"cannot read gone\.txt"):
        read(ListSource("gone.txt"))
    assert [listed(name, text)[0] for name, text in (("a.txt", ""), ("a.csv", "loc\n"), ("a.jsonl", "\n"))] == [{}] * 3
    assert "a.txt is empty" in listed("a.txt", "")[1].warnings[0]


@pytest.mark.parametrize(
    "option",
    [
        *({"format": "cvs"}, {"encoding": "rot13"}, {"date_format": "DD/MM/YYYY"}, {"date_format": "%d/%M/%Y"}),
        *({"columns": {"Seite": "loc"}}, {"columns": ["lastmod"]}, {"command": ["both"]}),
    ],
)
def test_a_bad_option_is_a_configuration_error(option):
    with pytest.raises(ConfigurationError, match=next(iter(option))):
        ListSource("a.csv", **option)
