from contextlib import closing
from itertools import chain

from hypothesis import given
from hypothesis import strategies as st

from hugesitemap.adapters.workers import disk_sort
from hugesitemap.application.ordering import merge
from hugesitemap.domain.sitemap.batch import Batch
from hugesitemap.domain.sitemap.dates import newest, seconds_of
from hugesitemap.domain.tally import Tally

DATES = st.sampled_from(
    ["", "2026-01-02", "2026-01-01T23:00:00-05:00", "2026-01-02T03:00:00Z", "2026-01-02T09:00:00+09:00"]
)


@given(st.lists(st.lists(st.text("ab\t", max_size=6))), st.integers(1, 600))
def test_the_disk_sort_sorts_through_any_number_of_passes(monkeypatch, chunks, run_bytes):
    monkeypatch.setattr(disk_sort, "_MOST_RUNS", 3)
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
