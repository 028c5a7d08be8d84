"""Whatever happened before, a run publishes what a fresh run would and reports the true difference."""

import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from support.buckets import new_home, port_of, refusal
from support.runs import URL, changes_in, from_rows
from support.sitemaps import fields_by_loc, parse, published, url_files

from hugesitemap import GenerateRequest, Section, SitemapError, generate_sitemap, update_sitemap
from hugesitemap.domain.errors import TryAgainError

PATHS = st.builds("/{}/{:02}".format, st.sampled_from("abc"), st.integers(0, 20))
DATES = st.sampled_from([None, "2025-01-01", "2026-02-02T10:00:00Z", "2026-02-02T10:30:00+02:00"])
SECTIONS = [[], [Section("a", "/a/")], [Section("a", "/b/"), Section("news", "[02468]$", max_urls=3, priority=0.9)]]


def as_rows(dates):
    return [{"loc": loc, "lastmod": date} for loc, date in dates.items()]


class Crash(BaseException):
    pass


class NightlyRuns(RuleBasedStateMachine):
    def __init__(self, scheme, monkeypatch):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.home = new_home(scheme, self.folder / "out", monkeypatch)
        self.out = self.folder / "out"
        """The published files, or a copy of them."""
        self.rows = {"/": None}
        self.published_rows = None
        """As of the last run that finished, while an update can build on it."""
        self.settings = {"max_urls": 4, "gzip": False, "sections": [], "delta_keep": None, "gzip_level": 1}
        self.damaged = False

    def teardown(self):
        shutil.rmtree(self.folder)
        self.home.close()

    def request(self, **more):
        return GenerateRequest(
            URL,
            self.home.url("sitemap.xml"),
            sources=[as_rows(self.rows)],
            state_dir=self.folder / "state",
            allow_shrink=True,
            **self.settings | more,
        )

    def look(self):
        if self.home.scheme != "folder":
            self.home.download(self.out)

    def versions(self):
        return {name: version for name, version in self.home.versions().items() if not name.startswith(".")}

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

    @rule()
    def move_to_a_new_machine(self):
        shutil.rmtree(self.folder / "state", ignore_errors=True)

    @precondition(lambda self: self.home.scheme != "folder")
    @rule()
    def the_service_starts_or_stops_failing(self):
        self.home.is_unsteady = not self.home.is_unsteady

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
            self.home.delete(path.name)
        else:
            edited = data.replace(b"/a/0", b"/c/0").replace(b"2025", b"2024")
            self.home.put(path.name, data[:-30] if how == "truncate" else edited)
        self.damaged, self.published_rows = True, None
        self.look()

    @precondition(lambda self: not self.damaged)
    @rule(step=st.integers(0, 7))
    def crash_while_publishing(self, step):
        lasting = {URL + path[1:] for path in self.rows}
        entry_points = self.entry_points()
        lasting = {path: lasting & set(published(path)) for path in entry_points}
        with self.stopping_after(step):
            generate_sitemap(self.request())
        self.published_rows = None
        self.look()
        # A first run that stopped before its index leaves what a lost index leaves.
        self.damaged = bool(self.versions()) and not self.entry_points()
        for path, urls in lasting.items():
            assert urls <= set(published(path))

    @contextmanager
    def stopping_after(self, steps):
        calls, rename = iter(range(steps)), os.replace

        def replace_or_crash(source, target):
            if Path(target).parent == self.out and next(calls, None) is None:
                raise Crash
            rename(source, target)

        def deny_in_the_end(request):
            is_a_step = request.method == "PUT" and request.key.startswith("sitemap")
            return refusal(403, "AccessDenied") if is_a_step and next(calls, None) is None else None

        if self.home.scheme == "folder":
            with mock.patch("os.replace", replace_or_crash), suppress(Crash):
                yield
        else:
            with mock.patch.object(self.home, "meddle", deny_in_the_end), suppress(SitemapError):
                yield

    @rule()
    def run(self):
        self.check(generate_sitemap)

    @rule()
    def two_machines_race(self):
        self.check(self.race)

    def race(self, request):
        """The other run starts while this one reads its rows, and gives way."""

        def rival(_):
            with pytest.raises(TryAgainError, match="another run"):
                generate_sitemap(replace(request, sources=[["/rival"]], state_dir=self.folder / "rival"))

        return generate_sitemap(request, watch=rival)

    @precondition(lambda self: self.published_rows is not None)
    @rule(more=st.dictionaries(PATHS, DATES, max_size=3), removed=st.lists(PATHS, max_size=6))
    def update(self, more, removed):
        self.rows = {path: date for path, date in (self.rows | more).items() if path not in removed}
        saved = as_rows(dict(self.rows.items() - self.published_rows.items()))
        self.check(lambda request: update_sitemap(request, saved, list(self.published_rows.keys() - self.rows.keys())))

    def check(self, publish):
        before = None if self.damaged else self.all_entries()
        changes = self.folder / "changes.jsonl"
        changes.unlink(missing_ok=True)
        result = publish(self.request(changes_path=changes))
        self.damaged, self.published_rows = False, dict(self.rows)
        self.look()

        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        only = {"sections": self.settings["sections"], "state_dir": self.folder / "fresh"}
        from_rows(self.folder / "fresh" / "sitemap.xml", as_rows(self.rows), **only)
        fresh = published(self.folder / "fresh" / "sitemap.xml")
        for entry_point in self.entry_points():
            assert published(entry_point) == fresh
        assert all(len(entries) == 1 for entries in self.all_entries().values())
        assert {self.home.url(name) for name in self.versions()} == set(map(str, result.paths_written))
        assert self.home.scheme != "folder" or self.home.versions() == self.versions()
        self.check_deltas(fresh)
        if before is not None:
            expected = [(loc, "removed") for loc in before if loc not in fresh]
            expected += [(loc, "added") for loc in fresh if loc not in before]
            expected += [(loc, "changed") for loc in fresh if loc in before and fresh[loc] not in before[loc]]
            assert changes_in(changes) == sorted(expected)
            assert result.added + result.changed + result.removed == len(expected)

        settled = self.versions()
        assert generate_sitemap(self.request()).status == "unchanged"
        assert self.versions() == settled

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


@pytest.mark.parametrize(
    ("scheme", "histories"),
    [
        ("folder", 30),
        ("s3", 2),
        ("az", 2),
        *(pytest.param(scheme, 12, marks=pytest.mark.slow) for scheme in ("s3", "az")),
    ],
)
def test_any_history(scheme, histories, monkeypatch):
    if scheme != "folder":
        pytest.importorskip("obstore")
        port_of(scheme)
    # Shrinking a history takes minutes, and one of 30 steps can be read as it is.
    histories = int(os.environ.get("HISTORIES", histories))
    length = settings(max_examples=histories, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(lambda: NightlyRuns(scheme, monkeypatch), settings=length)
