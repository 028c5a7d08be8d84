import errno
import os
import signal
import sys

import pytest
from support.cli import cli, site_table, write

from hugesitemap import SitemapError
from hugesitemap.adapters.cli.commands import fail
from hugesitemap.adapters.workers.pool import open_workers

__all__ = ["cli"]

LARGE = 10**6


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_stopped_worker_fails_its_task_and_is_ended():
    with open_workers(2, max_silence=0.5) as workers:
        stopped = workers.submit(signal.raise_signal, signal.SIGSTOP, urls=LARGE)
        with pytest.raises(SitemapError, match=r"finished no task in 0.5 s.*max_silence"):
            stopped.result(30)


def test_workers_start_where_the_running_program_is_not_python(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/usr/bin/uwsgi")
    with open_workers(2) as workers:
        assert workers.submit(os.getpid, urls=LARGE).result() != os.getpid()


def test_with_no_python_to_start_the_work_is_done_here(monkeypatch, tmp_path):
    for name in ("executable", "prefix", "base_prefix"):
        monkeypatch.setattr(sys, name, str(tmp_path))
    with open_workers(2) as workers:
        assert workers.submit(os.getpid, urls=LARGE).result() == os.getpid()


@pytest.mark.parametrize(
    ("cause", "sentence"),
    [(MemoryError(), "Error: out of memory."), (OSError(errno.EMFILE, "Too many open files"), "ulimit -n")],
)
def test_a_shortage_gets_a_sentence(cli, monkeypatch, cause, sentence):
    def run_short():
        raise SitemapError("cannot read a folder. Make it readable.") from cause

    monkeypatch.setattr(fail.command, "callback", run_short)
    run = cli("fail")
    assert run.status == 1
    assert sentence in run.err


def test_quiet_and_config_work_after_the_command(cli):
    write("www/a.html", "")
    run = cli("generate", "-q", "--config", write("sites.toml", site_table()))
    assert (run.status, run.out, run.err) == (0, "", "")
    assert os.path.exists("out/www.xml")
