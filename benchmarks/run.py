"""Run the benchmark table beside its peers, on Linux: `uv run benchmarks/run.py --help`."""

import argparse
import compileall
import importlib
import os
import sysconfig
import tempfile
from pathlib import Path

from harness import Bench, Row, met

TABLE = ["walk", "pages", "lists", "dated", "sql", "update", "django_site", "bucket", "crawl", "render", "validate"]
LONG = ["shapes", "cluster", "scale", "long_crawl"]


def markdown(row: Row) -> str:
    peer = ratio = target = ""
    if row.peer:
        peer = f"{row.peer_name}: {row.peer.seconds:.2f} s, {row.peer.largest_mb:.0f} MB"
        times = row.peer.seconds / row.ours.seconds
        ratio = f"{times:.1f}x"
        if row.target:
            target = f"{row.target:g}x, {met(times >= row.target)}"
    memory = f"{row.ours.largest_mb:.0f} / {row.ours.together_mb:.0f}"
    return f"| {row.workload} | {row.ours.seconds:.2f} s | {memory} | {peer} | {ratio} | {target} | {row.remark} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"default: {', '.join(TABLE)}. `all` adds {', '.join(LONG)}")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "hugesitemap-benchmarks"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-runs", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0, help="shrink the workloads, for a quick look")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose name matches")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # An installed package has its bytecode, and so have the peers.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for folder in (Path(__file__).parent.parent / "src", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    bench = Bench(options.folder.absolute(), options.runs, options.peer_runs, options.scale, options.only)
    print("| Workload | Ours | MB, largest / all | Peer | Ratio | Target | Remark |\n|" + "---|" * 7, flush=True)
    for group in TABLE + LONG if options.groups == ["all"] else options.groups or TABLE:
        for row in importlib.import_module(group).rows(bench):
            print(markdown(row), flush=True)


if __name__ == "__main__":
    main()
