"""The example shop with 50,000 products in three languages, against Django's own view."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row, check_same_urls, emptied

MANAGE = [sys.executable, Path(__file__).parent.parent / "examples" / "django" / "manage.py"]

STOCK = """
import random
from datetime import datetime, timezone
from shop.models import Product
random.seed(1)
words = "tea pot green kettle cup glass iron strainer théière grün large set".split()
Product.objects.bulk_create(
    Product(
        slug="-".join([*random.choices(words, k=random.randint(1, 6)), str(number)]),
        updated=datetime.fromtimestamp(1_700_000_000 + random.randrange(60_000_000), timezone.utc),
    )
    for number in range({count})
)
"""
EVERY_PAGE = """
from pathlib import Path
from django.contrib.sitemaps.views import sitemap
from django.http import HttpRequest
from shop.sitemaps import sitemaps
for section, pages in {pages}.items():
    for page in range(1, pages + 1):
        request = HttpRequest()
        request.META["HTTP_HOST"], request.GET["p"] = "localhost:8000", page
        Path({folder!r}, f"{{section}}{{page}}.xml").write_bytes(sitemap(request, sitemaps, section).render().content)
"""


def rows(bench: Bench) -> Iterator[Row]:
    for count, has_peer in ((bench.sized(50_000), True), (bench.sized(200_000), False)):
        workload = f"Django: {count:,} objects in 3 languages, with alternates"
        if not bench.wants(workload):
            continue
        folder = bench.built(f"django-{count}", lambda folder, count=count: _stock(folder, count))
        env = {"SHOP_DATA": str(folder)}
        ours = bench.time_ours([*MANAGE, "hugesitemap"], env=env, before=lambda out=folder / "out": emptied(out))
        if not has_peer:
            yield Row(workload, ours)
            continue
        theirs = emptied(folder / "by-django")
        pages = {"products": -(-(3 * count + 5) // 50_000), "articles": 1, "pages": 1}
        peer = bench.time_peer(_shell(EVERY_PAGE.format(folder=str(theirs), pages=pages)), env=env)
        check_same_urls(folder / "out", theirs)
        yield Row(workload, ours, "Django's view, every page", peer, target=4)


def _stock(folder: Path, count: int) -> None:
    for command in ([*MANAGE, "migrate", "-v0"], _shell(STOCK.format(count=count))):
        subprocess.run(command, env=os.environ | {"SHOP_DATA": str(folder)}, check=True)


def _shell(code: str) -> list[object]:
    return [*MANAGE, "shell", "-v0", "--no-imports", "--command", code]
