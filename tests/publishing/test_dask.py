"""A real scheduler and real worker processes, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from support.runs import URL, contents, from_rows, from_tree
from support.sitemaps import make_tree

from hugesitemap import DirectoryRequest, GenerateRequest, SitemapError, generate_sitemap
from hugesitemap.adapters.filesystem import walk

distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.slow

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "URLS_PER_TASK", 60)
    with ExitStack() as cleanup:

        def start(*command):
            process = cleanup.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            cleanup.callback(process.kill)
            return process

        about = tmp_path / "scheduler.json"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        start(*DASK, "scheduler", *local, "--port", "0", "--scheduler-file", about)
        deadline = time.monotonic() + 60
        while not (about.exists() and about.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.05)
        address = json.loads(about.read_text())["address"]

        def add_workers(count, *wrapper):
            options = ["--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
            workers = [start(*wrapper, *DASK, "worker", address, *local, *options) for _ in range(count)]
            with distributed.Client(address, set_as_default=False) as client:
                client.wait_for_workers(count, timeout=60)
            return workers

        yield address, add_workers


def big_tree(root):
    return make_tree(root, *(f"{a}/{b}/{name}.html" for a in range(8) for b in range(8) for name in range(15)))


def test_same_bytes_also_when_a_worker_is_killed(cluster, tmp_path):
    address, add_workers = cluster
    workers = add_workers(2)
    root = big_tree(tmp_path / "www")
    settings = {"max_urls": 100, "gzip": True}
    from_tree(root, tmp_path / "local" / "s.xml", jobs=1, **settings)
    from_tree(root, tmp_path / "dask" / "s.xml", scheduler=address, **settings)
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")

    batches = []

    def kill_a_worker_midway(batch):
        batches.append(batch)
        if len(batches) == 6:
            workers[0].kill()

    directories = [DirectoryRequest(root, URL)]
    request = GenerateRequest(URL, tmp_path / "hurt" / "s.xml", directories=directories, scheduler=address, **settings)
    generate_sitemap(request, watch=kill_a_worker_midway)
    assert len(batches) > 12
    assert contents(tmp_path / "hurt") == contents(tmp_path / "local")

    (root / "3" / "3" / "3.html").unlink()
    result = from_tree(root, tmp_path / "dask" / "s.xml", scheduler=address, state_dir=tmp_path / "new", **settings)
    assert (result.added, result.removed) == (0, 1)


def test_a_cluster_that_loses_its_last_worker_fails_the_run_and_frees_the_lock(cluster, tmp_path):
    address, add_workers = cluster
    [worker] = add_workers(1)
    root, output = big_tree(tmp_path / "www"), tmp_path / "out" / "s.xml"
    request = GenerateRequest(URL, output, directories=[DirectoryRequest(root, URL)], scheduler=address, max_silence=2)
    with pytest.raises(SitemapError, match="max_silence"):
        generate_sitemap(request, watch=lambda batch: worker.kill())
    assert not output.exists()
    assert from_tree(root, output).status == "published"


def test_a_worker_that_cannot_see_the_tree_fails_the_run(cluster, tmp_path):
    root = big_tree(tmp_path / "www")
    blind = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', root]
    if sys.platform != "linux" or subprocess.run([*blind, "true"], capture_output=True).returncode:
        pytest.skip("may not hide a folder in a mount namespace")
    address, add_workers = cluster
    add_workers(1, *blind)
    with pytest.raises(SitemapError, match="a worker cannot see it"):
        from_tree(root, scheduler=address)
    assert not (tmp_path / "out").exists()


def test_a_bad_address_is_one_clear_error(tmp_path):
    with pytest.raises(SitemapError, match="cannot reach the Dask scheduler"):
        from_rows(tmp_path / "s.xml", ["/page"], scheduler="nonsense://127.0.0.1:1")
