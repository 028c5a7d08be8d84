"""Nightly runs with churn, kills and a failing notifier, while a client keeps reading the set over HTTP.

uv run benchmarks/soak.py [NIGHTS [folder|s3|az]]

A folder is served by nginx. A bucket also answers 503 now and then, and some nights are on a new machine.
"""

import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from pathlib import Path

from crawl import nginx
from harness import OURS
from lxml import etree

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.buckets import LoopbackBucket, refusal

NS = "{http://www.sitemaps.org/schemas/sitemap/0.9}"
KEY = "0123456789abcdef"
CONFIG = """
[[site]]
name = "soak"
base_url = "{url}"
output_path = "{output}"
public_url = "{url}maps/"
state_dir = "{folder}/state"
directory_urls = false
max_urls = {max_urls}
directory = [{{ path = "{folder}/www", url = "{url}" }}]
delta = {{ keep = 5 }}
notify = {{ indexnow_key = "{key}", indexnow_endpoint = "{endpoint}" }}
"""
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]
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


def fetch(url: str) -> bytes:
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30).read()


def read_set(url: str) -> dict[str, str] | None:
    """None if the index changed meanwhile."""
    index = fetch(url)
    listed, missing = {}, []
    for child in entries(url, index):
        try:
            found = entries(child, fetch(child))
            listed.update({} if "-delta-" in child else found)
        except urllib.error.HTTPError:
            missing.append(child)
    if fetch(url) != index:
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


class Folder:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._maps = scratch, scratch / "www" / "maps"
        self.output = str(self._maps / "sitemap.xml")

    def served(self):
        return nginx(self._scratch / "nginx", self._scratch / "www")

    def names(self) -> set[str]:
        return set(os.listdir(self._maps))

    def start_night(self) -> None:
        self._earlier = set(self._maps.glob(".*staging"))

    def interrupt(self, process: subprocess.Popen) -> None:
        """Either while files are being staged, or once the first of them has gone live."""
        while_staging, staged = chance.random() < 0.3, set()
        while process.poll() is None:
            now = set(self._maps.glob(".*staging")) - self._earlier
            if (now and while_staging) or staged - now:
                process.send_signal(chance.choice(SIGNALS))
                return
            staged = now


class Bucket:
    LOCK = "maps/.sitemap.xml.hugesitemap-lock"

    def __init__(self, scratch: Path, scheme: str) -> None:
        self._scratch, self._bucket = scratch, LoopbackBucket(scheme)
        self._bucket.meddle = lambda request: random.random() < 0.02 and refusal(503, "SlowDown")
        self.output = self._bucket.url("maps/sitemap.xml")
        os.environ.update(self._bucket.variables, TMPDIR=str(scratch))

    @contextmanager
    def served(self):
        bucket = self._bucket

        class Front(BaseHTTPRequestHandler):
            def do_GET(self):
                content = bucket.get(self.path[1:])
                self.send_response(404 if content is None else 200)
                self.send_header("Content-Type", "application/xml")
                self.end_headers()
                self.wfile.write(content or b"")

            log_message = IndexNow.log_message

        with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
            threading.Thread(target=front.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{front.server_port}/"
            front.shutdown()

    def names(self) -> set[str]:
        """With any folder that a run staged its files in."""
        names = {key.removeprefix("maps/") for key in self._bucket.versions("maps/")}
        lasting = {name for name in names if ".hugesitemap-run" in name or ".hugesitemap-outbox" in name}
        return (names - lasting) | {path.name for path in self._scratch.glob("hugesitemap-*")}

    def start_night(self) -> None:
        if self._bucket.get(self.LOCK) is not None:
            # A day has passed. Waiting for each lease to end would take most of the soak's time.
            waits = seen["leases waited out"] < 2
            seen["leases waited out" if waits else "leases deleted"] += 1
            time.sleep(32) if waits else self._bucket.delete(self.LOCK)
        if chance.random() < 0.3:
            seen["nights on a new machine"] += 1
            shutil.rmtree(self._scratch / "state", ignore_errors=True)
        self._bucket.requests.clear()

    def interrupt(self, process: subprocess.Popen) -> None:
        uploads = chance.randrange(1, 8)
        while process.poll() is None and len(self._bucket.asked("PUT")) < uploads:
            time.sleep(0.002)
        process.send_signal(chance.choice(SIGNALS))


def run(config: Path, home: Folder | Bucket, *, interrupted: bool = False) -> int:
    home.start_night()
    with subprocess.Popen([OURS, "-q", "--config", config, "generate"], stderr=subprocess.PIPE) as process:
        if interrupted:
            home.interrupt(process)
        errors = process.stderr.read()
    assert process.returncode in (0, 75, 143, -signal.SIGKILL, -signal.SIGTERM), errors
    return process.returncode


def soak(folder: Path, home: Folder | Bucket, url: str, endpoint: str, nights: int) -> None:
    www, config, entry_point = folder / "www", folder / "sites.toml", url + "maps/sitemap.xml"
    lasting, passing = ({f"{n % 20}/{chance.getrandbits(32):08x}.html" for n in range(size)} for size in (600, 2400))
    for name in lasting | passing:
        write_page(www, name)

    def configure(max_urls: int) -> None:
        settings = {"url": url, "folder": folder, "output": home.output, "key": KEY, "endpoint": endpoint}
        config.write_text(CONFIG.format(max_urls=max_urls, **settings))

    configure(100)
    assert run(config, home) == 0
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
        status = run(config, home, interrupted=night < nights and chance.random() < 0.3)
        seen[f"runs that ended with {status}"] += 1
        before, live = live, read_set(entry_point)
        if status in (0, 75):
            assert live.keys() == {url + name for name in lasting | passing}
            named = {loc.rpartition("/")[2] for loc in entries("", fetch(entry_point))}
            assert not (leftovers := home.names() ^ {"sitemap.xml", *named}), f"leftover files: {leftovers}"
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
    nights, kind = (*sys.argv[1:], *("200", "folder")[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as name, HTTPServer(("127.0.0.1", 0), IndexNow) as notifier:
        threading.Thread(target=notifier.serve_forever, daemon=True).start()
        home = Folder(Path(name)) if kind == "folder" else Bucket(Path(name), kind)
        with home.served() as url:
            soak(Path(name), home, url, f"http://127.0.0.1:{notifier.server_port}/", int(nights))
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
