"""What release 3.0.0 was given when it wrote the files in 3.0.0/, and the steps that it took.

    python -m released.scenes PYTHON      from tests/, where PYTHON has that release installed

writes them again. They stand for what users have on disk, so never write them with a later release.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.cli import write
from support.notify import KEY
from support.web import Proxy, Site, page

STORED = Path(__file__).with_name("3.0.0")
WRITTEN_AT = 1_772_625_600  # 2026-03-04T12:00:00Z
URL = "https://example.com/"
SHOP = "http://shop.example/"

SET = f"""
[[site]]
name = "set"
base_url = "{URL}"
output_path = "out/sitemap.xml"
state_dir = "state"
gzip = true
max_urls = 8
list = [{{ path = "rows.jsonl" }}]
section = [{{ name = "shop", match = "/shop/", priority = 0.8, changefreq = "weekly" }}]
delta = {{ keep = 3 }}
"""
PAGES = f"""
[[site]]
name = "pages"
base_url = "{URL}"
output_path = "out/sitemap.xml"
state_dir = "state"
max_urls = 3
directory = [{{ path = "public", url = "{URL}", pages = true, lastmod = "content" }}]
[site.notify]
indexnow_key = "{KEY}"
indexnow_endpoint = "ENDPOINT"
ping = ["http://hooks.example/ping?sitemap={{sitemap}}"]
"""
CRAWL = ["--config", "sites.toml", "--set", "sitemap.state_dir=state", "crawl", "-o", "out/sitemap.xml"]


def write_rows(*, revised):
    rows = [{"loc": f"/{folder}/{n}", "lastmod": f"2026-01-{n + 1:02}"} for folder in ("a", "shop") for n in range(10)]
    rows[1] |= {"images": ["/i.jpg?a&b", "https://cdn.example/é.png"], "lastmod": "2026-02-03T04:05:06+01:00"}
    rows[2] |= {"alternates": {"en": "/a/2", "de": "/a/3", "x-default": "/a/2"}, "priority": 0.3}
    rows[3] |= {"alternates": rows[2]["alternates"], "changefreq": "daily"}
    video = {"thumbnail_loc": "/t.jpg", "title": "Tea & <milk>", "description": "Pouring.", "content_loc": "/v.mp4"}
    rows[12] |= {"videos": [video | {"duration": 60, "tag": ["tea", "pot"]}]}
    article = {"publication": {"name": "Tea Times", "language": "en"}, "publication_date": "2026-03-04", "title": "É"}
    rows[4] |= {"news": article}
    if revised:
        rows[5]["lastmod"] = "2026-03-01"
        rows.append({"loc": "/shop/café", "lastmod": "2026-03-02"})
    write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def build_pages(edited, mtime):
    for name in "abcdefg":
        german = '<link rel="alternate" hreflang="de" href="/b.html">' * (name in "ab")
        german += '<link rel="alternate" hreflang="en" href="/a.html">' * (name in "ab")
        body = f"<main>Page {name}{', edited' * (name in edited)}</main>"
        path = write(f"public/{name}.html", f"<!doctype html><title>{name}</title>{german}<body>{body}")
        os.utime(path, (mtime, mtime))


def shop():
    dated = {"headers": {"Last-Modified": "Mon, 05 Jan 2026 10:00:00 GMT", "ETag": '"1"'}}
    pages = {
        f"/p{n}": page(f"/p{n + 6}" if n < 6 else "/", title=f"P{n}", text=f"Item {n}", **dated) for n in range(12)
    }
    return Site({"/": page(*(f"/p{n}" for n in range(6)), "/gone", **dated), **pages})


_AT_A_SET_TIME = """
import os, sys, time
from hugesitemap.adapters.cli.main import main
now, killed_after, *arguments = sys.argv[1:]
clock, rename = time.time, os.replace
shift = int(now) - clock()
time.time = lambda: clock() + shift
os.replace = lambda old, new: (rename(old, new), os.path.basename(new) == killed_after and os._exit(9))
sys.exit(main(arguments))
"""


def _run(python, hours_before, *arguments, killed_after="", status=0):
    now = WRITTEN_AT - hours_before * 3600
    assert subprocess.run([python, "-c", _AT_A_SET_TIME, str(now), killed_after, *arguments]).returncode == status


def _write_set(python):
    write("sites.toml", SET)
    for hours_before in (2, 1):
        write_rows(revised=hours_before == 1)
        _run(python, hours_before, "--config", "sites.toml", "generate")


def _write_pages(python):
    """The edit of c is queued. Those of a and g are staged by a run that is killed when only a's has gone live."""
    write("sites.toml", PAGES.replace("ENDPOINT", "http://127.0.0.1:9/"))
    generate = ["--config", "sites.toml", "generate", "--no-notify"]
    for days_before, edited in ((30, ""), (20, "c")):
        build_pages(edited, WRITTEN_AT - days_before * 86_400)
        _run(python, 2, *generate)
    build_pages("acg", WRITTEN_AT - 10 * 86_400)
    _run(python, 1, *generate, killed_after="sitemap1.xml", status=9)


def _write_crawl(python):
    write("sites.toml", "")
    site = shop()
    os.environ["http_proxy"] = Proxy(site).url
    pause = "import hugesitemap.adapters.cli.crawl_run as run; run.DEFAULT_PAGE_BUDGET = 5\n"
    now = str(WRITTEN_AT)
    arguments = [now, "", *CRAWL, SHOP, "--workers", "1"]
    assert subprocess.run([python, "-c", pause + _AT_A_SET_TIME, *arguments]).returncode == 75
    description = json.loads(Path("out/sitemap.crawlstate.json").read_text())
    write("out/sitemap.crawlstate.json", json.dumps(description | {"frontier": "state.sqlite"}, indent=2))
    write("out/fetched.txt", "\n".join(site.paths()))


if __name__ == "__main__":
    shutil.rmtree(STORED, ignore_errors=True)
    for name, scene in (("set", _write_set), ("pages", _write_pages), ("crawl", _write_crawl)):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            scene(sys.argv[1])
            shutil.copytree("out", STORED / name, ignore=shutil.ignore_patterns(".*"))
            shutil.copy(next(Path("state").glob("*.sqlite")), STORED / name / "state.sqlite")
            os.chdir(STORED)
