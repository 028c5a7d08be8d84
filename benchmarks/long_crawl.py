"""Whether a crawl's memory stays flat, on a made-up site of half a million pages."""

from __future__ import annotations

from collections.abc import Iterator

from crawl import own_server, time_crawl
from harness import Bench, Row, Timing, met


def weigh_crawl(bench: Bench, count: int) -> Timing:
    with own_server(count) as url:
        return time_crawl(Bench(bench.folder, runs=1), url, count)


def rows(bench: Bench) -> Iterator[Row]:
    if bench.wants(name := "crawl memory, 500,000 pages"):
        small, large = (weigh_crawl(bench, bench.sized(size)) for size in (50_000, 500_000))
        ratio = large.largest_mb / small.largest_mb
        remark = f"{ratio:.2f}x the memory; 1.25x, {met(ratio <= 1.25)}"
        yield Row(name, large, "ourselves at 50,000", small, remark=remark)
