import re
from pathlib import Path

import pytest
from support.sitemaps import make_tree, published

from hugesitemap import get_config

PROJECT = Path(__file__).parents[2]
PAGE = (PROJECT / "docs/python.md").read_text(encoding="utf-8")
SITE = """
[[site]]
name = "docs"
base_url = "https://www.example.com/"
output_path = "out/sitemap.xml"
directory = [{ path = "www", url = "https://www.example.com/" }]
url = [{ loc = "https://www.example.com/order" }]
filters = { keep = ["*.html"], ignore = ["drafts/"] }
"""


@pytest.mark.skipif("sys.platform != 'linux'", reason="the user's configuration folder differs")
@pytest.mark.parametrize("code", re.findall(r"^```python\n(.*?)^```", PAGE, re.S | re.M), ids=lambda code: len(code))
def test_each_example_runs_as_written(tmp_path, monkeypatch, code):
    monkeypatch.chdir(make_tree(tmp_path, "www/a.html", "www/drafts/b.html", "hugesitemap/"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    Path("hugesitemap/config.toml").write_text(SITE)
    get_config.cache_clear()
    exec(code, {})
    listed = [loc.removeprefix("https://www.example.com") for loc in published("out/sitemap.xml")]
    assert listed[:3] == ["/", "/a.html", "/order"]
