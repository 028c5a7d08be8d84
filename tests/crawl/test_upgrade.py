"""A crawl that release 3.0.0 left, beyond what tests/released asks."""

from pathlib import Path

from released import scenes
from released.scenes import SHOP
from released.test_upgrade import restore  # noqa: F401
from support.cli import cli  # noqa: F401
from support.sitemaps import published
from support.web import Proxy, page


def test_its_side_files_leave_the_web_root_and_an_edit_made_meanwhile_is_noticed(restore, started, monkeypatch):  # noqa: F811
    command, site = restore("crawl", ""), started(scenes.shop())
    monkeypatch.setenv("http_proxy", started(Proxy(site)).url)
    assert command(*scenes.CRAWL, "--resume").status == 0
    assert list(Path("out").glob("*crawl*")) == []
    before = published("out/sitemap.xml")
    site.pages["/p0"] = page("/p6", title="P0", text="Edited")
    assert command(*scenes.CRAWL, SHOP).status == 0
    assert [loc for loc, fields in published("out/sitemap.xml").items() if fields != before[loc]] == [f"{SHOP}p0"]
