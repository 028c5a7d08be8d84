"""The commands of the README and of INSTALL.md, as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.cli import cli, site_table, write
from support.sitemaps import make_tree, published

__all__ = ["cli"]

PROJECT = Path(__file__).parents[2]


def commands(page, opening):
    lines = re.findall(rf"(?m)^{opening}hugesitemap (.*)", (PROJECT / page).read_text(encoding="utf-8"))
    return [shlex.split(line.replace("/etc/hugesitemap/", ""), comments=True) for line in lines]


def test_the_readme_runs_the_example_site(cli):
    shutil.copytree(PROJECT / "examples", "examples", ignore=shutil.ignore_patterns("out", "django"))
    [command] = commands("README.md", "uv run ")
    assert cli(*command).status == 0
    assert "https://www.example.com/about.html" in published("examples/out/sitemap.xml")


def test_the_first_example_lists_pages_and_nothing_else(cli, tmp_path):
    make_tree(tmp_path / "public", "index.html", "a.html", "404.html", "site.css", "id_rsa", "customers.csv")
    [command] = commands("README.md", "")
    assert cli(*command).status == 0
    assert list(published("public/sitemap.xml")) == ["https://www.example.com/", "https://www.example.com/a.html"]


@pytest.fixture
def configured(cli, tmp_path):
    make_tree(tmp_path / "www", "a.html")
    write("sites.toml", site_table())


@pytest.mark.usefixtures("configured")
def test_the_cron_job_is_silent(cli):
    [command] = commands("INSTALL.md", r"[\d* ]+/usr/local/bin/")
    run = cli(*command)
    assert (run.status, run.out, run.err) == (0, "", "")
    assert "https://www.example/a.html" in published("out/www.xml")


@pytest.mark.usefixtures("configured")
def test_the_systemd_unit_fails_until_a_run_has_succeeded(cli):
    start, check = commands("INSTALL.md", r"ExecStart\w*=/usr/local/bin/")
    assert [cli(*command).status for command in (check, start, check)] == [1, 0, 0]
