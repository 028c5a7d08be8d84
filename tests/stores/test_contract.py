"""What publishing may rely on, of every store that can be written."""

import io
import pickle
import threading
from contextlib import closing

import pytest
from support.buckets import new_home

from hugesitemap.adapters.stores import store_holding
from hugesitemap.domain.errors import TryAgainError
from hugesitemap.domain.publishing.commit import Step
from hugesitemap.domain.publishing.naming import Naming
from hugesitemap.domain.publishing.published import SitemapFile

NAMING = Naming.of("sitemap.xml")
FOLDER = "my maps+é%20#/"


@pytest.fixture(params=["folder", "s3", "az", "s3 with 503s", "az with 503s"])
def home(request, tmp_path, monkeypatch):
    with closing(new_home(request.param.split()[0], tmp_path / "home", monkeypatch)) as made:
        made.is_unsteady = "503" in request.param
        yield made


@pytest.fixture
def store(home):
    return store_holding(home.url(FOLDER + "sitemap.xml"))


def test_files_are_read_whole_and_missing_ones_are_no_error(home, store):
    home.put(FOLDER + "a.txt", b"first")
    with pickle.loads(pickle.dumps(store.file("a.txt"))).open() as file:
        assert (file.read(), file.seek(0), file.read(2)) == (b"first", 0, b"fi")
    assert (store.read("b.txt"), store.version("b.txt")) == (None, None)
    with pytest.raises(FileNotFoundError):
        store.file("b.txt").open()
    store.delete("b.txt")
    assert str(store.file("a.txt")) == home.url(FOLDER + "a.txt")


def test_a_version_follows_the_content(home, store):
    home.put(FOLDER + "sitemap.xml", b"first")
    before = store.version("sitemap.xml")
    assert store.list(NAMING)["sitemap.xml"][:2] == before[:2] == store.version("sitemap.xml")[:2]
    store.write("sitemap.xml", b"other")
    assert (store.version("sitemap.xml").tag != before.tag, before.size) == (True, 5)
    store.delete("sitemap.xml")
    assert home.contents() == {}


def test_a_listing_has_the_names_that_fit_in_this_folder_alone(home, store):
    assert store.list(NAMING) == {}
    ours = ["sitemap.xml", "sitemap.xml.gz", "sitemap-shop-2.xml", "sitemap12.xml"]
    for name in [*ours, "a.txt", "sitemap.html", "sitemap/sitemap1.xml", "sitemaps.xml", "z/b.txt"]:
        home.put(FOLDER + name)
    home.put("sitemap1.xml")
    assert sorted(store.list(NAMING)) == sorted(ours)
    assert list(store.names_ending(".txt")) == ["a.txt"]


def test_only_what_is_promoted_is_ever_live(home, store):
    for name in ("sitemap.xml", "sitemap2.xml"):
        home.put(FOLDER + name, b"old")
    with store.lock(NAMING) as staging:
        store.list(NAMING)
        for name, staged_as in (("sitemap.xml", "index"), ("sitemap1.xml", "one"), ("sitemap3.xml", "unused")):
            pickle.loads(pickle.dumps(staging.stage(name, staged_as)))(io.BytesIO(staged_as.encode()), None)
        with staging.staged("one").open() as file:
            assert file.read() == b"one"
        staging.check(["index", "one"])
        assert (store.read("sitemap.xml"), store.read("sitemap1.xml")) == (b"old", None)
        versions = staging.apply(
            [Step("sitemap.xml", "index"), Step("sitemap1.xml", "one"), Step("sitemap2.xml", None)]
        )
        assert versions["sitemap1.xml"].tag == store.version("sitemap1.xml").tag
    assert home.contents(FOLDER) == {"sitemap.xml": b"index", "sitemap1.xml": b"one"}


def test_nothing_is_recalled_of_a_file_that_someone_replaced(home, store):
    file = SitemapFile("sitemap1.xml", "intact", first="https://example.com/é")
    with store.lock(NAMING) as staging:
        staging.stage(file.name, file.name)(io.BytesIO(b"ours"), file)
        staging.apply([Step(file.name, file.name)])
    assert store.recall([file.name, "sitemap2.xml"]) == ({} if home.scheme == "folder" else {file.name: file})
    home.put(FOLDER + file.name, b"edit")
    assert store.recall([file.name]) == {}


@pytest.mark.parametrize("dry_run", [False, True])
def test_one_run_for_each_set(home, store, dry_run):
    other = store_holding(home.url(FOLDER + "sitemap.xml"))
    with store.lock(NAMING):
        with (
            pytest.raises(TryAgainError, match="another run"),
            other.lock(Naming.of("sitemap.xml.gz"), dry_run=dry_run),
        ):
            pass
        with other.lock(Naming.of("another.xml"), dry_run=dry_run):
            pass
    with other.lock(NAMING, dry_run=dry_run):
        pass
    assert home.contents() == {}


def test_a_run_may_wait_for_the_lock(home, store):
    other, is_held, events = store_holding(home.url(FOLDER + "sitemap.xml")), threading.Event(), []

    def hold():
        with store.lock(NAMING):
            is_held.set()
            threading.Event().wait(0.3)
            events.append("first ends")

    holder = threading.Thread(target=hold)
    holder.start()
    assert is_held.wait(30)
    with other.lock(NAMING, wait=30):
        events.append("second starts")
    holder.join()
    assert events == ["first ends", "second starts"]
