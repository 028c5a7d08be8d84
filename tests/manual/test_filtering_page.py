import re
from pathlib import Path

import pytest
from support.runs import from_tree, paths_in
from support.sitemaps import make_tree, published

from hugesitemap.adapters.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs" / "filtering.md").read_text(encoding="utf-8")
SITE = """
[[site]]
name = "docs"
base_url = "https://example.com/"
output_path = "out/sitemap.xml"
directory = [{ path = "www", url = "https://example.com/" }]
[site.filters]
"""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


@pytest.mark.parametrize(("filters", "listed"), list(zip(blocks("toml"), blocks("listed"), strict=True)))
def test_each_example_lists_what_the_page_says(tmp_path, monkeypatch, filters, listed):
    monkeypatch.chdir(tmp_path)
    for line in blocks("tree")[0].splitlines():
        name, _, content = line.partition(" <- ")
        (make_tree(tmp_path, name) / name).write_text(content.replace("; ", "\n"))
    Path("sites.toml").write_text(SITE + filters)
    assert main(["--config", "sites.toml", "generate"]) == 0
    assert list(published("out/sitemap.xml")) == ["https://example.com" + path for path in listed.split()]


def test_each_example_of_a_built_in_rule_is_left_out(tmp_path):
    table = PAGE[PAGE.index("| Family") : PAGE.index("Any `!` pattern")]
    stay = ["backup-tool-1.2.zip", "backup.html", "brochure.zip"]
    root = make_tree(
        tmp_path / "www", *stay, *(name + "x" * name.endswith("/") for name in re.findall("`(.+?)`", table))
    )
    assert paths_in(from_tree(root)) == ["", *stay]
