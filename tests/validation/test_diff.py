import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.validation import SITE, index, link, url, urlset, write_set

from hugesitemap.application.diff import FIELDS, differences
from hugesitemap.domain.sitemap.batch import Batch


def dated(path, lastmod, more=""):
    return url(path, f"<lastmod>{lastmod}</lastmod>{more}")


@pytest.fixture
def sets(tmp_path):
    old = urlset(dated("/a", "2024-01-01"), url("/b"), dated("/caf%c3%a9", "2024-01-01T05:00:00Z"), url("/gone"))
    new = {
        "new/sitemap.xml": index("2.xml", "1.xml"),
        "new/1.xml": urlset(dated("/café", "2024-01-01T06:00:00+01:00"), url("/new,1")),
        "new/2.xml": urlset(url("/b", link("en", "/b")), dated("/a", "2024-02-02", "<priority>1</priority>")),
    }
    write_set(tmp_path, {"old.xml": old, **new})


def test_added_changed_and_removed_in_every_format(cli, sets):
    run = cli("diff", "old.xml", "new")
    assert (run.status, run.err) == (1, "")
    assert run.out.splitlines() == [
        f"~ {SITE}/a  lastmod: 2024-01-01 -> 2024-02-02  priority: none -> 1.0",
        f'~ {SITE}/b  alternates: none -> {{"en": "{SITE}/b"}}',
        f"- {SITE}/gone",
        f"+ {SITE}/new,1",
        "1 added, 2 changed, 1 removed; from 4 URLs to 4.",
    ]
    rows = list(csv.reader(io.StringIO(cli("diff", "old.xml", "new", "--format", "csv").out)))
    assert [rows[0], rows[1], rows[4]] == [
        ["change", "loc", "fields", "old", "new"],
        ["changed", f"{SITE}/a", "lastmod; priority", "2024-01-01; ", "2024-02-02; 1.0"],
        ["added", f"{SITE}/new,1", "", "", ""],
    ]
    lines = cli("diff", "old.xml", "new", "--format", "jsonl").out.splitlines()
    assert list(map(json.loads, lines[1:3])) == [
        {
            "change": "changed",
            "loc": f"{SITE}/b",
            "old": {"alternates": None},
            "new": {"alternates": {"en": f"{SITE}/b"}},
        },
        {"change": "removed", "loc": f"{SITE}/gone"},
    ]


@pytest.mark.parametrize("kind", ["txt", "csv", "jsonl"])
def test_a_set_equals_its_own_list(kind, cli, sets, tmp_path):
    (tmp_path / f"list.{kind}").write_text(cli("urls", "new", "--format", kind).out, encoding="utf-8")
    run = cli("diff", "new", f"list.{kind}")
    assert (run.status, run.out) == (0, "No differences in 4 URLs.\n")
    assert ("was not compared" in run.err) == (kind == "txt")


def test_the_flags_that_a_lists_errors_name_are_taken(cli, tmp_path):
    (tmp_path / "moves").write_bytes(f"From;To;lastmod\n{SITE}/old;{SITE}/é;03/04/2024\n".encode("cp1252"))
    (tmp_path / "sitemap.xml").write_text(urlset(dated("/%C3%A9", "2024-04-03")))
    flags = ["--list-format", "csv"]
    for needed in (["--encoding", "cp1252"], ["--column", "loc=To"], ["--date-format", "%d/%m/%Y"]):
        assert needed[0] in cli("diff", "moves", "sitemap.xml", *flags).err
        flags += needed
    assert cli("diff", "moves", "sitemap.xml", *flags).out == "No differences in 1 URL.\n"


def test_paths_need_their_site(cli, tmp_path):
    write_set(tmp_path, {"s.xml": urlset(url("/a")), "paths.txt": "/a\n"})
    assert "Name their site with --base-url" in cli("diff", "s.xml", "paths.txt").err
    assert cli("diff", "s.xml", "paths.txt", "--base-url", SITE).status == 0


def test_a_live_site_against_a_file(cli, server, tmp_path):
    server.pages |= {"/robots.txt": "Sitemap: /s.xml", "/s.xml": urlset(url("/a"), url("mailto:x"))}
    run = cli("diff", server.url, write_set(tmp_path, urlset(url("/a"), url("/b"))))
    assert run.out.splitlines()[0] == f"+ {SITE}/b"
    assert "1 not compared: invalid url" in run.err


def test_an_index_and_a_table_on_the_web(cli, server):
    server.pages |= {
        "/i.xml": index("s", site=server.url),
        "/s": urlset(url()),
        "/export?as=csv": f"id,loc\n1,{SITE}/a",
    }
    assert cli("diff", f"{server.url}/i.xml", f"{server.url}/export?as=csv").out == "No differences in 1 URL.\n"


def test_a_side_that_cannot_be_read_whole_gives_no_differences(cli, sets, tmp_path):
    (tmp_path / "new" / "1.xml").unlink()
    run = cli("diff", "old.xml", "new")
    assert (run.status, run.out, "1.xml" in run.err) == (1, "", True)


ENTRIES = st.dictionaries(st.text("ab", min_size=1, max_size=3), st.sampled_from(["", "2024-01-01", "2025-01-01"]))


@given(ENTRIES, ENTRIES, st.integers(1, 4), st.integers(1, 4))
def test_differences_do_not_depend_on_where_batches_end(old, new, old_size, new_size):
    def batches(entries, size):
        whole = Batch(sorted(entries), [entries[loc] for loc in sorted(entries)])
        return (whole[start : start + size] for start in range(0, len(whole), size))

    found = [each[:2] for part in differences(batches(old, old_size), batches(new, new_size), FIELDS) for each in part]
    assert found == [
        ("added" if loc not in old else "removed" if loc not in new else "changed", loc)
        for loc in sorted(old | new)
        if old.get(loc) != new.get(loc)
    ]
