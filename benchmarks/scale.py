"""Ten and a hundred million URLs, against ourselves at one million."""

import json
import random
import sys
from pathlib import Path

from harness import OURS, Bench, Row, emptied
from walk import URL, ours_command, standard_tree

GENERATOR = f"""
import json, os, sys, threading, time
from hugesitemap import GenerateRequest, generate_sitemap

count, folder, peak = int(sys.argv[1]), sys.argv[2], [0]

def watch_nameless_files():
    while True:
        time.sleep(1)
        try:
            files = [os.stat(entry.path) for entry in os.scandir("/proc/self/fd") if "(deleted)" in os.readlink(entry)]
            peak[0] = max(peak[0], sum(file.st_blocks * 512 for file in files))
        except OSError:
            pass

threading.Thread(target=watch_nameless_files, daemon=True).start()
urls = (f"/item/{{number * 2654435761 % 2**32:08x}}" for number in range(count))
result = generate_sitemap(GenerateRequest({URL!r}, folder + "/sitemap.xml", gzip=True, gzip_level=1, sources=[urls]))
assert result.url_count == count
json.dump({{"files": len(result.files), "temporary": peak[0]}}, open(folder + "/facts.json", "w"))
"""


def write_list(folder: Path, count: int) -> None:
    chance = random.Random(4)
    with (folder / "urls.txt").open("w") as file:
        file.writelines(f"{URL}shop/{chance.randrange(500)}/item-{chance.getrandbits(56):014x}\n" for _ in range(count))


def rows(bench: Bench):
    output, once = bench.folder / "ours", Bench(bench.folder, runs=1)

    def tree_command(count):
        return ours_command(standard_tree(bench, count), output)

    def list_command(count):
        folder = bench.built(f"scale-list-{bench.sized(count)}", lambda folder: write_list(folder, bench.sized(count)))
        return [OURS, "generate", folder / "urls.txt", "--base-url", URL, "-o", output / "sitemap.xml"]

    for source, command_for in (("tree", tree_command), ("list", list_command)):
        if not bench.wants(f"10M URLs, {source}"):
            continue
        timings = []
        for count in (1_000_000, 10_000_000):
            command = command_for(count)
            warming = once.time_ours(command, before=lambda: emptied(output))
            first = bench.time_ours(command, before=lambda: emptied(output))
            timings.append([warming, first, bench.time_ours(command)])
        for run, small, large in zip(("warm-up", "first", "unchanged"), *timings, strict=True):
            time, memory = large.seconds / small.seconds, large.largest_mb / small.largest_mb
            remark = f"{time:.1f}x the time and {memory:.2f}x the memory of 1M ({small.seconds:.2f} s)"
            remark += f"; {large.disk_mb:,.0f} MB read from disk"
            yield Row(f"10M URLs, {source}, {run} run", large, remark=remark)

    if bench.wants("100M URLs, generator"):
        timing = once.time_ours([sys.executable, "-c", GENERATOR, bench.sized(100_000_000), emptied(output)])
        facts = json.loads((output / "facts.json").read_text())
        remark = f"{facts['files']:,} files; {facts['temporary'] / 1e9:.1f} GB of temporary disk"
        yield Row("100M URLs, generator, gzip level 1", timing, remark=remark)
