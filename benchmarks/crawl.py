"""Crawling sites on loopback: static pages behind nginx, the same with latency, and a made-up site of any size.

Run as a script, this file is the server for the last two.
"""

from __future__ import annotations

import asyncio
import random
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import OURS, Bench, Row, Timing, check_same_urls, emptied, met, url_fingerprint

CONNECTIONS = 16
LATENCY = 0.02

SCRAPY_SPIDER = """
import scrapy
from scrapy.linkextractors import LinkExtractor

class Spider(scrapy.Spider):
    name = "site"
    allowed_domains = ["127.0.0.1"]
    custom_settings = dict(
        CONCURRENT_REQUESTS={connections}, CONCURRENT_REQUESTS_PER_DOMAIN={connections}, DOWNLOAD_DELAY=0,
        ROBOTSTXT_OBEY=True, TELNETCONSOLE_ENABLED=False, REMOTE_CONTROL_ENABLED=False, LOG_LEVEL="WARNING",
    )
    links = LinkExtractor()

    async def start(self):
        yield scrapy.Request("{url}")

    def parse(self, response):
        yield {{"loc": response.url}}
        yield from response.follow_all(self.links.extract_links(response))
"""

NPM_SCRIPT = """
const options = {{ filepath: "{output}", maxConcurrency: {connections}, interval: 1, stripQuerystring: false }};
require("sitemap-generator")("{url}", options).start();
"""

NGINX_CONFIG = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors;
events {{}}
http {{
    types {{ text/html html; }}
    access_log off; sendfile on; keepalive_requests 1000000;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""


def path_of(number: int) -> str:
    return f"/section-{number // 100}/page-{number}.html" if number else "/"


def build_site(folder: Path, count: int) -> None:
    """Pages of 6 to 42 kB with 40 to 160 links: a menu of 20, and the rest to anywhere, half of all being relative."""
    chance = random.Random(5)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5_000)]
    menu = "".join(f'<li><a href="{path_of(each % count)}">{words[each]}</a></li>' for each in range(0, 2_000, 100))

    def some_words(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    for number in range(count):
        size = chance.randint(40, 160)
        targets = [path_of((number + 1) % count), *(path_of(chance.randrange(count)) for _ in range(size - 21))]
        up = ".." if number else "."
        links = [up + target if place < size // 2 else target for place, target in enumerate(targets)]
        text = "".join(
            f'<p>{some_words(chance.randint(2, 72))} <a href="{link}">{some_words(1)}</a></p>\n'
            for link in chance.sample(links, len(links))
        )
        html = f'<!doctype html><html><head><meta charset="utf-8"><title>Page {number}</title></head><body>'
        html += f"<nav><ul>{menu}</ul></nav><main><h1>Page {number}</h1>{text}</main></body></html>"
        path = folder / (path_of(number)[1:] or "index.html")
        path.parent.mkdir(exist_ok=True)
        path.write_text(html)


def made_up_page(number: int, count: int) -> bytes:
    """Ten children, so that the queue grows with the site, and ten links to anywhere."""
    targets = [*range(10 * number + 1, min(count, 10 * number + 11))]
    targets += [(number * 7_919 + step * 104_729) % count for step in range(10)]
    links = "".join(f'<a href="{path_of(each)}">link</a>' for each in targets)
    return f"<!doctype html><title>Page {number}</title><p>Some text.{links}".encode()


async def serve(port: int, site: str) -> None:
    """`site` is a folder, served with latency, or the size of a made-up site."""
    loop = asyncio.get_running_loop()

    class Connection(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, data):
            due, path = loop.time() + LATENCY, data.split(b" ", 2)[1].decode()
            found = re.fullmatch(r"/(?:section-\d+/page-(\d+)\.html)?", path)
            if not found:
                body = b""
            elif site.isdigit():
                body = made_up_page(int(found[1] or 0), int(site))
            else:
                body = Path(site, path[1:] or "index.html").read_bytes()
            head = (
                f"HTTP/1.1 {200 if found else 404} \r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
            )
            if site.isdigit():
                self.transport.write(head.encode() + body)
            else:
                loop.call_at(due, self.transport.write, head.encode() + body)

    await (await loop.create_server(Connection, "127.0.0.1", port)).serve_forever()


@contextmanager
def running(command_for) -> Iterator[str]:
    """Yields the URL of a server that `command_for(port)` starts."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(command_for(port)) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def nginx(folder: Path, root: Path):
    def command(port: int) -> list[object]:
        (emptied(folder) / "nginx.conf").write_text(NGINX_CONFIG.format(folder=folder, root=root, port=port))
        return ["nginx", "-e", folder / "errors", "-c", folder / "nginx.conf"]

    return running(command)


def own_server(site: object):
    return running(lambda port: [sys.executable, __file__, str(port), str(site)])


def crawl_command(folder: Path, url: str, count: int) -> list[str]:
    options = ["-o", folder / "sitemap.xml", "--workers", CONNECTIONS, "--max-pages", count + 1]
    return [OURS, "-q", "crawl", url, *map(str, options)]


def check_count(folder: Path, count: int) -> None:
    if (listed := url_fingerprint(folder)[0]) != count:
        raise SystemExit(f"the crawl listed {listed} of {count} pages")


def time_crawl(bench: Bench, url: str, count: int, *, first: bool = True) -> Timing:
    """A first crawl has no sitemap and no state."""
    folder = bench.folder / "crawl-ours"
    env = {"XDG_STATE_HOME": str(folder / "state")}
    timing = bench.time_ours(crawl_command(folder, url, count), before=lambda: first and emptied(folder), env=env)
    check_count(folder, count)
    return timing


def as_urlset(folder: Path, urls: list[str]) -> None:
    (folder / "found.xml").write_text("<urlset>" + "".join(f"<loc>{url}</loc>" for url in set(urls)))


def time_scrapy(bench: Bench, url: str, folder: Path) -> Timing:
    (folder / "spider.py").write_text(SCRAPY_SPIDER.format(url=url, connections=CONNECTIONS))
    command = [bench.python_peer("scrapy") / "scrapy", "runspider", "spider.py", "-O", "found.csv"]
    timing = bench.time_peer(command, cwd=folder)
    as_urlset(folder, (folder / "found.csv").read_text().split()[1:])
    return timing


def time_npm(bench: Bench, url: str, folder: Path) -> Timing:
    script = NPM_SCRIPT.format(url=url, output=folder / "sitemap.xml", connections=CONNECTIONS)
    return bench.time_peer(["node", "-e", script], cwd=bench.npm_peer("sitemap-generator"))


def time_wget(bench: Bench, url: str, folder: Path) -> Timing:
    timing = bench.time_peer(
        ["wget", "-r", "-l", "inf", "--spider", "-nv", "-o", "log", url], cwd=folder, statuses=(0, 8)
    )
    as_urlset(folder, re.findall(r"URL: ?(http\S+)", (folder / "log").read_text()))
    return timing


PEERS = [("Scrapy", time_scrapy, 30), ("npm sitemap-generator", time_npm, None), ("wget -r --spider", time_wget, 1)]


def rows(bench: Bench) -> Iterator[Row]:
    count = bench.sized(5_000)

    def site() -> Path:
        return bench.built(f"crawl-uneven-{count}", lambda folder: build_site(folder, count))

    peers = [peer for peer in PEERS if bench.wants(f"crawl, beside {peer[0]}")]
    if peers or bench.wants("crawl again, nothing changed"):
        with nginx(bench.folder / "crawl-nginx", site()) as url:
            ours = time_crawl(bench, url, count)
            for name, time_peer, target in peers:
                folder = emptied(bench.folder / "crawl-peer")
                peer = time_peer(bench, url, folder)
                check_same_urls(bench.folder / "crawl-ours", folder)
                yield Row(f"crawl, beside {name}", ours, name, peer, target)
            if bench.wants(name := "crawl again, nothing changed"):
                yield Row(name, time_crawl(bench, url, count, first=False), "the first crawl", ours)

    if bench.wants(name := "crawl with 20 ms latency"):
        with own_server(site()) as url:
            ours = time_crawl(bench, url, count)
        limit = count * LATENCY / CONNECTIONS
        share = limit / ours.seconds
        yield Row(name, ours, remark=f"{share:.0%} of the limit of {limit:.2f} s; 85%, {met(share >= 0.85)}")


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), sys.argv[2]))
