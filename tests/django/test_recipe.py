"""The recipe's own text, followed in a copy of the example that has yet to hear of us."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("django")

PROJECT = Path(__file__).parents[2]
USE_IT = """
from django.test import Client
Product.objects.create(slug="kettle")
Product.objects.get(slug="teapot").delete()
print(Client(headers={"host": "localhost"}).get("/sitemap-products-1.xml").getvalue().decode())
"""


def test_the_recipe_works(tmp_path):
    recipe = (PROJECT / "docs/recipes/django.md").read_text(encoding="utf-8")
    settings, urls, command, signals = re.findall(r"(?s)```\w+\n(.*?)```", recipe)
    shop = shutil.copytree(PROJECT / "examples/django", tmp_path / "shop", ignore=shutil.ignore_patterns("db.*", "out"))
    for name, ours, added in (
        ("settings.py", ', "hugesitemap.django"', settings.replace("/srv/", f"{tmp_path.as_posix()}/")),
        ("urls.py", 'path("", include("hugesitemap.django.urls")),', urls),
    ):
        path = shop / "shop" / name
        path.write_text(path.read_text(encoding="utf-8").replace(ours, "") + added, encoding="utf-8")

    def run(*arguments):
        environment = {name: value for name, value in os.environ.items() if name != "SHOP_DATA"}
        done = subprocess.run([sys.executable, *arguments], cwd=shop, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    run("manage.py", "migrate")
    assert "Wrote 8 URLs" in run(*shlex.split(command)[1:])
    served = run("manage.py", "shell", "--command", signals + USE_IT)
    assert ("<loc>https://www.example.com/fr/products/kettle/</loc>" in served, "teapot" in served) == (True, False)
