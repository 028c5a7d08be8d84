"""What the guard and the announcements make of URLs that a walk no longer lists."""

import json
import shutil
import sys

import pytest
from support.runs import from_rows, from_tree, paths_in, write_unmarked_set
from support.sitemaps import make_tree

from hugesitemap import SitemapError
from hugesitemap.application.gathering import Gathering

PAGES = [f"p{number}.html" for number in range(6)]


def many(pattern, count=20):
    return [pattern.format(number) for number in range(count)]


def announced(root, **settings):
    changes = root.parent / "changes.jsonl"
    from_tree(root, changes_path=changes, directory_urls=False, **settings)
    rows = map(json.loads, changes.read_text().splitlines())
    return [row["loc"].split("/", 3)[3] for row in rows if row["change"] == "removed" and row.get("announce", True)]


@pytest.fixture
def root(tmp_path):
    root = make_tree(tmp_path / "www", *PAGES)
    root.chmod(0o755)
    return root


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
@pytest.mark.parametrize("is_marked", [True, False], ids=["3.0.0", "2.4.3"])
def test_an_older_set_is_cleaned_of_secrets_with_no_refusal_and_no_word(root, monkeypatch, is_marked):
    secrets = [*many("DB{}.SQL"), *many("updraft/{}.txt"), *many("own/{}"), *many("staff/{}"), *many("drafts/{}/")]
    deleted = [*many("backup{}.zip"), "backups/", "backups/may/", "backups/may/a.zip"]
    deleted += ["0123456789abcdef0123456789abcdef.txt"]
    make_tree(root, *secrets)
    (root / "own").chmod(0o700)
    (root / "staff/.htaccess").write_text("Require valid-user")
    (root / "robots.txt").write_text("User-agent: *\nDisallow: /drafts/")
    paths = [*PAGES, *secrets, *deleted, "gone.html"]
    if is_marked:
        with monkeypatch.context() as patch:
            patch.setattr(Gathering, "memory", [])  # Format 1 says nothing of its sources.
            from_rows(root.parent / "out/sitemap.xml", [f"/{path}" for path in paths], state_dir=root.parent / "old")
    else:
        write_unmarked_set(root.parent / "out", [paths])
    assert announced(root, filters={"patterns": ["DB1*"]}) == ["gone.html"] * is_marked
    assert paths_in(from_tree(root, directory_urls=False)) == [*PAGES, "robots.txt"]


def test_a_site_of_php_pages_is_told_before_it_loses_them(root):
    make_tree(root, *many("page{}.php"))
    write_unmarked_set(root.parent / "out", [[*PAGES, *many("page{}.php")]])
    with pytest.raises(SitemapError, match=r"'!\*\.php'"):
        from_tree(root)
    assert announced(root, allow_shrink=True) == []


@pytest.mark.parametrize("directory", [{}, {"pages": True, "strip_extensions": [".html"]}])
@pytest.mark.parametrize("filters", [{"patterns": ["p0*", "hr/"]}, {"keep_patterns": ["p[1-5].html"]}])
def test_a_file_that_comes_under_a_rule_leaves_unannounced(root, filters, directory):
    make_tree(root, "hr/index.html")
    from_tree(root, directory=directory, directory_urls=False)
    (root / "p1.html").unlink()
    assert announced(root, filters=filters, directory=directory) == ["p1" if directory else "p1.html"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
@pytest.mark.parametrize("accident", ["umask", "robots.txt"])
def test_closing_most_of_a_site_meets_the_guard(root, accident):
    from_tree(root)
    for name in PAGES if accident == "umask" else ():
        (root / name).chmod(0o600)
    if accident == "robots.txt":
        (root / "robots.txt").write_text("User-agent: *\nDisallow: /")
    with pytest.raises(SitemapError, match="left as it is"):
        from_tree(root)


def test_rows_that_only_look_like_leftovers_count(root):
    from_tree(root, sources=[many("/builds/{}.log")])
    with pytest.raises(SitemapError, match="left as it is"):
        from_tree(root, sources=[["/builds/0.log"]])


def test_a_lost_mount_is_refused_and_a_deleted_folder_is_not(root):
    make_tree(root, *many("media/{}.png", 100), *many("{}.html", 500))
    from_tree(root)
    shutil.rmtree(root / "media")
    make_tree(root, "media/NOT_MOUNTED")
    with pytest.raises(SitemapError, match=r"media is still there.*mounted"):
        from_tree(root)
    shutil.rmtree(root / "media")
    assert from_tree(root).removed == 101


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_followed_link_whose_disk_is_gone_is_a_lost_mount(root, tmp_path):
    make_tree(root, *many("{}.html", 500))
    (root / "media").symlink_to(make_tree(tmp_path / "disk", *many("{}.png", 100)))
    from_tree(root, directory={"follow_symlinks": True})
    shutil.rmtree(tmp_path / "disk")
    with pytest.raises(SitemapError, match=r"media is still there.*mounted"):
        from_tree(root, directory={"follow_symlinks": True})
