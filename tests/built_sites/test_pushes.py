"""The CI recipe's own commands over several pushes, each job on a machine that has never seen the site."""

import os
import re
import shutil
from pathlib import Path

import pytest
from built_sites import builders
from support.cli import cli, write  # noqa: F401
from support.notify import KEY, running_services
from support.sitemaps import published
from support.web import Reply, Site

RECIPE = (Path(__file__).parents[2] / "docs/recipes/ci.md").read_text(encoding="utf-8")
GENERATE, NOTIFY = (line.split() for line in re.findall(r"- run: hugesitemap (.*)", RECIPE))
BUILDERS = [
    builders.by_hand,
    pytest.param(
        builders.hugo, marks=[pytest.mark.slow, pytest.mark.skipif(not shutil.which("hugo"), reason="needs hugo")]
    ),
    # These take minutes to install, so they run only where someone has done that.
    *(
        pytest.param(getattr(builders, name), marks=pytest.mark.slow)
        for name in os.environ.get("TEST_BUILDERS", "").split()
    ),
]


@pytest.fixture
def live():
    site = Site()
    yield site
    site.close()


@pytest.mark.parametrize("build", BUILDERS)
def test_only_what_a_push_changes_is_redated_and_announced(build, live, cli, tmp_path_factory, monkeypatch):  # noqa: F811
    url = f"{live.url}/"

    def new_machine():
        checkout = tmp_path_factory.mktemp("checkout")
        monkeypatch.chdir(checkout)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("home")))
        write("sitemap.toml", re.search(r"```toml\n(.*?)```", RECIPE, re.S)[1].replace("https://www.example.com/", url))
        return checkout

    def push(pages):
        """The builder's own URLs, our dates, and what IndexNow was told."""
        public = new_machine() / "public"
        build(public.parent, url, pages)
        builders_urls = set(published(public / "sitemap.xml"))
        with running_services() as services:
            variable = re.search(r"(HUGESITEMAP_\w+)_KEY:", RECIPE)[1]
            monkeypatch.setenv(f"{variable}_KEY", KEY)
            monkeypatch.setenv(f"{variable}_ENDPOINT", f"{services.url}/indexnow")
            run = cli(*GENERATE)
            assert (run.status, services.urls) == (0, []), run.err
            assert (public / f"{KEY}.txt").exists()
            live.pages["/sitemap.xml"] = Reply((public / "sitemap.xml").read_bytes())
            shutil.copy(public.parent / "changes.jsonl", new_machine())
            run = cli(*NOTIFY)
            assert run.status == 0, run.err
        return builders_urls, published(public / "sitemap.xml"), sorted(services.urls)

    pages = {name: f"All about {name}." for name in ("apples", "pears", "plums", "quinces", builders.HIDDEN)}
    builders_urls, first, announced = push(pages)
    # Sphinx names its search page in its sitemap, and marks it noindex.
    assert set(first) == {each for each in builders_urls if not re.search(f"{builders.HIDDEN}|search", each)}
    assert (len(first), announced) == (5, [])
    assert all("lastmod" in fields for fields in first.values())

    first_bytes = live.pages["/sitemap.xml"].body
    assert push(pages)[1:] == (first, [])
    assert live.pages["/sitemap.xml"].body == first_bytes

    pages["pears"] += " They ripen late."
    del pages["plums"]
    _, last, announced = push(pages)
    pears, plums = (next(each for each in first if name in each) for name in ("pears", "plums"))
    assert announced == [pears, plums]
    assert last.pop(pears)["lastmod"] > first[pears]["lastmod"]
    assert last == {loc: fields for loc, fields in first.items() if loc not in announced}
