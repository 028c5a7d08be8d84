"""A bucket beside a folder: moto on loopback, with 30 ms added to each request."""

import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from harness import OURS, Bench, Row, check_same_urls, emptied, met
from lists import SITE, text_list

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.buckets import LoopbackBucket

DELAY = 0.03


class Distance:
    """Delays each request, and times how long the test server is at work on any."""

    def __init__(self) -> None:
        self.busy_seconds = 0.0
        self._at_work, self._since, self._lock = 0, 0.0, threading.Lock()

    def __call__(self, request):
        time.sleep(DELAY)
        self._count(1)
        try:
            return request.forward()
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            now = time.perf_counter()
            self.busy_seconds += (now - self._since) * (self._at_work > 0)
            self._at_work, self._since = self._at_work + change, now


def rows(bench: Bench) -> Iterator[Row]:
    count = bench.sized(1_000_000)
    first, again = f"bucket: {count:,} URLs, first run", f"bucket: {count:,} URLs, unchanged, on a new machine"
    if not (bench.wants(first) or bench.wants(again)):
        return
    bucket, folder = LoopbackBucket("s3"), bench.folder / "out-bucket-folder"
    command = [OURS, "-q", "generate", text_list(bench, count), "--base-url", SITE, "-o"]

    def new_machine() -> None:
        emptied(bench.folder / "state")

    def nothing_published() -> None:
        new_machine()
        for key in bucket.versions():
            bucket.delete(key)

    for name, clear_bucket, clear_folder in (
        (first, nothing_published, lambda: (new_machine(), emptied(folder))),
        (again, new_machine, new_machine),
    ):
        bucket.meddle = distance = Distance()
        bucket.requests.clear()
        ours = bench.time_ours([*command, bucket.url("sitemap.xml")], before=clear_bucket, env=bucket.variables)
        to_folder = bench.time_ours([*command, folder / "sitemap.xml"], before=clear_folder)
        check_same_urls(bucket.download(bench.folder / "out-bucket"), folder)
        server, downloads = distance.busy_seconds / bench.runs, len(set(bucket.asked("GET")) - {"sitemap.xml"})
        if downloads:
            raise SystemExit(f"{downloads} shards were downloaded")
        ratio = (ours.seconds - server) / to_folder.seconds
        remark = (
            f"less the test server's {server:.2f} s, {ratio:.2f} times the folder's time (target 1.3, "
            f"{met(ratio <= 1.3)}); {len(bucket.requests) // bench.runs} requests, no shard read"
        )
        yield Row(name, ours, "ourselves to a folder", to_folder, remark=remark)
    bucket.close()
