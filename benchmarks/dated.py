"""Dated rows from CSV: beside a DuckDB script, again with scattered changes, and in many sections or lists."""

import random
import shutil
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from harness import OURS, Bench, Row, check_same_urls, emptied, met

SITE = "https://www.example.com"
WORDS = ["oak", "linen", "garden", "kitchen", "travel", "winter", "handmade", "stainless-steel", "set", "no"]
DEPARTMENTS = [f"{first}-{second}" for first in WORDS for second in WORDS]

DUCKDB_PEER = """
import duckdb, sys
source, folder, site = sys.argv[1:]
rows = duckdb.execute('''
    SELECT '<url><loc>' || replace(loc, '&', '&amp;') || '</loc><lastmod>' || max(lastmod) || '</lastmod></url>'
    FROM read_csv(?, header = true, all_varchar = true) GROUP BY loc ORDER BY loc
''', [source])
head = '<?xml version="1.0" encoding="UTF-8"?>\\n<{} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\\n'
names = []
while shard := rows.fetchmany(50_000):
    names.append(f"sitemap{len(names) + 1}.xml")
    with open(f"{folder}/{names[-1]}", "w") as file:
        file.write(head.format("urlset") + "\\n".join([line for line, in shard]) + "</urlset>")
with open(f"{folder}/sitemap.xml", "w") as file:
    children = "".join(f"<sitemap><loc>{site}/{name}</loc></sitemap>" for name in names)
    file.write(head.format("sitemapindex") + children + "</sitemapindex>")
"""


def dated_lines(count: int) -> Iterator[str]:
    """Unsorted, in departments of very different sizes. One URL in 200 comes twice, and one in 50 has a query."""
    chance = random.Random(7)
    for step in range(count):
        department = DEPARTMENTS[int(len(DEPARTMENTS) * chance.random() ** 3)]
        name = "-".join(chance.choices(WORDS, k=chance.randint(1, 4)))
        url = f"{SITE}/{department}/{name}-{step * 2_654_435_761 % count}{'?size=m&colour=red' * (step % 50 == 0)}"
        for _ in range(1 + (step % 200 == 0)):
            moment = time.gmtime(chance.randrange(15 * 10**8, 17 * 10**8))
            yield f"{url},{time.strftime('%Y-%m-%dT%H:%M:%SZ', moment)}\n"


def with_scattered_changes(count: int) -> Iterator[str]:
    """Of 100 changes, 60 are new dates, 20 new URLs and 20 removals."""
    chosen = {at: number % 5 for number, at in enumerate(random.Random(8).sample(range(count), min(count, 100)))}
    for at, line in enumerate(dated_lines(count)):
        change = chosen.get(at)
        if change is None:
            yield line
        elif change == 1:
            yield from (line, line.replace(",", "-new,"))
        elif change:
            yield f"{line.partition(',')[0]},2025-01-01T00:00:00Z\n"


def write_csv(path: Path, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.write("loc,lastmod\n")
        file.writelines(lines)


def inputs(bench: Bench, count: int) -> Path:
    def build(folder: Path) -> None:
        write_csv(folder / "rows.csv", dated_lines(count))
        write_csv(folder / "changed.csv", with_scattered_changes(count))
        lines = dated_lines(count)
        for number in range(40):
            write_csv(folder / f"part{number}.csv", islice(lines, count // 39))

    return bench.built(f"dated-{count}", build)


def rows(bench: Bench) -> Iterator[Row]:
    names = [
        "dated rows",
        "dated rows again, 100 scattered changes",
        "dated rows, 100 sections",
        "dated rows, 40 lists",
    ]
    if not any(map(bench.wants, names)):
        return
    folder = inputs(bench, bench.sized(2_000_000))
    ours, theirs, config = bench.folder / "out-dated", bench.folder / "out-dated-peer", bench.folder / "dated.toml"

    def command(*lists: str, sections: Iterable[str] = ()) -> list[object]:
        lines = ["[[site]]", 'name = "dated"', f'base_url = "{SITE}/"', f'output_path = "{ours}/sitemap.xml"']
        lines += [f'[[site.list]]\npath = "{folder / name}"' for name in lists]
        lines += [f'[[site.section]]\nname = "{name}"\nmatch = "/{name}/"' for name in sections]
        config.write_text("\n".join(lines))
        return [OURS, "--config", config, "generate"]

    def first_run(*lists: str, **options):
        return bench.time_ours(command(*lists, **options), before=lambda: emptied(ours))

    def against_first(name: str, timing, most_times: float, most_mb: int) -> Row:
        times = timing.seconds / first.seconds
        verdict = met(times <= most_times and timing.largest_mb <= most_mb)
        return Row(
            name, timing, remark=f"{times:.2f}x the first run's time; {most_times:g}x and {most_mb} MB, {verdict}"
        )

    first = first_run("rows.csv")
    if bench.wants(names[0]):
        script = [bench.python_peer("duckdb") / "python", "-c", DUCKDB_PEER, folder / "rows.csv", theirs, SITE]
        peer = bench.time_peer(script, before=lambda: emptied(theirs))
        check_same_urls(ours, theirs)
        yield Row(names[0], first, "a DuckDB script", peer, 0.5, remark="which checks nothing")
    if bench.wants(names[1]):

        def last_night() -> None:
            Bench(bench.folder, runs=1).time_ours(command("rows.csv"), before=lambda: emptied(ours))
            command("changed.csv")

        yield against_first(names[1], bench.time_ours(command("changed.csv"), before=last_night), 1, 95)
    if bench.wants(names[2]):
        yield against_first(names[2], first_run("rows.csv", sections=DEPARTMENTS), 1.6, 110)
    if bench.wants(names[3]):
        yield against_first(names[3], first_run(*(f"part{number}.csv" for number in range(40))), 1.6, 110)
    shutil.rmtree(theirs, ignore_errors=True)
