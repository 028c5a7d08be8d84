"""Nights of ordinary churn, mixed with accidents: none is published or announced, and no ordinary night is refused."""

import os
import shutil
import tempfile
import time
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support.buckets import new_home, port_of
from support.notify import running_services
from support.runs import URL
from support.sitemaps import make_tree, published, url_files, xml_bytes

from hugesitemap import DirectoryRequest, GenerateRequest, ListSource, SitemapError, generate_sitemap, update_sitemap
from hugesitemap.domain.sitemap.batch import Batch

SIZES = {"p": 900, "a": 330, "s": 12, "files": 130}
"""Three lists, and a folder of a tree."""
LISTS = st.sampled_from("pas")


class Disorderly:
    def batches(self, workspace):
        yield Batch([f"{URL}b", f"{URL}a", f"{URL}b"])


class GuardedNights(RuleBasedStateMachine):
    def __init__(self, services, scheme, monkeypatch):
        super().__init__()
        self.services, self.folder, self.numbers = services, Path(tempfile.mkdtemp()), count()
        self.home = new_home(scheme, self.folder / "out", monkeypatch)
        self.paths = {name: self.new_paths(name, size) for name, size in SIZES.items()}
        self.tree = make_tree(self.folder / "www", *self.paths["files"], *(f"page{n}.html" for n in range(400)))
        self.order, self.live = "pas", set()

    def teardown(self):
        shutil.rmtree(self.folder)
        self.home.close()

    def entry_point(self):
        """Of a copy of the published files."""
        return self.home.download(self.folder / "copy") / "sitemap.xml"

    def new_paths(self, name, size):
        return [f"{name}/{next(self.numbers)}" for _ in range(size)]

    def request(self, *more_sources, **instead):
        for name in self.order:
            lines = (f"{URL}{path}\n" for path in instead.get(name, self.paths[name]))
            (self.folder / f"{name}.txt").write_text("".join(lines))
        return GenerateRequest(
            URL,
            self.home.url("sitemap.xml"),
            directories=[DirectoryRequest(self.tree, URL, False)],
            sources=[*(ListSource(self.folder / f"{name}.txt") for name in self.order), *more_sources],
            max_urls=500,
            delta_keep=2,
            gzip_level=1,
            state_dir=self.folder / "state",
            notify=self.services.settings(),
        )

    def publish(self, how=generate_sitemap):
        self.services.submissions.clear()
        how(self.request())
        wanted = {URL + path for paths in self.paths.values() for path in paths}
        assert {loc for loc in published(self.entry_point()) if "page" not in loc} == wanted
        assert set(self.services.urls) == (wanted ^ self.live if self.live else set())
        self.live = wanted

    def refuse(self, request):
        before = self.home.versions()
        self.services.submissions.clear()
        with pytest.raises(SitemapError, match="left as it is"):
            generate_sitemap(request)
        assert (self.home.versions(), self.services.urls) == (before, [])

    @initialize()
    def first_run(self):
        self.publish()

    @rule(
        name=LISTS,
        replaced=st.sampled_from([0, 0.05, 0.33]),
        size=st.sampled_from([0.95, 1, 1.1]),
        by_update=st.booleans(),
    )
    def ordinary_night(self, name, replaced, size, by_update):
        before = self.paths[name]
        kept = before[int(len(before) * replaced) :][: int(SIZES[name] * size)]
        self.paths[name] = kept + (new := self.new_paths(name, int(SIZES[name] * size) - len(kept)))
        gone = [URL + path for path in {*before} - {*kept}]
        if by_update:
            self.publish(lambda request: update_sitemap(request, [URL + path for path in new], gone))
        self.publish()

    @rule()
    def move_to_a_new_machine(self):
        shutil.rmtree(self.folder / "state", ignore_errors=True)

    @rule(is_unsteady=st.booleans())
    def the_service_starts_or_stops_failing(self, is_unsteady):
        self.home.is_unsteady = is_unsteady

    @rule(order=st.permutations("pas"))
    def reorder_the_sources(self, order):
        self.order = order

    @rule(name=st.sampled_from("pa"))
    def a_list_is_cut_off(self, name):
        self.refuse(self.request(**{name: self.paths[name][: len(self.paths[name]) * 62 // 100]}))

    @rule(name=LISTS)
    def every_url_is_replaced(self, name):
        self.refuse(self.request(**{name: [path.replace(name, "None") for path in self.paths[name]]}))

    @rule(name=LISTS)
    def a_list_is_empty(self, name):
        self.refuse(self.request(**{name: []}))

    @rule()
    def a_source_is_out_of_order(self):
        self.refuse(self.request(Disorderly()))

    @rule(placeholder=st.sampled_from([[], ["NOT_MOUNTED"], ["index.html"]]))
    def a_mount_is_lost(self, placeholder):
        mount = (self.tree / "files").rename(self.folder / "unmounted")
        make_tree(self.tree / "files", *placeholder)
        self.refuse(self.request())
        shutil.rmtree(self.tree / "files")
        mount.rename(self.tree / "files")

    @rule(kept_bytes=st.sampled_from([0, 100, -30]))
    def the_index_is_truncated_and_a_list_cut_off(self, kept_bytes):
        self.home.put("sitemap.xml", self.home.get("sitemap.xml")[:kept_bytes])
        self.refuse(self.request(p=self.paths["p"][:100]))
        self.publish()

    @rule()
    def the_clock_is_ten_years_ahead(self):
        self.paths["p"] += self.new_paths("p", 1)
        with mock.patch("time.time", return_value=time.time() + 10 * 365 * 86_400):
            self.publish()
        self.publish()
        assert f"<lastmod>{time.gmtime().tm_year + 10}".encode() not in self.home.get("sitemap.xml")

    @rule(name=st.sampled_from(["id_rsa", "files/backup.sql", "wp-config.php.save"]))
    def a_secret_is_left_in_the_tree(self, name):
        make_tree(self.tree, name)
        self.publish()
        assert not any(name.encode() in xml_bytes(path) for path in url_files(self.entry_point()))
        (self.tree / name).unlink()


@pytest.mark.parametrize("scheme", ["folder", *(pytest.param(each, marks=pytest.mark.slow) for each in ("s3", "az"))])
def test_no_accident_is_published_and_no_ordinary_night_refused(scheme, monkeypatch):
    if scheme != "folder":
        pytest.importorskip("obstore")
        port_of(scheme)
    histories = int(os.environ.get("HISTORIES", 5))
    length = settings(max_examples=histories, stateful_step_count=20, phases=[Phase.generate])
    with running_services() as services:
        run_state_machine_as_test(lambda: GuardedNights(services, scheme, monkeypatch), settings=length)
