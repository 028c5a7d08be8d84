"""Whatever happened before, a run publishes what a fresh run would and reports the true difference."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from support.runs import URL, changes_in, from_rows, snapshot
from support.sitemaps import fields_by_loc, parse, published, url_files

from hugesitemap import Section

PATHS = st.builds("/{}/{:02}".format, st.sampled_from("abc"), st.integers(0, 20))
DATES = st.sampled_from([None, "2025-01-01", "2026-02-02T10:00:00Z", "2026-02-02T10:30:00+02:00"])
SECTIONS = [[], [Section("a", "/a/")], [Section("a", "/b/"), Section("news", "[02468]$", max_urls=3, priority=0.9)]]


class Crash(BaseException):
    pass


class NightlyRuns(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.out = self.folder / "out"
        self.rows = {"/": None}
        self.settings = {"max_urls": 4, "gzip": False, "sections": [], "delta_keep": None, "gzip_level": 1}
        self.damaged = False

    def teardown(self):
        shutil.rmtree(self.folder)

    def generate(self, output, **more):
        rows = [{"loc": loc, "lastmod": date} for loc, date in self.rows.items()]
        return from_rows(output, rows, state_dir=self.folder / "state", allow_shrink=True, **self.settings | more)

    def entry_points(self):
        names = ["sitemap.xml", "sitemap.xml.gz"][:: -1 if self.settings["gzip"] else 1]
        return [self.out / name for name in names if (self.out / name).exists()]

    @rule(rows=st.dictionaries(PATHS, DATES, min_size=1, max_size=25))
    def add_or_edit(self, rows):
        self.rows.update(rows)

    @rule(start=PATHS, count=st.integers(1, 12))
    def delete(self, start, count):
        for path in sorted(path for path in self.rows if path >= start)[:count]:
            del self.rows[path]

    @rule(
        change=st.sampled_from(
            [("max_urls", size) for size in (1, 4, 7, 100)]
            + [("gzip", False), ("gzip", True), ("gzip_level", 2), ("delta_keep", 2), ("delta_keep", 9)]
            + [("delta_keep", None), *(("sections", each) for each in SECTIONS)]
        )
    )
    def change_a_setting(self, change):
        self.settings.update([change])

    @rule(garbage=st.booleans())
    def lose_the_state(self, garbage):
        for path in self.folder.glob("state/*.sqlite"):
            path.write_bytes(b"garbage" * 99) if garbage else path.unlink()

    @precondition(lambda self: self.entry_points() and not self.damaged)
    @rule(which=st.integers(0, 99), how=st.sampled_from(["delete", "truncate", "edit"]))
    def damage_a_file(self, which, how):
        files = [*url_files(self.entry_points()[0]), self.entry_points()[0]]
        path = files[which % len(files)]
        data = path.read_bytes()
        if how == "delete":
            path.unlink()
        else:
            path.write_bytes(
                data[:-30] if how == "truncate" else data.replace(b"/a/0", b"/c/0").replace(b"2025", b"2024")
            )
        self.damaged = True

    @precondition(lambda self: not self.damaged)
    @rule(step=st.integers(0, 7))
    def crash_while_publishing(self, step):
        lasting = {URL + path[1:] for path in self.rows}
        entry_points = self.entry_points()
        lasting = {path: lasting & set(published(path)) for path in entry_points}
        calls, replace = iter(range(step)), os.replace

        def replace_or_crash(source, target):
            if Path(target).parent.name == "out" and next(calls, None) is None:
                raise Crash
            replace(source, target)

        with mock.patch("os.replace", replace_or_crash), suppress(Crash):
            self.generate(self.out / "sitemap.xml")
        for path, urls in lasting.items():
            assert urls <= set(published(path))

    @rule()
    def run(self):
        before = None if self.damaged else self.all_entries()
        changes = self.folder / "changes.jsonl"
        changes.unlink(missing_ok=True)
        result = self.generate(self.out / "sitemap.xml", changes_path=changes)
        self.damaged = False

        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        fresh = published(self.generate(self.folder / "fresh" / "sitemap.xml", max_urls=100).paths_written[-1])
        for entry_point in self.entry_points():
            assert published(entry_point) == fresh
        assert all(len(entries) == 1 for entries in self.all_entries().values())
        assert set(self.out.iterdir()) == set(result.paths_written)
        self.check_deltas(fresh)
        if before is not None:
            expected = [(loc, "removed") for loc in before if loc not in fresh]
            expected += [(loc, "added") for loc in fresh if loc not in before]
            expected += [(loc, "changed") for loc in fresh if loc in before and fresh[loc] not in before[loc]]
            assert changes_in(changes) == sorted(expected)
            assert result.added + result.changed + result.removed == len(expected)

        settled = snapshot(self.out)
        assert self.generate(self.out / "sitemap.xml").status == "unchanged"
        assert snapshot(self.out) == settled

    def all_entries(self):
        """After a crash a URL may stand twice."""
        entries = {}
        for path in url_files(self.entry_points()[0]) if self.entry_points() else []:
            for loc, fields in fields_by_loc(parse(path)).items() if "-delta-" not in path.name else ():
                entries.setdefault(loc, []).append(fields)
        return entries

    def check_deltas(self, fresh):
        deltas = [path for path in url_files(self.entry_points()[0]) if "-delta-" in path.name]
        listed = [item for path in deltas for item in fields_by_loc(parse(path)).items()]
        assert all(fresh.get(loc) == fields for loc, fields in listed)
        assert len(dict(listed)) == len(listed)
        assert len({path.name[:29] for path in deltas}) <= (self.settings["delta_keep"] or 0)


TestNightlyRuns = NightlyRuns.TestCase
TestNightlyRuns.settings = settings(max_examples=int(os.environ.get("HISTORIES", 30)), stateful_step_count=30)
