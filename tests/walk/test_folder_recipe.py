import re
from pathlib import Path

from support.cli import cli, write  # noqa: F401
from support.sitemaps import make_tree, published

RECIPE = (Path(__file__).parents[2] / "docs/recipes/folder.md").read_text(encoding="utf-8")
URL = "https://www.example.com/"


def test_the_recipes_commands_do_what_it_says(cli):  # noqa: F811
    make_tree(Path("www"), "a.html", "a.css", "drafts/b.html", "backup.zip")
    recipe = RECIPE.replace("/srv/", "").replace("/etc/hugesitemap/", "")
    write("sites.toml", re.search(r"```toml\n(.*?)```", recipe, re.S)[1])
    preview, explained, cron = (line.split() for line in re.findall(r"^(?:17 .*/)?hugesitemap (.*)", recipe, re.M))
    assert "built in rule" in cli(*preview).out
    assert "a backup" in cli(*explained).out
    assert not Path("www/sitemap.xml").exists()
    run = cli(*cron)
    assert (run.status, run.out, run.err) == (0, "", "")
    assert published("www/sitemap.xml").keys() == {URL, f"{URL}a.html"}
    assert f"{URL}sitemap.xml" in Path("www/robots.txt").read_text()
    assert "Unchanged" in cli(*cron[1:]).out
