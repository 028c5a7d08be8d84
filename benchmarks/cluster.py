"""The walk on a Dask cluster of two workers on loopback, beside our own two processes."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import Bench, Row, emptied
from walk import ours_command, standard_tree


@contextmanager
def two_workers(folder: Path) -> Iterator[str]:
    import distributed

    with ExitStack() as cleanup:

        def start(*arguments: object) -> None:
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", "scheduler.json"]
            cleanup.callback(
                cleanup.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)).kill
            )

        start("scheduler", "--port", "0")
        about = folder / "scheduler.json"
        while not (about.exists() and about.read_text().endswith("}")):
            time.sleep(0.05)
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder)
        address = json.loads(about.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows(bench: Bench) -> Iterator[Row]:
    def timed(name: str, *flags: str):
        output = bench.folder / name
        return bench.time_ours([*ours_command(standard_tree(bench), output), *flags], before=lambda: emptied(output))

    for name, flag in (("walk on Dask", "--no-gzip"), ("walk on Dask, gzip", "--gzip")):
        if bench.wants(name):
            local = timed("ours", flag)
            with two_workers(emptied(bench.folder / "dask")) as address:
                remote = timed("peer", flag, "--scheduler", address)
            if contents(bench.folder / "ours") != contents(bench.folder / "peer"):
                raise SystemExit("the cluster and the local processes wrote different bytes")
            yield Row(name, remote, "our own processes", local, remark="the same bytes; memory is the coordinator's")
