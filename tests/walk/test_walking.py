import errno
import os
import random
import subprocess
import sys
import tempfile
import textwrap
import tracemalloc
from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.runs import URL, contents, from_tree, paths_in
from support.sitemaps import assert_passes_official_schemas, make_tree, needs_official_schemas, published

from hugesitemap import DirectoryRequest, FilterSpec, GenerateRequest, Section, SitemapEntry, SitemapError
from hugesitemap import generate_sitemap as generate
from hugesitemap.adapters.filesystem import folders, walk, walk_directory
from hugesitemap.adapters.sitemap_lxml import write_sitemap
from hugesitemap.adapters.workers import pool as workers
from hugesitemap.application.generate import generate_sitemap
from hugesitemap.composition import explain_path
from hugesitemap.domain.urls import spell

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links, FIFOs and names of any bytes")
NAMES = st.binary(min_size=1, max_size=12).filter(lambda name: not {0, 47} & set(name) and name not in (b".", b".."))


@pytest.fixture
def root(tmp_path):
    return make_tree(tmp_path / "www")


@linux
@given(st.sets(NAMES, min_size=1, max_size=8))
@example(
    {b"a b", b"c#", b"d?", b"100%", b"%41", b"[x]", b"\xc3\xa9", b"e\xcc\x81", b"a\nb", b"\xff", b"a&'<", b"\\x41"}
)
def test_every_url_decodes_to_its_file_name(names):
    with tempfile.TemporaryDirectory() as folder:
        paths = {*(name + b"/" for name in names), *(name + b"/" + name for name in names), b""}
        root = make_tree(Path(folder, "www"), *map(os.fsdecode, paths - {b""}))
        listed = paths_in(from_tree(root, filters={"patterns": ["!*"]}))
        assert {unquote_to_bytes(path) for path in listed} == paths
        assert listed == sorted(listed)
        assert all(spell(URL + path) == URL + path for path in listed)


@linux
@needs_official_schemas
def test_odd_names_pass_the_official_schemas(root):
    make_tree(root, *(os.fsdecode(bytes([97, byte, 97])) for byte in range(1, 256)))
    assert_passes_official_schemas(from_tree(root, max_urls=100).paths_written[-1])


def test_entries_have_their_mtime_and_the_default_priority(root):
    make_tree(root, "a/b.html", "a/", mtime=1_000_000_000)
    fields = {"lastmod": "2001-09-09T01:46:40Z", "priority": "0.2500"}
    entries = published(from_tree(root, default_priority=0.25).paths_written[-1])
    assert [entries[URL + "a/"], entries[URL + "a/b.html"]] == [fields, fields]
    result = from_tree(root, default_priority=False, directory_urls=False)
    assert published(result.paths_written[-1]) == {URL + "a/b.html": {"lastmod": fields["lastmod"]}}
    result = from_tree(root, sections=[Section("a", "html", priority=1)])
    assert published(result.paths_written[-1])[URL + "a/b.html"]["priority"] == "1.0000"


def test_implausible_dates_are_left_out(root):
    make_tree(root, "future", mtime=4_102_444_800)
    make_tree(root, "zero", mtime=0)
    result = from_tree(root, directory_urls=False)
    assert list(published(result.paths_written[-1]).values()) == [{"priority": "0.5000"}] * 2
    assert result.skipped == {"implausible_lastmod": 2}


@linux
def test_links_and_special_files(root):
    make_tree(root, "real/page")
    for name, target in {"file": "real/page", "dir": "real", "real/up": "..", "lost": "no", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    result = from_tree(root)
    assert paths_in(result) == ["", "file", "real/", "real/page"]
    assert result.skipped == {"directory_link": 2, "broken_link": 2, "special_file": 1}
    result = from_tree(root, directory={"follow_symlinks": True})
    assert paths_in(result) == ["", "dir/", "dir/page", "file", "real/", "real/page"]
    assert result.skipped["link_loop"] == 2


@linux
def test_too_long_urls_are_counted(root):
    make_tree(root, "/".join(["é" * 100] * 4))
    result = from_tree(root)
    assert (result.url_count, result.skipped) == (4, {"url_too_long": 1})


def test_what_vanishes_mid_walk_is_counted(root, monkeypatch):
    make_tree(root, "a/file", "a/folder/", "a/stays")
    read_whole = folders.FolderReader.read_whole

    def list_then_delete(reader, folder):
        listed = read_whole(reader, folder)
        if folder.path.endswith("a/"):
            (root / "a/file").unlink()
            (root / "a/folder").rmdir()
        return listed

    monkeypatch.setattr(folders.FolderReader, "read_whole", list_then_delete)
    result = from_tree(root)
    assert (paths_in(result), result.skipped) == (["", "a/", "a/stays"], {"vanished": 2})


@pytest.mark.parametrize("name", ["missing", "file"])
def test_a_root_that_is_no_directory_is_refused_and_not_created(root, name):
    make_tree(root, "file")
    with pytest.raises(SitemapError, match=f"{name} is not a directory"):
        from_tree(root / name, root / name / "sitemap.xml")
    assert os.listdir(root) == ["file"]


@linux
@pytest.mark.parametrize("code", [errno.EACCES, errno.EIO])
def test_an_unreadable_folder_is_refused_by_name(root, monkeypatch, code):
    make_tree(root, "closed/page")
    real_open = os.open

    def failing_open(path, *arguments):
        if str(path).endswith("closed/"):
            raise OSError(code, os.strerror(code))
        return real_open(path, *arguments)

    monkeypatch.setattr(os, "open", failing_open)  # Modes do not stop root, who runs CI.
    with pytest.raises(SitemapError, match=f"cannot read .*closed/: {os.strerror(code)}"):
        from_tree(root)
    assert paths_in(from_tree(root, filters={"patterns": ["closed/"]})) == [""]


@pytest.mark.parametrize("output", ["sitemap.xml", "maps/sitemap.xml", "a/sitemap.xml"])
def test_publishing_inside_the_tree_changes_nothing_in_the_next_run(root, output):
    make_tree(root, "a/page", "x.crawl.log", "x.crawlstate.json", "a/rules", "a/", "other.xml", "other2.xml.gz")
    settings = {"max_urls": 2, "filters": {"patterns": ["!*"], "nested_filename": "rules"}}
    settings["other_outputs"] = [root / "other.xml"]
    preview = from_tree(root, root / output, dry_run=True, **settings)
    result = from_tree(root, root / output, **settings)
    assert (paths_in(result), preview.url_count) == (["", "a/", "a/page"], 3)
    assert published(root / output)[URL + "a/"]["lastmod"] == "2023-11-14T22:13:20Z"
    os.utime((root / output).parent, (1_750_000_000, 1_750_000_000))
    assert from_tree(root, root / output, **settings).status == "unchanged"


def test_a_report_in_the_tree_hides_only_itself(root):
    make_tree(root, "report.html", "report2.html", "report-annual-1.html")
    result = from_tree(root, side_files=[root / "report.html"])
    assert paths_in(result) == ["", "report-annual-1.html", "report2.html"]


def test_the_output_folder_takes_the_date_of_its_newest_listed_entry(root):
    make_tree(root, "old.html", "pages/a.html", "images/a.png", mtime=1_000_000_000)
    make_tree(root, "pages/", mtime=1_100_000_000)
    make_tree(root, "images/", "new.png", mtime=1_200_000_000)
    from_tree(root, root / "sitemap.xml", filters={"keep_patterns": ["*.html"]})
    assert published(root / "sitemap.xml")[URL]["lastmod"] == "2004-11-09T11:33:20Z"


def test_overlapping_directories_and_explicit_urls_stand_once(root, tmp_path):
    make_tree(root, "a/page", "b")
    request = GenerateRequest(
        URL,
        tmp_path / "sitemap.xml",
        directories=[DirectoryRequest(root, URL), DirectoryRequest(root / "a", URL + "a")],
        explicit_entries=[SitemapEntry(URL + "b", priority=1, changefreq="daily"), SitemapEntry(URL + "c")],
    )
    result = generate(request)
    assert (paths_in(result), result.url_count) == (["", "a/", "a/page", "b", "c"], 5)
    fields = published(tmp_path / "sitemap.xml")[URL + "b"]
    assert fields == {"lastmod": "2023-11-14T22:13:20Z", "changefreq": "daily", "priority": "1.0000"}


def random_tree(root, seed, size):
    chance = random.Random(seed)
    names = ["a", "a-b", "a.b", "a b", "b", "é"]
    paths = {
        "/".join([*chance.choices(names, k=chance.randrange(4)), f"{chance.randrange(40)}.{chance.choice('xyz')}"])
        for _ in range(size)
    }
    return make_tree(root, *paths)


@given(st.integers(0, 999), st.integers(1, 60), st.integers(2, 12), st.sampled_from([[], ["1*.x"]]))
def test_any_division_into_tasks_gives_the_same_bytes(seed, urls_per_task, names_at_once, keep):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        root = random_tree(Path(folder, "www"), seed, 40)
        whole = from_tree(root, Path(folder, "whole/s.xml"), filters={"keep_patterns": keep}, jobs=1)
        patch.setattr(walk, "URLS_PER_TASK", urls_per_task)
        patch.setattr(folders, "NAMES_AT_ONCE", names_at_once)
        patch.setattr(workers, "_INLINE_URLS", 10**9)
        divided = from_tree(root, Path(folder, "divided/s.xml"), filters={"keep_patterns": keep}, jobs=3)
        assert contents(Path(folder, "whole")) == contents(Path(folder, "divided"))
        assert whole.skipped == divided.skipped


@pytest.mark.parametrize("seed", [1, 2])
def test_one_job_and_many_processes_give_the_same_bytes(tmp_path, monkeypatch, seed):
    root = random_tree(tmp_path / "www", seed, 600)
    (root / "a" / ".rules").write_text("*.z\n/b/1*")
    monkeypatch.setattr(walk, "URLS_PER_TASK", 50)
    monkeypatch.setattr(workers, "_INLINE_URLS", 0)
    settings = {"max_urls": 100, "gzip": True, "filters": {"nested_filename": ".rules", "patterns": ["b/*/2*"]}}
    one, many = (from_tree(root, tmp_path / str(jobs) / "s.xml", jobs=jobs, **settings) for jobs in (1, 3))
    assert contents(tmp_path / "1") == contents(tmp_path / "3")
    assert one.skipped == many.skipped


def test_memory_does_not_grow_with_the_site(tmp_path):
    def peak(count):
        rows = (f"/{number * 7919 % count:09}/{'x' * 600}" for number in range(count))
        tracemalloc.start()
        generate(GenerateRequest(URL, tmp_path / f"{count}.xml", sources=[rows], max_urls=2_000, jobs=1))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(90_000) < 1.15 * peak(30_000)


def test_memory_does_not_grow_with_the_number_of_huge_folders(tmp_path, monkeypatch):
    def peak(count):
        root = make_tree(tmp_path / str(count), *(f"{n // 60}/{n:0200}" for n in range(60 * count)))
        tracemalloc.start()
        from_tree(root, tmp_path / f"{count}.xml", max_urls=200, jobs=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(folders, "NAMES_AT_ONCE", 50)
    peak(2)
    names_of_30_folders = 30 * 60 * 250
    assert peak(40) - peak(10) < names_of_30_folders / 2


def test_workers_serve_a_thread_in_a_script_with_no_main_guard(root, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        textwrap.dedent("""
            import logging, signal, sys, threading
            from hugesitemap import GenerateRequest, generate_sitemap
            print("started")
            rows = (f"/{n}" for n in range(60_000))
            request = GenerateRequest("https://example.com/", sys.argv[1], sources=[rows], jobs=2)
            thread = threading.Thread(target=lambda: print(generate_sitemap(request).url_count))
            thread.start()
            thread.join()
            print(logging.root.handlers, signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)
        """)
    )
    done = subprocess.run([sys.executable, script, root / "s.xml"], capture_output=True, text=True, timeout=60)
    assert (done.stdout.splitlines(), done.stderr) == (["started", "60000", "[] True"], "")


def test_the_explicit_api_takes_a_content_source_of_the_users_own(root, tmp_path):
    make_tree(root, "a.html", "b.html")

    def only_b(*, root, url_prefix, filter_spec, default_priority, directory_urls=True):
        entries = walk_directory(root=root, url_prefix=url_prefix, filter_spec=filter_spec, default_priority=0.7)
        chosen = [entry for entry in entries if entry.loc.endswith("b.html")]
        assert chosen[0].lastmod == datetime.fromtimestamp(1_700_000_000, timezone.utc)
        return chosen

    request = GenerateRequest(URL, tmp_path / "s.xml", False, 0.5, [DirectoryRequest(root=root, url_prefix=URL)])
    assert generate_sitemap(request, content_source=walk_directory, write_sitemap=write_sitemap).url_count == 3
    generate_sitemap(request, content_source=only_b, write_sitemap=write_sitemap)
    assert published(tmp_path / "s.xml") == {URL + "b.html": {"lastmod": "2023-11-14T22:13:20Z", "priority": "0.7000"}}


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("a/my page.html", URL + "a/my%20page.html"),
        ("a", URL + "a/"),
        ("", URL),
        ("a/draft.html", "ignored by 'draft*' in {root}/a/.rules, line 2"),
        (".git/config", "its folder .git/ is left out: the built-in rules take it for a hidden"),
        ("a/old.html", "taken out by '!old*' in the keep list"),
        ("images/a.png", "no keep rule matches"),
        ("images", "nothing listed in it"),
        ("sitemap.xml", "our own files"),
        ("a/none.html", "does not exist"),
    ],
)
def test_explain_gives_the_url_or_the_rule(root, path, answer):
    make_tree(root, "a/my page.html", "a/draft.html", "a/old.html", ".git/config", "images/a.png", "sitemap.xml")
    (root / "a" / ".rules").write_text("# not yet\ndraft*\n")
    spec = FilterSpec(keep_patterns=["*.html", "!old*"], nested_filename=".rules")
    request = GenerateRequest(URL, root / "sitemap.xml", directories=[DirectoryRequest(root, URL)], filter_spec=spec)
    (explanation,) = explain_path(request, root / path)
    assert explanation.url == answer or answer.format(root=root.as_posix()) in explanation.reason.replace("\\", "/")
