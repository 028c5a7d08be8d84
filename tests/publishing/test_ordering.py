import re
import tempfile
from contextlib import closing
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.runs import URL, from_rows
from support.sitemaps import parse

from hugesitemap import GenerateRequest, Section, generate_sitemap
from hugesitemap.adapters.workers import disk_sort
from hugesitemap.application.ordering import merge
from hugesitemap.application.sources import SourceFacts
from hugesitemap.domain.sections import Router
from hugesitemap.domain.sitemap.batch import Batch
from hugesitemap.domain.sitemap.dates import newest, seconds_of
from hugesitemap.domain.tally import Tally

DATES = st.sampled_from(
    ["", "2026-01-02", "2026-01-01T23:00:00-05:00", "2026-01-02T03:00:00Z", "2026-01-02T09:00:00+09:00"]
)


@given(st.lists(st.lists(st.text("ab\t", max_size=6))), st.integers(1, 600))
def test_the_disk_sort_sorts_through_any_number_of_passes(monkeypatch, chunks, run_bytes):
    monkeypatch.setattr(disk_sort, "_MOST_RUNS", 3)
    monkeypatch.setattr(disk_sort, "_MOST_RUNS_IN_ONE_PASS", 5)
    monkeypatch.setattr(disk_sort, "_MERGE_BYTES", 24)
    with closing(disk_sort.DiskSorter(run_bytes)) as sorter:
        for chunk in chunks:
            sorter.add(chunk)
        for _ in range(2):
            assert list(chain(*sorter.sorted_chunks())) == sorted(chain(*chunks))


@given(st.lists(st.dictionaries(st.text("ab/", min_size=1, max_size=3), DATES), max_size=4), st.integers(1, 5))
def test_merging_keeps_each_url_once_with_its_newest_date(sources, size):
    batches = [Batch.from_lines(sorted(f"{loc}\t{date}\t\t\t" for loc, date in rows.items())) for rows in sources]
    streams = [iter([batch[start : start + size] for start in range(0, len(batch), size)]) for batch in batches]
    merged = [pair for batch in merge(streams, Tally()) for pair in zip(batch.locs, batch.lastmods, strict=True)]
    assert [(loc, seconds_of(date)) for loc, date in merged] == [
        (loc, max(seconds_of(rows[loc]) for rows in sources if loc in rows)) for loc in sorted(set(chain(*sources)))
    ]


@given(st.lists(DATES, min_size=1))
def test_newest_compares_instants_not_text(dates):
    assert seconds_of(newest(dates)) == max(map(seconds_of, dates))


ROWS = st.fixed_dictionaries(
    {
        "loc": st.sampled_from(["/a", "/b"]),
        "lastmod": DATES,
        "images": st.lists(st.sampled_from(["/1.png", "/2.png", "/3.png"]), unique=True),
        "alternates": st.dictionaries(st.sampled_from(["de", "fr"]), st.sampled_from(["/x", "/y"])),
    }
)


@given(st.lists(ROWS, min_size=1, max_size=8), st.randoms(), st.integers(1, 4))
def test_duplicates_pool_their_extensions_in_any_order(monkeypatch, rows, chance, chunk_lines):
    def written(rows):
        with tempfile.TemporaryDirectory() as folder:
            result = from_rows(Path(folder, "sitemap.xml"), rows, state_dir=folder)
            assert result.url_count + result.skipped.get("duplicate", 0) == len(rows)
            return result.paths_written[-1].read_bytes()

    xml = written(rows)
    for entry in etree.fromstring(xml):
        same = [row for row in rows if entry[0].text.endswith(row["loc"])]
        images = [image.text.removeprefix(URL[:-1]) for image in entry.iterfind("{*}image/{*}loc")]
        assert sorted(images) == sorted({image for row in same for image in row["images"]})
        languages = [link.get("hreflang") for link in entry.iterfind("{*}link")]
        assert sorted(languages) == sorted({language for row in same for language in row["alternates"]})
    with monkeypatch.context() as patched:
        patched.setattr(disk_sort, "_CHUNK_LINES", chunk_lines)
        assert written(chance.sample(rows, len(rows))) == xml


def test_sources_pool_videos_and_keep_to_the_limit_on_images(tmp_path):
    def video(name):
        return {"title": name, "description": name, "thumbnail_loc": "/t.png", "content_loc": f"/{name}.mp4"}

    pages = [{"loc": "/a", "lastmod": "2026-01-01", "priority": 0.9, "videos": [video("one"), video("two")]}]
    media = [{"loc": "/a", "videos": [video("two"), video("three")]}]
    media += [{"loc": "/a", "images": [f"/{number}.png"]} for number in range(1_003)]
    result = generate_sitemap(GenerateRequest(URL, tmp_path / "sitemap.xml", sources=[pages, media]))
    (entry,) = parse(tmp_path / "sitemap.xml")
    assert (entry.findtext("{*}priority"), len(entry.findall("{*}video"))) == ("0.9000", 3)
    assert (len(entry.findall("{*}image")), result.skipped["too_many_images"]) == (1_000, 3)


EXPRESSIONS = [
    "a",
    "b/",
    "^https://x/a",
    "a$",
    "(a|b)(b)",
    "a(?!b)",
    "(?<=b)a",
    "",
    "[ab]{3}",
    r"(.)\1$",
    "(?i)AB",
    None,
]


@given(st.lists(st.sampled_from(EXPRESSIONS), max_size=6), st.sets(st.text("ab/", max_size=4), min_size=1))
def test_the_first_section_that_matches_takes_a_url(expressions, paths):
    sections = [Section(f"s{number}", expression) for number, expression in enumerate(expressions)]
    locs = sorted(f"https://x/{path}" for path in paths)
    routed = {loc: name for name, share in Router(sections).route(Batch(locs)) for loc in share.locs}
    assert routed == {
        loc: next((each.name for each in sections if each.match is not None and re.search(each.match, loc)), "")
        for loc in locs
    }


@pytest.mark.parametrize("count", [2, 9])
def test_sources_fill_their_own_sections_and_end_one_by_one(tmp_path, count):
    opened = []

    class Keyed:
        def __init__(self, number):
            self.facts = SourceFacts(f"key {number}", f"key {number}", section=f"key{number}")
            self._locs = sorted([f"{URL}shared", *(f"{URL}{page}/{number}" for page in range(700))])

        def batches(self, workspace):
            assert not opened
            opened.append(self)
            yield Batch(self._locs)
            opened.remove(self)

    sections = [Section("matching", "/1"), *(Section(f"key{number}") for number in range(count))]
    sources = [*map(Keyed, range(count)), ["/1", "/2"]]
    result = generate_sitemap(GenerateRequest(URL, tmp_path / "sitemap.xml", sources=sources, sections=sections))
    expected = {"": 1, "matching": 1} | {f"key{number}": 700 + (number == 0) for number in range(count)}
    assert {file.section: file.url_count for file in result.files[:-1]} == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_sections_of_a_large_site_each_get_their_urls_in_order(tmp_path, jobs):
    paths = [f"{number % 11}/{number % 7}/{number}" for number in range(60_000)]
    sections = [Section(f"s{digit}", f"/{digit}/") for digit in range(6)]
    request = GenerateRequest(URL, tmp_path / "sitemap.xml", sources=[paths], sections=sections, jobs=jobs)
    listed = {
        file.section: re.findall("<loc>(.*?)</loc>", file.path.read_text())
        for file in generate_sitemap(request).files[:-1]
    }
    expected = {}
    for loc in sorted(URL + path for path in paths):
        expected.setdefault(next((each.name for each in sections if each.match in loc), ""), []).append(loc)
    assert listed == expected
