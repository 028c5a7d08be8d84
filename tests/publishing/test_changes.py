"""The shortcut that compares files by their bytes finds what comparing every entry finds."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support.runs import URL, changes_in, from_rows

from hugesitemap.adapters.sitemap_lxml import comparison
from hugesitemap.domain.publishing import shards

VALUES = st.sampled_from([{}, {"lastmod": "2026-01-01"}, {"lastmod": "2026-01-02"}, {"images": ["/é&.png"]}])
NUMBERS = st.integers(0, 150)


@settings(max_examples=60)
@given(
    st.dictionaries(NUMBERS, VALUES | st.none(), max_size=12),
    st.tuples(NUMBERS, st.integers(0, 50), VALUES | st.none()),
    st.sampled_from([1, 300, 2000]),
    st.sampled_from(["sitemap.xml", "sitemap.xml.gz"]),
)
def test_changes_are_the_true_difference(monkeypatch, scattered, stretch, block_bytes, name):
    monkeypatch.setattr(comparison, "_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(comparison, "_STRETCH_BYTES", 900)
    monkeypatch.setattr(shards, "PIECE_ENTRIES", 7)
    start, length, values = stretch
    before = {f"?p={number:03}&q": {} for number in range(10, 140, 2)}
    edits = dict.fromkeys(range(start, start + length), values) | scattered
    edited = before | {f"?p={number:03}&q": values for number, values in edits.items()}
    after = {path: values for path, values in edited.items() if values is not None}
    expected = [(URL + path, "removed") for path in before if path not in after]
    expected += [(URL + path, "added") for path in after if path not in before]
    expected += [(URL + path, "changed") for path in after if before.get(path, after[path]) != after[path]]
    with tempfile.TemporaryDirectory() as folder:

        def run(site, **more):
            rows = [{"loc": URL + path, **values} for path, values in site.items()]
            return from_rows(
                Path(folder, name), rows, max_urls=20, gzip_level=1, state_dir=folder, allow_shrink=True, **more
            )

        run(before)
        for dry_run in (True, False):
            changes = Path(folder, f"{dry_run}.jsonl")
            result = run(after, dry_run=dry_run, changes_path=changes)
            assert changes_in(changes) == sorted(expected)
            assert (
                result.change_examples.get("changed", [])
                == [loc for loc, kind in sorted(expected) if kind == "changed"][:5]
            )
