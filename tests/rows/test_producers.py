"""Lists that come from a program, a pipe, the web or a bucket, and the flags that describe a list."""

import gzip
import os
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
from support.buckets import s3
from support.cli import write
from support.rows import SITE, read
from support.sitemaps import published
from support.web import Reply, Site, redirect

from hugesitemap import ListSource
from hugesitemap.domain.errors import SourceError

__all__ = ["s3"]


def producer(code, *arguments):
    return ListSource(command=[sys.executable, "-Sc", code, *arguments])


def test_a_commands_output_is_read_by_its_content():
    found, _ = read(producer("print('loc,lastmod'); [print(f'/{n},2026-03-04') for n in range(30_000)]"))
    assert (len(found), found["/7"]) == (30_000, {"lastmod": "2026-03-04"})


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('/a\\n/frag', end=''); raise MemoryError", "ended with status 1, saying 'MemoryError'"),
        ("import os; print('{\"loc\": \"/fr', end='', flush=True); os.kill(os.getpid(), 9)", "ended by signal 9"),
        ("import sys; sys.exit('cannot reach ' + sys.argv[1])", "cannot reach mysql://ann:"),
    ],
)
def test_a_command_that_fails_is_refused_whatever_it_printed(code, message):
    with pytest.raises(SourceError, match=f"the command python.*{message}.*left as it is") as caught:
        read(producer(code, "mysql://ann:hunter2@db/site"))
    assert "hunter2" not in str(caught.value)


def test_a_command_that_cannot_start_is_named():
    with pytest.raises(SourceError, match="cannot start the command no-such-program: No such file"):
        read(ListSource(command=["no-such-program"]))


def test_a_silent_command_fails_the_run_and_its_whole_pipeline_is_ended(tmp_path):
    script = f"echo /a; sleep 60 & echo $! > {tmp_path}/pid; wait"
    with pytest.raises(SourceError, match=r"sent nothing for 0\.5 s.*max_silence"):
        read(ListSource(command=["sh", "-c", script]), max_silence=0.5)
    pid, deadline = int((tmp_path / "pid").read_text()), time.monotonic() + 10
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_silent_pipe_fails_the_run(tmp_path, monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", 0) as pipe:
        pipe.write(b"/a\n")
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(SourceError, match="standard input sent nothing"):
            read(ListSource("-"), max_silence=0.05)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SourceError, match="pipe sent nothing"):
        read(ListSource(tmp_path / "pipe"), max_silence=0.05)
    (tmp_path / "pipe").write_bytes(b"")


def test_a_list_is_read_from_the_web_whole_or_not_at_all():
    with closing(Site()) as site:
        root = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
        site.pages |= {
            "/export?token=hunter2": redirect("/pages.csv.gz"),
            "/pages.csv.gz": Reply(gzip.compress(b"loc,lastmod\n/a,2026-03-04\n")),
            "/index.xml": Reply(f"<sitemapindex {root}><sitemap><loc>{site.url}/1.xml</loc></sitemap></sitemapindex>"),
            "/1.xml": Reply(f"<urlset {root}><url><loc>{SITE}/b</loc></url></urlset>"),
        }
        assert read(ListSource(f"{site.url}/export?token=hunter2"))[0] == {"/a": {"lastmod": "2026-03-04"}}
        assert read(ListSource(f"{site.url}/index.xml"))[0] == {"/b": {}}
        with pytest.raises(SourceError, match=r"cannot read http.*/gone\.csv: .*404") as caught:
            read(ListSource(f"{site.url}/gone.csv?sig=hunter2"))
        assert "hunter2" not in str(caught.value)


def test_a_list_is_read_from_a_bucket(s3):
    s3.put("exports/pages.csv.gz", gzip.compress(b"loc,lastmod\n/a,2026-03-04\n"))
    assert read(ListSource(s3.url("exports/pages.csv.gz")))[0] == {"/a": {"lastmod": "2026-03-04"}}
    with pytest.raises(SourceError, match=r"cannot read s3://.*gone\.csv"):
        read(ListSource(s3.url("gone.csv")))


def test_a_list_is_known_again_after_a_move():
    identities = [ListSource(path).facts.identity for path in ("/old/pages.csv", "new/pages.csv.gz", "new/posts.csv")]
    assert identities[0] == identities[1] != identities[2]


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("Seite;Geändert\n", ["pages.dat", "--column", "loc=Seite", "--column", "lastmod=Geändert"]),
        ("", ["pages.dat", "--columns", "loc,lastmod", "--list-format", "csv", "--may-be-empty"]),
        ("url;lastmod\n", ["--command", "cat 'pages.dat'"]),
    ],
)
def test_a_one_off_file_needs_no_configuration(cli, tmp_path, header, flags):
    (tmp_path / "pages.dat").write_bytes(f"{header}/café;03/04/2026\n".encode("cp1252"))
    run = cli("generate", *flags, "--base-url", SITE, "--encoding", "cp1252", "--date-format", "%d/%m/%Y")
    assert run.status == 0, run.err
    assert published(tmp_path / "sitemap.xml") == {f"{SITE}/caf%C3%A9": {"lastmod": "2026-04-03"}}


@pytest.mark.parametrize("may_be_empty", [False, True])
def test_a_list_that_has_become_empty_is_refused_unless_it_may_be(cli, tmp_path, may_be_empty):
    write(tmp_path / "pages.txt", "".join(f"/{number}\n" for number in range(100)))
    write(tmp_path / "offers.txt", "/offer\n")
    write(
        tmp_path / "site.toml",
        f'[[site]]\nname = "www"\nbase_url = "{SITE}"\noutput_path = "sitemap.xml"\n[[site.list]]\npath = "pages.txt"\n'
        f'[[site.list]]\ncommand = ["cat", "offers.txt"]\nmay_be_empty = {str(may_be_empty).lower()}\n',
    )
    assert cli("--config", "site.toml", "generate").status == 0
    write(tmp_path / "offers.txt", "")
    run = cli("--config", "site.toml", "generate")
    assert (run.status == 0, "the command cat" in run.err) == (may_be_empty, not may_be_empty)
