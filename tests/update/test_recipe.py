import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from support.cli import cli, write
from support.notify import KEY, running_services
from support.sitemaps import published

__all__ = ["cli"]

RECIPE = (Path(__file__).parents[2] / "docs/recipes/database.md").read_text(encoding="utf-8")
PRODUCT = "https://shop.example.com/p/"


def block(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", RECIPE)[1]


def test_the_database_recipe(cli, monkeypatch):
    def execute(script):
        with closing(sqlite3.connect("shop.db")) as database:
            database.executescript(script)

    monkeypatch.setenv("SHOP_DSN", "sqlite:///shop.db")
    execute("""CREATE TABLE products (slug, visible, updated_at);
               INSERT INTO products VALUES ('teapot', 1, '2024-03-04'), ('jug', 1, '2024-03-04')""")
    with running_services() as services:
        settings = block("toml").replace("/srv/", "").replace("replace-with-your-own-key", KEY)
        write("shop.toml", f'{settings}indexnow_endpoint = "{services.settings().indexnow_endpoint}"')
        for line in block("sh").splitlines():
            assert cli(*shlex.split(line.replace("/etc/hugesitemap/", ""))[1:]).status == 0
        execute("""INSERT INTO products VALUES ('cup', 1, datetime());
                   UPDATE products SET visible = 0, updated_at = datetime() WHERE slug = 'jug'""")
        for line in reversed(block("crontab").splitlines()[1:]):
            run = cli(*shlex.split(line.replace("/etc/hugesitemap/", ""))[6:])
            assert (run.status, run.out, run.err) == (0, "", "")
            assert list(published("www/sitemap.xml")) == [f"{PRODUCT}cup", f"{PRODUCT}teapot"]
            assert sorted(services.urls) == [f"{PRODUCT}cup", f"{PRODUCT}jug"]
