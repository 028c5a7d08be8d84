"""Nightly runs with churn, kills and a failing notifier, while a client keeps reading the set through nginx.

uv run benchmarks/soak.py [NIGHTS]
"""

import gzip
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from crawl import nginx
from harness import OURS
from lxml import etree

NS = "{http://www.sitemaps.org/schemas/sitemap/0.9}"
KEY = "0123456789abcdef"
CONFIG = """
[[site]]
name = "soak"
base_url = "{url}"
output_path = "{folder}/www/maps/sitemap.xml"
state_dir = "{folder}/state"
directory_urls = false
max_urls = {max_urls}
directory = [{{ path = "{folder}/www", url = "{url}" }}]
delta = {{ keep = 5 }}
notify = {{ indexnow_key = "{key}", indexnow_endpoint = "{endpoint}" }}
"""
seen: Counter[str] = Counter()
chance = random.Random(1)


class IndexNow(BaseHTTPRequestHandler):
    failing = True
    received: set[str] = set()  # noqa: RUF012 - shared by all requests

    def do_POST(self):
        urls = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["urlList"]
        status = random.choice([200, 202, 403, 429, 500, 503]) if self.failing else 200
        seen[f"notifier answered {status}"] += 1
        self.received.update(urls if status < 300 else ())
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def entries(name: str, data: bytes) -> dict[str, str]:
    root = etree.fromstring(gzip.decompress(data) if name.endswith(".gz") else data)
    assert len(root), f"{name} is empty"
    return {entry.findtext(f"{NS}loc"): entry.findtext(f"{NS}lastmod") for entry in root}


def read_set(url: str) -> dict[str, str] | None:
    """Through nginx. None if the index changed meanwhile."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    index = opener.open(url, timeout=10).read()
    listed, missing = {}, []
    for child in entries(url, index):
        try:
            found = entries(child, opener.open(child, timeout=10).read())
            listed.update({} if "-delta-" in child else found)
        except urllib.error.HTTPError:
            missing.append(child)
    if opener.open(url, timeout=10).read() != index:
        return None
    assert not missing, f"the index names {missing}"
    return listed


def keep_reading(url: str, lasting: set[str], stop: threading.Event, faults: list) -> None:
    while not stop.is_set():
        try:
            listed = read_set(url)
            seen["reads across a change" if listed is None else "consistent reads"] += 1
            assert listed is None or lasting <= listed.keys(), f"{len(lasting - listed.keys())} lasting URLs missing"
        except Exception as fault:
            faults.append(fault)


def write_page(www: Path, name: str) -> None:
    (www / name).parent.mkdir(parents=True, exist_ok=True)
    (www / name).touch()
    os.utime(www / name, (time := chance.randrange(1_600_000_000, 1_700_000_000), time))


def churn(www: Path, passing: set[str]) -> None:
    start = chance.randrange(len(passing))
    for name in sorted(passing)[start : start + chance.choice([0, 5, 20, 120])]:
        (www / name).unlink()
        passing.remove(name)
    folder = chance.randrange(20)
    new = {f"{folder}/{chance.getrandbits(32):08x}.html" for _ in range(chance.choice([0, 5, 20, 120]))}
    for name in [*new, *chance.sample(sorted(passing), chance.choice([0, 10]))]:
        write_page(www, name)
    passing |= new


def run(config: Path, kill_when_staging_in: Path | None = None) -> int:
    earlier = set(kill_when_staging_in.glob(".*staging")) if kill_when_staging_in else set()
    with subprocess.Popen([OURS, "-q", "--config", config, "generate"], stderr=subprocess.PIPE) as process:
        if kill_when_staging_in:
            # Either while files are being staged, or once the first of them has gone live.
            while_staging, staged = chance.random() < 0.3, set()
            while process.poll() is None:
                now = set(kill_when_staging_in.glob(".*staging")) - earlier
                if (now and while_staging) or staged - now:
                    process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
                    break
                staged = now
        errors = process.stderr.read()
    assert process.returncode in (0, 75, 143, -signal.SIGKILL, -signal.SIGTERM), errors
    return process.returncode


def soak(folder: Path, url: str, endpoint: str, nights: int) -> None:
    www, config, entry_point = folder / "www", folder / "sites.toml", url + "maps/sitemap.xml"
    lasting, passing = ({f"{n % 20}/{chance.getrandbits(32):08x}.html" for n in range(size)} for size in (600, 2400))
    for name in lasting | passing:
        write_page(www, name)

    def configure(max_urls: int) -> None:
        config.write_text(CONFIG.format(url=url, folder=folder, max_urls=max_urls, key=KEY, endpoint=endpoint))

    configure(100)
    assert run(config) == 0
    stop, faults, unannounced, state_bytes = threading.Event(), [], set(), []
    reader = threading.Thread(target=keep_reading, args=(entry_point, {url + n for n in lasting}, stop, faults))
    reader.daemon = True
    reader.start()
    live = read_set(entry_point)
    for night in range(1, nights + 1):
        churn(www, passing)
        if chance.random() < 0.04:
            configure(chance.choice([80, 100, 150]))
        IndexNow.failing = night < nights
        IndexNow.received.clear()
        status = run(config, www / "maps" if night < nights and chance.random() < 0.3 else None)
        seen[f"runs that ended with {status}"] += 1
        before, live = live, read_set(entry_point)
        if status in (0, 75):
            assert live.keys() == {url + name for name in lasting | passing}
            named = {loc.rpartition("/")[2] for loc in entries("", (www / "maps/sitemap.xml").read_bytes())}
            assert set(os.listdir(www / "maps")) == {"sitemap.xml", *named}, "leftover files"
        unannounced = (unannounced | {loc for loc, _ in before.items() ^ live.items()}) - IndexNow.received
        assert status != 0 or not unannounced, f"night {night} lost {len(unannounced)} notifications"
        assert not faults, faults[0]
        state_bytes.append(sum(path.stat().st_size for path in (folder / "state").iterdir()))
    stop.set()
    reader.join()
    subprocess.run([OURS, "-q", "validate", entry_point], check=True, stdout=subprocess.DEVNULL)
    for what, count in sorted(seen.items()):
        print(f"{count:7,} {what}")
    half = nights // 2
    print(f"state: at most {max(state_bytes[:half]):,} bytes in the first half, {max(state_bytes[half:]):,} later")
    print("no invalid file, missing URL, leftover file or lost notification")


def main() -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as name, HTTPServer(("127.0.0.1", 0), IndexNow) as notifier:
        threading.Thread(target=notifier.serve_forever, daemon=True).start()
        with nginx(Path(name, "nginx"), Path(name, "www")) as url:
            soak(Path(name), url, f"http://127.0.0.1:{notifier.server_port}/", int((*sys.argv, 200)[1]))
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
