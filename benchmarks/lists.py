"""Unsorted lists: a text file beside npm's `sitemap` and `xml-sitemap-writer`, and shapes that nobody tuned for."""

import json
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness import OURS, Bench, Row, check_same_urls, emptied

SITE = "https://www.example.com"
IMAGE_HOSTS = [f"{SITE}/images", "https://cdn.example.net/media/catalog"]
WORDS = ["garden", "kitchen", "travel", "music", "history", "science", "winter", "review", "guide", "market"]

NPM_PEER = """
const fs = require("fs");
const { SitemapAndIndexStream, SitemapStream, lineSeparatedURLsToSitemapOptions } = require("sitemap");
const [list, folder, hostname] = process.argv.slice(1);
const index = new SitemapAndIndexStream({
  limit: 50000,
  getSitemapStream: (number) => {
    const child = new SitemapStream({ hostname });
    const name = `sitemap-${number}.xml`;
    return [`${hostname}/${name}`, child, child.pipe(fs.createWriteStream(`${folder}/${name}`))];
  },
});
lineSeparatedURLsToSitemapOptions(fs.createReadStream(list)).pipe(index).pipe(fs.createWriteStream(`${folder}/sitemap.xml`));
"""

WRITER_PEER = """
import sys
from xml_sitemap_writer import XMLSitemap
source, folder, site = sys.argv[1:]
with XMLSitemap(folder, site) as sitemap, open(source) as lines:
    sitemap.add_urls(line[len(site) : -1] for line in lines)
"""

PYTHON_API = """
import datetime, sys
from hugesitemap import GenerateRequest, SitemapEntry, generate_sitemap
source, folder, site, shape = sys.argv[1:]
start = datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc)
with open(source) as lines:
    rows = map(str.rstrip, lines)
    if shape != "URLs":
        row = SitemapEntry if shape == "entries" else dict
        rows = (row(loc=url, lastmod=start + datetime.timedelta(0, 10 * n), priority=0.5) for n, url in enumerate(rows))
    generate_sitemap(GenerateRequest(site, f"{folder}/sitemap.xml", sources=[rows]))
"""

RICH_API = """
import json, sys
from hugesitemap import GenerateRequest, generate_sitemap
source, folder, site = sys.argv[1:]
with open(source) as lines:
    generate_sitemap(GenerateRequest(site, f"{folder}/sitemap.xml", sources=[map(json.loads, lines)]))
"""


def shuffled_paths(count: int) -> Iterator[str]:
    chance = random.Random(4)
    for step in range(count):
        number = step * 2_654_435_761 % count  # A prime, so each number comes once and none need be held.
        section, first, second = chance.choices(WORDS, k=3)
        yield f"/{section}/{number % 997}/{first}-{second}-{number}.html"


def written_list(bench: Bench, name: str, count: int, line) -> Path:
    def build(folder: Path) -> None:
        with (folder / name).open("w") as file:
            file.writelines(line(path) + "\n" for path in shuffled_paths(count))

    return bench.built(f"list-{name}-{count}", build) / name


def text_list(bench: Bench, count: int) -> Path:
    return written_list(bench, "urls.txt", count, SITE.__add__)


def rich_item(path: str) -> str:
    """One to six images, some with a query; four alternates; and one path in a hundred needs encoding."""
    chance = random.Random(path)
    if chance.random() < 0.01:
        path = path.replace("-", " é ", 1)
    languages = ("en", ""), ("de", "/de"), ("fr", "/fr"), ("x-default", "")
    links = [{"lang": code, "url": f"{SITE}{prefix}{path}"} for code, prefix in languages]
    images = [
        {
            "url": f"{chance.choice(IMAGE_HOSTS)}/{chance.getrandbits(48):x}.jpg"
            + "?w=800&h=600" * (chance.random() < 0.1)
        }
        for _ in range(chance.choice([1, 1, 1, 2, 2, 3, 6]))
    ]
    item = {"url": SITE + path, "img": images, "links": links}
    if chance.random() < 0.95:
        item["lastmod"] = time.strftime(
            "%Y-%m-%dT%H:%M:%SZ", time.gmtime(chance.randrange(1_500_000_000, 1_750_000_000))
        )
    return json.dumps(item)


def rows(bench: Bench) -> Iterator[Row]:
    ours, theirs = bench.folder / "out-list", bench.folder / "out-list-peer"
    count = bench.sized(1_000_000)

    def generate(source: Path) -> list[object]:
        return [OURS, "generate", source, "--base-url", SITE, "-o", ours / "sitemap.xml"]

    def first_run(command):
        return bench.time_ours(command, before=lambda: emptied(ours))

    def peer_run(command, **options):
        timing = bench.time_peer(command, before=lambda: emptied(theirs), **options)
        check_same_urls(ours, theirs)
        return timing

    def npm_run(source: Path):
        return peer_run(["node", "-e", NPM_PEER, source, theirs, SITE], cwd=bench.npm_peer("sitemap@8"))

    if bench.wants("list"):
        source = text_list(bench, count)
        timing = first_run(generate(source))
        yield Row("list", timing, "npm sitemap 8", npm_run(source), 3)
        writer = peer_run([bench.python_peer("xml-sitemap-writer") / "python", "-c", WRITER_PEER, source, theirs, SITE])
        yield Row("list", timing, "xml-sitemap-writer", writer, remark="which does not validate, sort or deduplicate")
        yield Row("list again, nothing changed", bench.time_ours(generate(source)))
    if bench.wants(name := "rows with images and alternates"):
        source = written_list(bench, "uneven-rich.jsonl", count // 5, rich_item)
        timing = first_run(generate(source))
        npm = npm_run(source)
        yield Row(name, timing, "npm sitemap 8", npm, 2, f"{count // 5:,} rows of JSON Lines")
        yield Row(f"{name}, again", bench.time_ours(generate(source)))
        yield Row(
            f"{name}, Python API", first_run([sys.executable, "-c", RICH_API, source, ours, SITE]), "npm sitemap 8", npm
        )
    for shape in ("URLs", "mappings", "entries"):
        if bench.wants(name := f"Python API, {shape}"):
            yield Row(name, first_run([sys.executable, "-c", PYTHON_API, text_list(bench, count), ours, SITE, shape]))
