import os
import sqlite3
import stat
import sys
from contextlib import closing

import pytest
from support.runs import URL, changes_in, from_rows, from_tree, pages, snapshot
from support.sitemaps import fields_by_loc, make_tree, parse, published

from hugesitemap import GenerateRequest, SitemapError
from hugesitemap.adapters.sitemap_lxml import write_sitemap
from hugesitemap.adapters.stores import staging
from hugesitemap.domain.errors import TryAgainError
from hugesitemap.domain.publishing.robots_line import with_sitemap_line
from hugesitemap.domain.sitemap.batch import Batch

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "sitemap.xml"


class Unchecked:
    def __init__(self, batch):
        self.batches = lambda workspace: iter([batch])


def failing_rows():
    yield from pages(range(500))
    raise OSError("the disk went away")


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (list, "no URLs"),
        (lambda: pages(range(149)), "--allow-shrink"),
        (failing_rows, "the disk went away"),
    ],
)
def test_a_refused_run_changes_nothing(output, rows, message, dry_run):
    from_rows(output, pages(range(300)), max_urls=100)
    before = snapshot(output.parent)
    with pytest.raises(SitemapError, match=message):
        from_rows(output, rows(), max_urls=100, dry_run=dry_run)
    assert snapshot(output.parent) == before


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    "batch",
    [
        Batch([URL + "page"], priorities=["7.0000"]),
        Batch([URL + "page"], lastmods=["2026-02-30"]),
        *(
            Batch([loc])
            for loc in (URL + "a b", URL + "100%", URL + "?a[]=1", "/a/relative/path", "https://host:port/")
        ),
    ],
)
def test_an_invalid_entry_never_goes_live(output, dry_run, batch):
    with pytest.raises(SitemapError, match="would be invalid"):
        from_rows(output, Unchecked(batch), dry_run=dry_run)
    assert not output.parent.exists()


def test_a_dry_run_previews_and_changes_nothing(output, tmp_path):
    state, changes = tmp_path / "state", tmp_path / "changes.jsonl"
    assert from_rows(output, pages([1]), dry_run=True, state_dir=state).paths_written == ()
    assert list(tmp_path.iterdir()) == []
    from_rows(output, pages([1, 2]), state_dir=state)
    before = snapshot(output.parent), snapshot(state), output.parent.stat().st_mtime_ns
    from_rows(output, [*pages([3]), *pages([2], "2026-02-02")], dry_run=True, state_dir=state, changes_path=changes)
    assert (snapshot(output.parent), snapshot(state), output.parent.stat().st_mtime_ns) == before
    assert changes_in(changes) == [
        (f"{URL}p0000{n}", kind) for n, kind in enumerate(("removed", "changed", "added"), 1)
    ]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("name", ["file/sitemap.xml", "folder", "file"])
def test_an_output_that_cannot_be_written_is_refused(tmp_path, name, dry_run):
    (tmp_path / "file").write_text("someone's page")
    (tmp_path / "folder").mkdir()
    with pytest.raises(SitemapError, match="output path"):
        from_rows(tmp_path / name, pages([1]), dry_run=dry_run)
    assert (tmp_path / "file").read_text() == "someone's page"


@pytest.mark.parametrize("settings", [{}, {"gzip": True}, {"dry_run": True}])
def test_a_second_run_is_told_to_try_again(output, settings):
    with write_sitemap(request=GenerateRequest(URL, output)):
        with pytest.raises(TryAgainError):
            from_rows(output, pages([1]), **settings)
        from_rows(output.with_name("another-site.xml"), pages([1]))
    assert from_rows(output, pages([1])).status == "published"


@posix
def test_modes_and_owners_suit_the_web_server(output):
    umask = os.umask(0o077)
    try:
        from_rows(output, pages(range(2)))
        assert [stat.S_IMODE(path.stat().st_mode) for path in (output, output.parent)] == [0o644, 0o755]
        owner = (33, 33) if os.geteuid() == 0 else (os.geteuid(), output.stat().st_gid)
        os.chown(output, *owner)
        output.chmod(0o664)
        result = from_rows(output, pages(range(3)), max_urls=2)
    finally:
        os.umask(umask)
    for status in (path.stat() for path in result.paths_written):
        assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o664, *owner)


@posix
def test_a_linked_output_is_written_through_the_link(output, tmp_path):
    make_tree(tmp_path, "out/", "real/")
    output.symlink_to(tmp_path / "real" / "map.xml")
    for count in (1, 3):
        from_rows(output, pages(range(count)), max_urls=2)
        assert output.is_symlink()
        assert len(published(output)) == count
    assert os.listdir(tmp_path / "real") == ["map.xml"]


def test_the_index_names_children_where_they_are_served(tmp_path):
    root = make_tree(tmp_path / "www", "a", "b")
    from_tree(root, root / "my maps" / "site.map.xml", max_urls=2)
    assert list(fields_by_loc(parse(root / "my maps" / "site.map.xml"))) == [
        URL + "my%20maps/site.map1.xml",
        URL + "my%20maps/site.map2.xml",
    ]


def test_newer_formats_are_refused_by_name(output, tmp_path):
    from_rows(output, pages([1]), state_dir=tmp_path / "state")
    (state,) = (tmp_path / "state").iterdir()
    with closing(sqlite3.connect(state)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SitemapError, match=rf"{state.name} has state format 99"):
        from_rows(output, pages([1]), state_dir=tmp_path / "state")
    output.write_bytes(output.read_bytes().replace(b"format=2", b"format=3"))
    with pytest.raises(SitemapError, match="sitemap format 3"):
        from_rows(output, pages([1]))


def test_no_place_for_the_state_still_gives_a_sitemap(output, tmp_path):
    (tmp_path / "file").touch()
    statuses = [from_rows(output, pages([1]), state_dir=tmp_path / "file" / "state").status for _ in range(2)]
    assert statuses == ["published", "unchanged"]


LINE = b"Sitemap: https://example.com/sitemap.xml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(b"", LINE + b"\n", id="empty"),
        pytest.param(b"# caf\xe9\r\nDisallow:", b"# caf\xe9\r\nDisallow:\r\n" + LINE + b"\r\n", id="crlf-latin-1"),
        pytest.param(b"\xef\xbb\xbf" + LINE, b"\xef\xbb\xbf" + LINE, id="bom"),
        pytest.param(b"SITEMAP:http://example.com/sitemap.xml.gz # x\n", b"SITEMAP:" + LINE[9:] + b" # x\n", id="old"),
        pytest.param(LINE + b"\nAllow: /\n" + LINE + b"\n", LINE + b"\nAllow: /\n", id="twice"),
        pytest.param(
            b"#" + LINE + b"\n" + LINE + b"2\n", b"#" + LINE + b"\n" + LINE + b"2\n" + LINE + b"\n", id="others"
        ),
    ],
)
def test_robots_txt_gets_one_line_and_keeps_the_rest(before, after):
    assert with_sitemap_line(before, URL + "sitemap.xml", None) == after


def test_robots_txt_follows_the_site(output, tmp_path):
    robots = tmp_path / "robots.txt"
    robots.write_bytes(b"User-agent: *\n")
    from_rows(output, pages([1]), robots_txt=robots, dry_run=True)
    assert robots.read_bytes() == b"User-agent: *\n"
    from_rows(output, pages([1]), robots_txt=robots)
    inode = robots.stat().st_ino
    from_rows(output, pages([2]), robots_txt=robots)
    assert robots.stat().st_ino == inode
    from_rows(output, pages([2]), robots_txt=robots, public_url="https://cdn.example.com/", gzip=True)
    assert robots.read_bytes() == b"User-agent: *\nSitemap: https://cdn.example.com/sitemap.xml.gz\n"


def test_a_file_that_windows_has_open_is_waited_for(output, monkeypatch):
    from_rows(output, pages(range(3)), max_urls=2)
    refusals = []

    def unless_in_use(change):
        def attempt(*paths, **options):
            if "sitemap" in os.path.basename(paths[-1])[:7] and refusals:
                error = PermissionError(13, "Access is denied")
                error.winerror = refusals.pop()
                raise error
            return change(*paths, **options)

        return attempt

    monkeypatch.setattr(os, "replace", unless_in_use(os.replace))
    refusals += [5, 32]
    assert (from_rows(output, pages(range(4)), max_urls=2).added, refusals) == (1, [])
    monkeypatch.setattr(staging, "IN_USE_SECONDS", 0.05)
    refusals += [5] * 1_000
    with pytest.raises(SitemapError, match=r"Access is denied.* is whole"):
        from_rows(output, pages(range(5)), max_urls=2)
    assert len(published(output)) == 4
