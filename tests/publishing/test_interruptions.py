"""The published set is whole at every instant, and the next run heals what an interruption leaves."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import pytest
from support.buckets import bucket, refusal  # noqa: F401
from support.runs import URL, from_rows, pages, snapshot, write_unmarked_set
from support.sitemaps import COMMAND, published, run_cli

from hugesitemap import Section, SitemapError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")

EVEN = list(range(0, 24, 2))
ODD_ONE = [Section("some", "[048]$")]
SCENARIOS = {
    "split": (EVEN, {}, [*EVEN, 9], {}),
    "merge": (EVEN, {}, [0, 2, 8, 10, *EVEN[8:]], {}),
    "one file grows": ([0, 2], {}, EVEN, {}),
    "shrinks to one file": (EVEN, {}, [0, 10, 22], {}),
    "new size": (EVEN, {}, EVEN, {"max_urls": 5}),
    "sections trade": (EVEN, {"sections": ODD_ONE}, EVEN, {"sections": [Section("some", "[026]$")]}),
    "gzip on": (EVEN, {}, [*EVEN, 9], {"gzip": True}),
    "deltas": (EVEN, {"delta_keep": 2}, [*EVEN[1:], 9], {"delta_keep": 2}),
    "takeover": (None, {}, EVEN[:7], {}),
    "takeover by one file": (None, {}, EVEN[:3], {}),
}
FILESYSTEM_STEPS = ("replace", "unlink", "fsync")


def run(output, numbers, settings):
    return from_rows(
        output,
        pages(numbers),
        **{"max_urls": 4, "allow_shrink": True, "state_dir": output.parent.parent / "state"} | settings,
    )


def check_whole(folder, lasting):
    entry_points = [path for path in (folder / "sitemap.xml", folder / "sitemap.xml.gz") if path.exists()]
    assert entry_points
    for entry_point in entry_points:
        assert lasting <= set(published(entry_point))


def check_heals(output, numbers, settings):
    result = run(output, numbers, settings)
    assert set(published(result.paths_written[-1])) == {f"{URL}p{number:05}" for number in numbers}
    assert set(output.parent.iterdir()) == set(result.paths_written)
    assert run(output, numbers, settings).status == "unchanged"


def at_step(step, action, patch):
    calls = count()

    def wrapped(original):
        return lambda *arguments, **options: action() if next(calls) == step else original(*arguments, **options)

    for name in FILESYSTEM_STEPS:
        patch(os, name, wrapped(getattr(os, name)))


def dies_at(step, output, numbers, settings):
    """In a forked child, so that nothing is cleaned up."""
    if (child := os.fork()) == 0:
        try:
            at_step(step, lambda: os.kill(os.getpid(), signal.SIGKILL), setattr)
            run(output, numbers, settings)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitpid(child, 0)[1]
    assert status == 0 or os.WIFSIGNALED(status)
    return status != 0


def finds_disk_full_at(step, output, numbers, settings):
    reached = []

    def fail():
        reached.append(step)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        at_step(step, fail, patch.setattr)
        try:
            run(output, numbers, settings)
        except SitemapError as error:
            assert "No space left" in str(error)  # noqa: PT017 - some steps may fail unnoticed
    return bool(reached)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("interrupt", [dies_at, finds_disk_full_at])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_interrupted_at_every_filesystem_step(tmp_path, scenario, interrupt, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Still a step, but only a power cut could tell the difference.
    before, old_settings, after, settings = SCENARIOS[scenario]
    output = tmp_path / "site" / "out" / "sitemap.xml"
    for step in count():
        shutil.rmtree(tmp_path / "site", ignore_errors=True)
        if before is None:
            write_unmarked_set(output.parent, [[f"/p{n:05}" for n in EVEN[start::3]] for start in range(3)])
        else:
            run(output, before[:-1], old_settings)
            run(output, before, old_settings)
        lasting = set(published(output)) & {f"{URL}p{number:05}" for number in after}
        interrupted = interrupt(step, output, after, settings)
        check_whole(output.parent, lasting)
        check_heals(output, after, settings)
        if not interrupted:
            break
    assert step >= 4


def cut_off_at(step):
    """To a bucket, a killed run is one from which nothing more arrives."""
    writes = []

    def meddle(request):
        if request.method not in ("GET", "HEAD"):
            writes.append(request.key)
        return len(writes) > step and refusal(400, "Killed")

    return meddle


@pytest.mark.parametrize(
    "scenario", [name if name == "split" else pytest.param(name, marks=pytest.mark.slow) for name in SCENARIOS]
)
def test_killed_at_every_write_to_a_bucket(bucket, tmp_path, scenario):  # noqa: F811
    before, old_settings, after, settings = SCENARIOS[scenario]
    old = tmp_path / "old" / "sitemap.xml"
    if before is None:
        write_unmarked_set(old.parent, [[f"/p{n:05}" for n in EVEN[start::3]] for start in range(3)])
    else:
        run(old, before[:-1], old_settings)
        run(old, before, old_settings)
    wanted = {f"{URL}p{number:05}" for number in after}
    for step in count(2):  # The first two take the lease.
        output = bucket.url(f"{step}/sitemap.xml")
        for path in old.parent.iterdir():
            bucket.put(f"{step}/{path.name}", path.read_bytes())
        bucket.meddle, bucket.is_unsteady = cut_off_at(step), False
        finished = None
        with suppress(SitemapError):
            finished = from_rows(output, pages(after), **{"max_urls": 4, "allow_shrink": True} | settings)
        bucket.meddle = lambda request: None
        check_whole(bucket.download(tmp_path / "copy", f"{step}/"), set(published(old)) & wanted)
        if finished:
            break
        bucket.delete(f"{step}/.sitemap.xml.hugesitemap-lock")
        bucket.is_unsteady = step % 2 == 1
        result = from_rows(output, pages(after), **{"max_urls": 4, "allow_shrink": True} | settings)
        copy = bucket.download(tmp_path / "copy", f"{step}/")
        assert set(published(copy / result.files[-1].name)) == wanted
        assert {path.name for path in copy.glob("[!.]*")} == {file.name for file in result.files}
    assert step >= 4


@pytest.mark.parametrize("signal_number", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_signal_to_the_real_command_with_workers(tmp_path, signal_number):
    import psutil

    output, listing = tmp_path / "out" / "sitemap.xml", tmp_path / "urls.txt"
    arguments = ["generate", listing, "--base-url", URL, "-o", output, "--gzip", "--jobs", "2", "--allow-shrink"]
    listing.write_text("/first\n")
    assert run_cli(*arguments).returncode == 0
    before = snapshot(output.parent)
    chance = random.Random(1)
    listing.write_text("".join(f"/{chance.getrandbits(64):x}\n" for _ in range(260_000)))
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and not list(output.parent.glob(".*staging")):
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children(recursive=True)
        number = getattr(signal, signal_number)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        errors = process.stderr.read()
    assert workers

    def have_ended():
        with suppress(psutil.NoSuchProcess):
            return all(each.status() == "zombie" for each in psutil.wait_procs(workers, timeout=0.1)[1])

    assert any(have_ended() for _ in range(300))
    if number == signal.SIGKILL:
        assert before.items() <= snapshot(output.parent).items()
    else:
        assert (process.returncode, b"Traceback" in errors) == (128 + number, False)
        assert snapshot(output.parent) == before
    listing.write_text("/first\n")
    assert run_cli(*arguments).returncode == 0
    assert snapshot(output.parent) == before


def test_a_really_full_disk(tmp_path):
    folder = tmp_path / "small"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("may not mount a small filesystem")
    try:
        output = folder / "sitemap.xml"
        from_rows(output, pages(range(1_000)), max_urls=500)
        before = snapshot(folder)
        with pytest.raises(SitemapError, match=r"No space left.*left as it is"):
            from_rows(output, pages(range(9_000)), max_urls=500)
        assert snapshot(folder) == before
        assert from_rows(output, pages(range(1_100)), max_urls=500).added == 100
    finally:
        subprocess.run(["umount", folder], check=True)
