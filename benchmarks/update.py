"""Ten scattered rows laid over a large site, beside our own full run with nothing changed."""

import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from harness import OURS, Bench, Row, Timing, met

WORDS = ["oak", "linen-shirt", "blue", "kettle", "hand-made", "garden", "sale", "wool-blanket", "lamp", "walnut-desk"]
SITE = """
[[site]]
name = "shop"
base_url = "https://shop.example.com/"
output_path = "out/sitemap.xml"
list = [{ path = "rows.csv" }]
"""


def row_of(number: int, year: int = 2025) -> str:
    scattered = number * 2_654_435_761 % 2**32
    first, second = WORDS[scattered % 10], WORDS[scattered // 10 % 10]
    day = f"{year}-{scattered % 12 + 1:02}-{scattered % 28 + 1:02}T{scattered % 24:02}:{scattered % 59:02}:00Z"
    return f"/{first}/{second}-{scattered:x},{day}\n"


def site_of(bench: Bench, size: int) -> Path:
    def build(folder: Path) -> None:
        (folder / "sites.toml").write_text(SITE)
        with (folder / "rows.csv").open("w") as file:
            file.write("loc,lastmod\n")
            file.writelines(map(row_of, range(size)))

    return bench.built(f"update-{size}", build)


def time_update(bench: Bench, folder: Path, size: int) -> Timing:
    """Each run changes ten rows that no earlier one did."""
    seeds = count(random.getrandbits(32))

    def write_rows() -> None:
        numbers = random.Random(next(seeds)).sample(range(size), 10)
        (folder / "changed.csv").write_text("loc,lastmod\n" + "".join(row_of(number, 2026) for number in numbers))

    return bench.time_ours([OURS, "--config", "sites.toml", "update", "changed.csv"], before=write_rows, cwd=folder)


def rows(bench: Bench) -> Iterator[Row]:
    generate, size = [OURS, "--config", "sites.toml", "generate"], bench.sized(5_000_000)
    if not (bench.wants("update, 10 of 5M") or bench.wants("update, 10 of 50M")):
        return
    folder = site_of(bench, size)
    bench.time_once(generate, cwd=folder)
    full = bench.time_ours(generate, cwd=folder)
    small = time_update(bench, folder, size)
    yield Row("update, 10 of 5M", small, "our full run, nothing changed", full, 5)
    if bench.wants("update, 10 of 50M"):
        folder = site_of(bench, 10 * size)
        if not (folder / "out").exists():
            bench.time_once(generate, cwd=folder)
        large = time_update(bench, folder, 10 * size)
        times = large.seconds / small.seconds
        yield Row(
            "update, 10 of 50M",
            large,
            remark=f"{times:.2f}x the time of 5M; 1.5x, {met(times <= 1.5)}",
        )
