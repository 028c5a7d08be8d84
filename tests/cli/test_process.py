"""What needs a process of its own: signals, pipes and terminals."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from support.sitemaps import COMMAND, make_tree, published, run_cli

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals, pipes and terminals")

BASE = ["--base-url", "https://www.example/"]


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_ends_the_run_and_leaves_the_published_file(tmp_path, name, status):
    live = tmp_path / "sitemap.xml"
    assert run_cli("generate", "-", *BASE, input="/a\n/b\n", cwd=tmp_path).returncode == 0
    assert list(published(live)) == ["https://www.example/a", "https://www.example/b"]
    before = live.read_bytes(), os.listdir(tmp_path)
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "generate", "-", *BASE], cwd=tmp_path, **pipes) as process:
        # More than a pipe holds, so the write returns only once the run is reading.
        process.stdin.write(b"/page\n" * 30_000)
        process.stdin.flush()
        process.send_signal(getattr(signal, name))
        process.stdin.close()
        assert process.wait(30) == status
        assert b"Traceback" not in process.stderr.read()
    assert (live.read_bytes(), os.listdir(tmp_path)) == before


@pytest.mark.parametrize("arguments", [["info"], ["config"], ["--help"]])
def test_a_closed_pipe_exits_141_in_silence(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    run = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE, env=buffered)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


def test_a_terminal_shows_progress_apart_from_the_result(tmp_path):
    make_tree(tmp_path, "a", "b")
    screen, terminal = os.openpty()
    command = [*COMMAND, "generate", tmp_path, *BASE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as run:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                drawn += chunk
        assert run.stdout.read().startswith(b"[www.example] Wrote 3 URLs")
    os.close(screen)
    assert b"3 URLs" in drawn
