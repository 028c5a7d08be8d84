"""Rendering a React app behind nginx, whose pages each fetch their JSON and show 20 pictures."""

from __future__ import annotations

import json
import random
import shutil
import struct
import subprocess
import zlib
from collections.abc import Iterator
from pathlib import Path

from crawl import running
from harness import OURS, Bench, Row, Timing, check_same_urls, emptied, url_fingerprint

TABS = 4
PICTURES = 200
APP = Path(__file__).parent.parent / "tests" / "rendering" / "apps" / "react"
PACKAGES = ("vite@8", "react@19", "react-dom@19", "react-router-dom@7")

NGINX_CONFIG = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors;
events {{}}
http {{
    types {{ text/html html; text/javascript js; application/json json; image/png png; }}
    access_log off; sendfile on; keepalive_requests 1000000;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port}; root {root};
        location ~ \\. {{ }}
        location / {{ try_files $uri.html /index.html =404; }}
    }}
}}
"""

CRAWLEE_SCRIPT = """
import asyncio, sys
from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler

url, chromium, tabs = sys.argv[1], sys.argv[2], int(sys.argv[3])
# So that the browser calls no outside host.
flags = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync",
    "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

async def main():
    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": chromium, "args": flags, "chromium_sandbox": False},
        concurrency_settings=ConcurrencySettings(min_concurrency=tabs, desired_concurrency=tabs, max_concurrency=tabs),
    )
    found = []

    @crawler.router.default_handler
    async def visit(context):
        await context.page.wait_for_selector("main a", state="attached")
        found.append(context.request.url)
        await context.enqueue_links()

    await crawler.run([url])
    with open("found.xml", "w") as file:
        file.write("<urlset>" + "".join(f"<loc>{each}</loc>" for each in found))

asyncio.run(main())
"""


def build_app(folder: Path) -> None:
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, *PACKAGES], check=True)
    shutil.copytree(APP, folder / "app")
    subprocess.run([folder / "node_modules/.bin/vite", "build", "--logLevel", "error", folder / "app"], check=True)


def picture(chance: random.Random) -> bytes:
    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    pixels = zlib.compress(b"".join(b"\0" + chance.randbytes(80 * 3) for _ in range(60)))
    header = struct.pack(">IIBBBBB", 80, 60, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def build_site(folder: Path, app: Path, count: int, one_in: int) -> None:
    """One page in `one_in` is left to the app. The others are served whole, with a small script of their own."""
    chance = random.Random(5)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5_000)]
    shutil.copytree(app, folder, dirs_exist_ok=True)
    for name in ("api", "items", "pictures"):
        (folder / name).mkdir()
    for number in range(PICTURES):
        (folder / f"pictures/{number}.png").write_bytes(picture(chance))
    (folder / "menu.js").write_text("document.querySelector('nav').className = 'ready';")
    names = ["home", "history", *map(str, range(count - 3))]
    for at, name in enumerate(names):
        linked = [*names[4 * at + 1 : 4 * at + 5], *chance.choices(names[1:], k=chance.randint(1, 20))]
        item = {
            "title": f"{chance.choice(words).title()} {name}",
            "text": " ".join(chance.choices(words, k=chance.randint(80, 800))),
            "images": [f"/pictures/{number}.png" for number in chance.sample(range(PICTURES), 20)],
            "links": [f"/items/{each}" for each in dict.fromkeys(linked)],
        }
        (folder / f"api/{name}.json").write_text(json.dumps(item))
        if at % one_in:
            (folder / f"items/{name}.html").write_text(whole_page(**item))


def whole_page(title: str, text: str, images: list[str], links: list[str]) -> str:
    pictures = "".join(f'<img src="{source}" width="80" height="60">' for source in images)
    anchors = "".join(f'<li><a href="{path}">{path}</a>' for path in links)
    return (
        f'<!doctype html><title>{title}</title><script defer src="/menu.js"></script><nav><a href="/">Home</a></nav>'
        f"<main><h1>{title}</h1><p>{text}</p>{pictures}<ul>{anchors}</ul></main>"
    )


def serving(bench: Bench, count: int, one_in: int):
    app = bench.built("render-app", build_app) / "app" / "dist"
    root = bench.built(f"render-site-{count}-{one_in}", lambda folder: build_site(folder, app, count, one_in))
    folder = emptied(bench.folder / "render-nginx")

    def command(port: int) -> list[object]:
        (folder / "nginx.conf").write_text(NGINX_CONFIG.format(folder=folder, root=root, port=port))
        return ["nginx", "-e", folder / "errors", "-c", folder / "nginx.conf"]

    return running(command)


def time_ours(bench: Bench, url: str, count: int, mode: str) -> Timing:
    folder = bench.folder / f"render-{mode}"
    command = [OURS, "-q", "crawl", url, "-o", folder / "sitemap.xml", "--workers", TABS]
    command += ["--browser", shutil.which("chromium"), "--render" if mode == "auto" else "--render-always"]
    timing = bench.time_ours(command, before=lambda: emptied(folder), env={"XDG_STATE_HOME": str(folder / "state")})
    if (listed := url_fingerprint(folder)[0]) != count:
        raise SystemExit(f"the crawl listed {listed} of {count} pages")
    return timing


def rows(bench: Bench) -> Iterator[Row]:
    count = max(10, bench.sized(300))
    if bench.wants(name := "render a React app"):
        python = bench.python_peer("crawlee[playwright]") / "python"
        with serving(bench, count, one_in=1) as url:
            ours, folder = time_ours(bench, url, count, "auto"), bench.folder / "render-peer"
            command = [python, "-c", CRAWLEE_SCRIPT, url, shutil.which("chromium"), TABS]
            peer = bench.time_peer(command, cwd=folder, before=lambda: emptied(folder))
        check_same_urls(bench.folder / "render-auto", folder)
        yield Row(name, ours, "Crawlee", peer, 4)

    if bench.wants(name := "render, auto, where one page in 20 needs it"):
        with serving(bench, count, one_in=20) as url:
            auto, always = (time_ours(bench, url, count, mode) for mode in ("auto", "always"))
        check_same_urls(bench.folder / "render-auto", bench.folder / "render-always")
        yield Row(name, auto, "ourselves with always", always, 5)
