import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from hugesitemap import generate_sitemap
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


def test_it_works_in_the_hooks_of_a_checkout_and_of_a_bare_repository(site, tmp_path, new_site, monkeypatch):
    commit(site, 0, "a.html")
    git(tmp_path, "clone", "--bare", ".", "bare.git")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_DIR", ".git")
    assert site.run(**GIT) == {"a.html": utc_text(DAY[0])}
    deployed = new_site()
    deployed.write({"a.html": ""})
    monkeypatch.chdir(tmp_path / "bare.git")
    monkeypatch.setenv("GIT_DIR", ".")
    monkeypatch.setenv("GIT_WORK_TREE", str(deployed.root.parent))
    assert deployed.run(**GIT) == {"a.html": utc_text(DAY[0])}


def test_another_users_checkout_is_refused_with_gits_remedy(site, monkeypatch):
    commit(site, 0, "a.html")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with pytest.raises(SourceError, match=r"git config --global --add safe\.directory"):
        site.run(**GIT)


def test_git_may_compose_accents_that_the_disk_keeps_apart(site):
    composed, apart = "caf\u00e9.html", "cafe\u0301.html"
    commit(site, 0, composed)
    (site.root / composed).rename(site.root / apart)
    assert site.run(**GIT) == {spell_path(apart): utc_text(DAY[0])}


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_a_git_that_hangs_fails_the_run(site, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\nexec sleep 60\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(SourceError, match="git said nothing"):
        generate_sitemap(replace(site.request(**GIT), max_silence=0.1))


def test_no_repository_and_no_git_are_refused(new_site, monkeypatch):
    site = new_site()
    site.write({"a.html": ""})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(site.root.parent))
    with pytest.raises(SourceError, match="cannot read the history"):
        site.run(**GIT)
    monkeypatch.setenv("PATH", str(site.root))
    with pytest.raises(SourceError, match="cannot run git"):
        site.run(**GIT)
