"""The rows for built sites: 100,000 pages, beside the fastest ways we found to do part of that job.

No published tool that we found reads both noindex and canonicals from files. `static-sitemap-cli` reads noindex alone,
and the script below reads both, on two processes. Neither looks at the content, so neither can date a page.
The former keeps a file handle for each page, so it gets a smaller site.
"""

import os
import random
import sys
from pathlib import Path

from harness import OURS, Bench, Row, check_same_urls, emptied

URL = "https://www.example.com/"
NPM_PEER = "static-sitemap-cli@2.2.8"
SCRIPT = f"""
import multiprocessing, os, sys
from xml.sax.saxutils import escape
import lxml.html

def listed(path):
    page, url = lxml.html.parse(path), {URL!r} + os.path.relpath(path, sys.argv[1]).removesuffix("index.html")
    noindex = any("noindex" in each.lower() for each in page.xpath("/html/head/meta[@name='robots']/@content"))
    return None if noindex or page.xpath("/html/head/link[@rel='canonical']/@href") not in ([], [url]) else url

paths = (f"{{top}}/{{name}}" for top, _, names in os.walk(sys.argv[1]) for name in names if name.endswith(".html"))
with multiprocessing.get_context("fork").Pool(2) as pool, open(sys.argv[2], "w") as output:
    output.write('<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">')
    output.writelines(f"<url><loc>{{escape(url)}}</loc></url>" for url in pool.imap(listed, paths, 200) if url)
    output.write("</urlset>")
"""
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>{title}</title><meta name="description" content="{title}"><meta property="og:title" content="{title}">
<link rel="canonical" href="{url}">{robots}<link rel="stylesheet" href="/assets/site.0a1b2c3d.css">
<script defer src="/assets/site.0a1b2c3d.js"></script></head>
<body><header><a href="/">Home</a></header><nav><ul>{menu}</ul></nav>
<main><article><h1>{title}</h1>{text}</article></main><footer>Example Ltd</footer></body></html>
"""


def write_site(root: Path, pages: int) -> None:
    """Pages of 2 to 100 kB, 11 kB on average, at uneven depths. One in fifty is marked noindex."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnoprstuw", k=chance.randint(2, 10))) for _ in range(3_000)]

    def text(size: int) -> str:
        return " ".join(chance.choices(words, k=size))

    def link() -> str:
        return f'<a class="link" href="/{chance.choice(words)}/{chance.choice(words)}/">{text(2)}</a>'

    paragraphs = [f"<p>{text(chance.randint(10, 70))} {link()} <em>{text(3)}</em>.</p>\n" for _ in range(2_000)]
    sections = ["/".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(1 + pages // 150)]
    menus = {section: "".join(f"<li>{link()}</li>" for _ in range(chance.randint(10, 80))) for section in sections}
    for number in range(pages):
        section = chance.choice(sections)
        path = f"{section}/{chance.choice(words)}-{number}/"
        os.makedirs(root / path, exist_ok=True)
        page = PAGE.format(
            title=text(5),
            url=URL + path,
            robots='<meta name="robots" content="noindex">' * (number % 50 == 49),
            menu=menus[section],
            text="".join(chance.choices(paragraphs, k=min(250, 1 + int(chance.lognormvariate(2.4, 1))))),
        )
        (root / path / "index.html").write_text(page)


def rows(bench: Bench):
    output, state, theirs = bench.folder / "ours", bench.folder / "pages-state", bench.folder / "peer"

    def site_of(pages: int) -> Path:
        return bench.built(f"pages-{bench.sized(pages)}", lambda root: write_site(root, bench.sized(pages)))

    def ours(root: Path, before=lambda: (emptied(output), emptied(state))):
        command = [OURS, "generate", root, "--base-url", URL, "--pages", "-o", output / "sitemap.xml"]
        return bench.time_ours(command, before=before, env={"XDG_STATE_HOME": str(state)})

    def rewritten() -> None:
        for folder, _, names in os.walk(site):
            for name in names:
                os.utime(f"{folder}/{name}")

    if bench.wants("pages, rebuilt"):
        first, name = ours(site := site_of(100_000)), "an lxml script"
        peer = bench.time_peer([sys.executable, "-c", SCRIPT, site, emptied(theirs) / "sitemap.xml"])
        check_same_urls(output, theirs)
        yield Row("pages", first, name, peer, 2, "which dates nothing")
        published = {path: path.read_bytes() for path in output.iterdir()}
        yield Row("pages, rebuilt", ours(site, rewritten), name, peer, 2, "every file has a new time")
        yield Row("pages, rebuilt, with no state", ours(site, lambda: emptied(state)), name, peer, 2, "as in CI")
        if published != {path: path.read_bytes() for path in output.iterdir()}:
            raise SystemExit("a rebuild changed the sitemap")
    if bench.wants(name := "pages, 10,000"):
        first = ours(site := site_of(10_000))
        command = [bench.npm_peer(NPM_PEER) / "node_modules/.bin/sscli", "-b", URL, "-r", site, "-f", "xml", "--slash"]
        peer = bench.time_peer(command)
        os.replace(site / "sitemap.xml", emptied(theirs) / "sitemap.xml")
        check_same_urls(output, theirs)
        yield Row(name, first, "static-sitemap-cli", peer, 2, "which reads no canonical, and dates nothing")
