import re
from pathlib import Path

from support.cli import cli, write  # noqa: F401
from support.sitemaps import published
from support.web import Reply, page

RECIPE = (Path(__file__).parents[2] / "docs/recipes/crawl.md").read_text(encoding="utf-8")


def test_the_recipes_commands_do_what_it_says(cli, site):  # noqa: F811
    site.pages = {"/": page("/a", "/archive/1", "/login"), "/a": page(), "/archive/1": page(), "/login": page()}
    recipe = RECIPE.replace("0.1", "0.001").replace("https://www.example.com", site.url)
    recipe = recipe.replace("/srv/", "").replace("/etc/hugesitemap/", "")
    Path("www").mkdir()
    write("sites.toml", re.search(r"```toml\n(.*?)```", recipe, re.S)[1])
    preview, cron = (line.split() for line in re.findall(r"^(?:40 .*/)?hugesitemap (.*)", recipe, re.M))
    assert "Wrote 3 URLs to pages.csv" in cli(*preview).out
    assert f"utility_page {site.url}/login" in Path("pages.crawl.log").read_text()
    run = cli(*cron)
    assert (run.status, run.out, run.err) == (0, "", "")
    assert published("www/sitemap.xml").keys() == {f"{site.url}/", f"{site.url}/a"}
    assert {path.name for path in Path("www").iterdir()} == {"robots.txt", "sitemap.xml"}
    site.pages["/a"] = lambda _: site.pages.update({"/": Reply(status=403)}) or Reply(status=403)
    assert cli(*cron).status == 75
    assert len(published("www/sitemap.xml")) == 2
