"""What every workload shares: timing whole processes, installing peers, and comparing outputs.

A workload module defines `rows(bench)`, which yields `Row`s; `run.py` lists the modules.
"""

from __future__ import annotations

import gzip
import hashlib
import html
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import psutil

OURS = str(Path(sys.executable).with_name("hugesitemap"))
RULE_FILE = ".sitemapignore"
"""Left out of comparisons: 2.4.3 lists rule files, and does not read those that a rule hides."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    largest_mb: float
    """Peak resident memory of the largest process."""
    together_mb: float
    """Peak proportional set size of all processes."""
    disk_mb: float = 0
    """Read from the disk, and not from the kernel's cache."""


@dataclass(frozen=True)
class Row:
    workload: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    target: float | None = None
    """How many times as fast as the peer we aim to be."""
    remark: str = ""


@dataclass(frozen=True)
class Bench:
    folder: Path
    """Workloads and peers are built here once, and reused."""
    runs: int = 3
    peer_runs: int = 1
    scale: float = 1.0
    only: str = ""

    def wants(self, workload: str) -> bool:
        """Ask before building or timing anything for a row."""
        return re.search(self.only, workload) is not None

    def sized(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def built(self, name: str, build: Callable[[Path], object]) -> Path:
        """A folder that `build` has filled."""
        folder, done = self.folder / name, self.folder / f"{name}.done"
        if not done.exists():
            build(emptied(folder))
            done.touch()
        return folder

    def python_peer(self, requirement: str) -> Path:
        """The bin folder of a throwaway environment."""

        def install(folder: Path) -> None:
            subprocess.run(["uv", "venv", "-q", "--no-project", "--python", sys.executable, folder], check=True)
            command = ["uv", "pip", "install", "-q", "--no-config", "--compile-bytecode", "--python", folder]
            subprocess.run([*command, requirement], check=True)

        return self.built("peer-" + re.sub(r"\W+", "-", requirement), install) / "bin"

    def npm_peer(self, package: str) -> Path:
        """A folder whose node_modules holds the package."""
        return self.built(
            "npm-" + re.sub(r"\W+", "-", package),
            lambda folder: subprocess.run(["npm", "install", "--silent", "--prefix", folder, package], check=True),
        )

    def time_ours(self, command: Sequence[object], **options) -> Timing:
        return self._median(self.runs, command, **options)

    def time_peer(self, command: Sequence[object], **options) -> Timing:
        return self._median(self.peer_runs, command, **options)

    def time_once(self, command: Sequence[object], **options) -> Timing:
        return self._median(1, command, **options)

    def _median(self, runs, command, *, before: Callable[[], object] = lambda: None, env=None, **options) -> Timing:
        env = {**os.environ, "XDG_STATE_HOME": str(self.folder / "state"), **(env or {})}
        timings = []
        for _ in range(runs):
            before()
            timings.append(measure(command, env=env, **options))
        return Timing(
            statistics.median(each.seconds for each in timings),
            max(each.largest_mb for each in timings),
            max(each.together_mb for each in timings),
            statistics.median(each.disk_mb for each in timings),
        )


def met(is_met: bool) -> str:
    return "met" if is_met else "missed"


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def official_schema() -> Path:
    if not os.environ.get("SITEMAP_XSD_DIR"):
        raise SystemExit("Set SITEMAP_XSD_DIR to a folder that holds sitemap.xsd from sitemaps.org.")
    return Path(os.environ["SITEMAP_XSD_DIR"], "sitemap.xsd")


def measure(command: Sequence[object], *, statuses: Sequence[int] = (0,), **options) -> Timing:
    together = [0]
    finished = threading.Event()

    def sample(timer: psutil.Process) -> None:
        pause = 0.05
        while not finished.wait(pause):
            pause = min(0.25, pause * 1.5)  # Sampling takes CPU from what it measures.
            with suppress(psutil.Error, OSError):
                together.append(sum(each.memory_full_info().pss for each in timer.children(recursive=True)))

    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile("r") as peak:
        # GNU time has the kernel's figure for the largest process, which sampling could miss.
        timed = ["/usr/bin/time", "--quiet", "--format=%M %I", f"--output={peak.name}", *map(str, command)]
        start = time.perf_counter()
        child = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=errors, **options)
        sampler = threading.Thread(target=sample, args=(psutil.Process(child.pid),))
        sampler.start()
        status = child.wait()
        seconds = time.perf_counter() - start
        finished.set()
        sampler.join()
        if status not in statuses:
            errors.seek(0)
            raise SystemExit(f"{command} exited with {status}:\n{errors.read()[-2000:].decode(errors='replace')}")
        kibibytes, blocks = map(int, peak.read().split())
        return Timing(seconds, kibibytes * 1024 / 1e6, max(together) / 1e6, blocks * 512 / 1e6)


def url_fingerprint(folder: Path) -> tuple[int, int]:
    """The count and an order-free checksum of the decoded URLs in a folder's urlsets."""
    count = checksum = 0
    for path in folder.glob("*.xml*"):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if b"<urlset" in data:
            for loc in re.findall(r"<loc>([^<]*)</loc>", data.decode()):
                if loc.endswith(f"/{RULE_FILE}"):
                    continue
                count += 1
                checksum += int.from_bytes(hashlib.md5(unquote(html.unescape(loc)).encode()).digest(), "big")
    return count, checksum


def check_same_urls(ours: Path, peer: Path) -> None:
    mine, theirs = url_fingerprint(ours), url_fingerprint(peer)
    if mine != theirs or not mine[0]:
        raise SystemExit(f"{ours} lists {mine[0]} URLs and {peer} lists {theirs[0]}, and they are not the same")
