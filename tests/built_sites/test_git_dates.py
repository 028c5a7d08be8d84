import os
import shutil
import subprocess

import pytest

from hugesitemap.domain.errors import SourceError
from hugesitemap.domain.sitemap.dates import utc_text
from hugesitemap.domain.urls import spell_path

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
DAY = [1_600_000_000 + 86_400 * number for number in range(9)]
GIT = {"pages": True, "lastmod": "git"}


def git(folder, *arguments, day=0):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = {**os.environ, "GIT_COMMITTER_DATE": f"{DAY[day]} +0200"}
    subprocess.run(["git", "-C", folder, *identity, *arguments], env=environment, check=True, capture_output=True)


def commit(site, day, *names):
    site.write(dict.fromkeys(names, str(day)), mtime=1_700_000_000 + day)
    git(site.root, "add", ".")
    git(site.root, "commit", "-m", "Edit", day=day)


@pytest.fixture
def site(site):
    """The site is a folder within its repository."""
    git(site.root.parent, "init", "-b", "main")
    return site


def test_each_file_takes_its_last_commit(site):
    odd = ["café #1.html", *(["\nline.html", '"q".html'] if os.name == "posix" else [])]
    commit(site, 0, "index.html", "a/b.html", *odd)
    commit(site, 1, "a/b.html")
    site.write({"untracked.html": ""})
    expected = {"": utc_text(DAY[0]), "a/b.html": utc_text(DAY[1]), "untracked.html": None}
    expected |= dict.fromkeys(map(spell_path, odd), utc_text(DAY[0]))
    for setting, value in (("log.showRoot", "false"), ("log.follow", "true"), ("diff.relative", "true")):
        git(site.root, "config", setting, value)
    assert site.run(**GIT) == expected
    assert site.result.skipped["no_commit_date"] == 1


def test_without_pages_a_folder_takes_the_date_of_its_index(site):
    commit(site, 0, "index.html", "a/b.png")
    day = utc_text(DAY[0])
    assert site.run(lastmod="git") == {"": day, "a/": None, "a/b.png": day, "index.html": day}


def test_a_merge_dates_only_what_it_edits_itself(site):
    commit(site, 0, "a.html", "b.html", "c.html")
    git(site.root, "checkout", "-b", "side")
    commit(site, 1, "a.html")
    git(site.root, "checkout", "main")
    commit(site, 2, "b.html")
    git(site.root, "merge", "--no-commit", "side")
    commit(site, 3, "c.html")
    assert site.run(**GIT) == {"a.html": utc_text(DAY[1]), "b.html": utc_text(DAY[2]), "c.html": utc_text(DAY[3])}


@pytest.mark.parametrize(("depth", "newest"), [(1, None), (2, utc_text(DAY[2]))])
def test_a_shallow_clone_gives_no_false_date(site, tmp_path, depth, newest):
    for day, name in enumerate(["a.html", "b.html", "c.html"]):
        commit(site, day, name)
    git(tmp_path, "clone", f"--depth={depth}", tmp_path.as_uri(), "clone")
    site.root = tmp_path / "clone" / "www"
    assert site.run(**GIT) == {"a.html": None, "b.html": None, "c.html": newest}
    assert "--unshallow" in site.result.tally.warnings[0]


def test_a_build_folder_that_git_ignores_is_pointed_out(site):
    commit(site, 0, "source.md")
    site.write({"a.html": ""})
    assert site.run(**GIT) == {"a.html": None}
    assert '"content"' in site.result.tally.warnings[0]


def test_no_repository_and_no_git_are_refused(new_site, monkeypatch):
    site = new_site()
    site.write({"a.html": ""})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(site.root.parent))
    with pytest.raises(SourceError, match="cannot read the history"):
        site.run(**GIT)
    monkeypatch.setenv("PATH", str(site.root))
    with pytest.raises(SourceError, match="cannot run git"):
        site.run(**GIT)
