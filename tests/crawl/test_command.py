"""`hugesitemap crawl`: its files, limits, resuming and keys."""

import csv
import io
import json
import os
import select
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest
from support.crawls import tree
from support.sitemaps import COMMAND, published
from support.web import Reply, in_turn, page

from hugesitemap.adapters.cli import crawl_run
from hugesitemap.adapters.cli.main import main

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, modes or terminals")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stall_once(site, path):
    """The event is set when the crawl has come to `path`."""
    reached, reply = threading.Event(), site.pages[path]

    def stall(_):
        site.pages[path] = reply
        reached.set()
        site.closed.wait()

    site.pages[path] = stall
    return reached


def test_csv_keeps_titles_as_text_and_reads_back_as_a_list(site, tmp_path, capsys):
    site.pages = {
        "/": page("/sjis", "/latin", "/tag", "/a.pdf", "/gone", title="=1+1"),
        "/sjis": Reply('<meta charset="Shift_JIS"><title>日本語</title>'.encode("sjis"), type="text/html"),
        "/latin": Reply('<title>Café, "au"\n l€it</title>'.encode("cp1252"), type="text/html; charset=ISO-8859-1"),
        "/tag": page(title="<script>alert(1)</script>\x1b"),
        "/a.pdf": Reply(type="application/pdf"),
    }
    assert main(["crawl", site.url, "-o", "pages.csv", "--include-documents", "--report", "report.html"]) == 0
    with open("pages.csv", encoding="utf-8", newline="") as file:
        assert [[cell.removeprefix(site.url) for cell in row] for row in csv.reader(file)] == [
            ["URL", "Title", "Canonical URL", "Type"],
            ["/", "'=1+1", "/", "Page"],
            ["/a.pdf", "", "/a.pdf", "Document"],
            ["/latin", 'Café, "au" l€it', "/latin", "Page"],
            ["/sjis", "日本語", "/sjis", "Page"],
            ["/tag", "<script>alert(1)</script>", "/tag", "Page"],
        ]
    summary = capsys.readouterr().out
    assert "Wrote 5 URLs to pages.csv" in summary
    assert "1 broken, 5 listed" in summary
    assert f"{site.url}/gone (it answers 404), on {site.url}/" in summary
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "/gone" in report
    assert "<script>alert" not in report
    assert main(["generate", "pages.csv", "--base-url", site.url]) == 0
    assert set(published("sitemap.xml")) == {site.url + path for path in site.pages}


@posix_only
def test_side_files_are_private_and_hold_no_secret(site, tmp_path, capsys):
    site.pages = tree(5)
    (tmp_path / "precious").write_text("kept")
    for name in ("x.crawl.log", "x.crawlstate.json"):
        (tmp_path / name).symlink_to("precious")
    assert main(["crawl", site.url, "-o", "x.csv", "--header", "X-Pass: hunter2", "--max-pages", "3"]) == 0
    for name in ("x.crawl.log", "x.crawlstate.json"):
        assert (tmp_path / name).lstat().st_mode & 0o777 == 0o600
        assert "hunter2" not in (tmp_path / name).read_text()
    assert (tmp_path / "precious").read_text() == "kept"
    assert f"listed {site.url}/1\n" in (tmp_path / "x.crawl.log").read_text()
    with open(json.loads((tmp_path / "x.crawlstate.json").read_text())["frontier"], "rb") as frontier:
        assert b"hunter2" not in frontier.read()
    assert main(["crawl", "--resume", "-o", "x.csv"]) == 78
    assert "headers may hold secrets" in capsys.readouterr().err
    assert main(["crawl", "--resume", "-o", "x.csv", "--header", "X-Pass: hunter2"]) == 0
    assert len((tmp_path / "x.csv").read_text().splitlines()[1:]) == len(site.paths()) == 5


def test_the_default_limit_pauses_and_never_replaces_a_sitemap(site, monkeypatch, capsys):
    monkeypatch.setattr(crawl_run, "DEFAULT_PAGE_BUDGET", 10)
    site.pages = tree(25)
    assert main(["crawl", site.url]) == 75
    assert "output is incomplete" in capsys.readouterr().err
    assert len(published("sitemap.xml")) == 10
    assert main(["crawl", "--resume"]) == 75
    assert "was left as it is" in capsys.readouterr().err
    assert len(published("sitemap.xml")) == 10
    assert main(["crawl", "--resume"]) == 0
    assert len(published("sitemap.xml")) == len(site.paths()) == 25
    assert main(["crawl", site.url, "--max-pages", "4", "--allow-shrink"]) == 0
    assert len(published("sitemap.xml")) == 4


def test_fresh_starts_over_and_resume_takes_the_saved_options(site, capsys):
    site.pages = tree(10) | {"/": page("/1", "/2", "/3", headers={"ETag": '"1"'})}
    assert main(["crawl", site.url, "--max-pages", "2", "--exclude", "/9"]) == 0
    assert main(["crawl", "--resume", "--strip-query"]) == 78
    assert main(["crawl", "--resume", f"{site.url}/1"]) == 78
    assert capsys.readouterr().err.count("--fresh") == 2
    assert main(["crawl", site.url, "--resume"]) == 0
    assert len(published("sitemap.xml")) == len(site.paths()) == 9
    site.log.clear()
    assert main(["crawl", site.url, "--fresh", "--exclude", "/9"]) == 0
    assert Counter(request.status for request in site.log) == {200: 9, 404: 2}


@posix_only
@pytest.mark.parametrize(("name", "status", "most_unsaved"), [("KILL", -9, 5), ("TERM", 143, 1), ("INT", 130, 1)])
def test_a_killed_crawl_resumes_to_the_same_result(site, tmp_path, name, status, most_unsaved):
    site.pages = tree(60)
    assert main(["crawl", site.url, "-o", "whole.csv"]) == 0
    site.log.clear()
    reached = stall_once(site, "/34")
    with subprocess.Popen(
        [*COMMAND, "crawl", site.url, "-o", "x.csv", "--workers", "1", "--save-every", "5"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert reached.wait(60)
        assert main(["crawl", site.url, "-o", "x.csv"]) == 75
        process.send_signal(getattr(signal, f"SIG{name}"))
        errors = process.communicate(timeout=20)[1].decode()
    assert process.returncode == status
    assert "Traceback" not in errors
    assert not (tmp_path / "x.csv").exists()
    assert main(["crawl", "--resume", "-o", "x.csv"]) == 0
    assert (tmp_path / "x.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    refetched = {path for path, count in Counter(site.paths()).items() if count > 1}
    assert "/34" in refetched
    assert refetched <= {f"/{34 - back}" for back in range(most_unsaved)}


@posix_only
def test_keys_pause_resume_and_quit_on_a_terminal(site, monkeypatch):
    import termios

    def wait_for(text):
        shown, deadline = b"", time.monotonic() + 60
        while text not in shown:
            assert time.monotonic() < deadline, shown
            shown += os.read(keyboard, 65536) if select.select([keyboard], [], [], 0.1)[0] else b""

    monkeypatch.setenv("TERM", "xterm")
    site.pages = tree(200)
    keyboard, terminal = os.openpty()
    modes = termios.tcgetattr(terminal)
    command = [*COMMAND, "crawl", site.url, "--delay", "0.05"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        wait_for(b"listed http")
        os.write(keyboard, b"p")
        wait_for(b"Paused")
        time.sleep(0.1)
        requests = len(site.log)
        time.sleep(0.3)
        assert len(site.log) == requests
        os.write(keyboard, b"R")
        wait_for(b"Crawling")
        while len(site.log) == requests:
            wait_for(b"queued")
        os.write(keyboard, b"q")
        wait_for(b"--resume")
    assert process.returncode == 75
    assert termios.tcgetattr(terminal) == modes
    os.close(keyboard)
    os.close(terminal)
    assert main(["crawl", "--resume", "--delay", "0"]) == 0
    assert len(published("sitemap.xml")) == 200


def test_a_resumed_crawl_keeps_the_limit_that_the_user_set(site):
    site.pages = tree(20) | {"/3": in_turn(Reply(status=429, headers={"Retry-After": "9999"}), page())}
    assert main(["crawl", site.url, "--max-pages", "8"]) == 75
    assert main(["crawl", "--resume"]) == 0
    assert len(published("sitemap.xml")) == 8


def test_with_no_url_it_asks_for_one(site, monkeypatch, capsys):
    site.pages = tree(3)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{site.url}\n"))
    assert main(["-q", "crawl"]) == 0
    assert capsys.readouterr().out == ""
    assert len(published("sitemap.xml")) == 3
    assert main(["crawl"]) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ftp://127.0.0.1/"], 78, "Give an http"),
        (["http://ann:hunter2@127.0.0.1/"], 78, "Authorization header"),
        (["SITE", "-o", "x.json"], 2, ".csv"),
        (["SITE", "--resume", "--fresh"], 2, "Give one"),
        (["SITE", "--exclude", "("], 78, "not a regular expression"),
        (["SITE", "--delay", "nan"], 78, "delay is nan"),
        (["SITE", "--workers", "9999"], 78, "at most 256"),
        (["SITE", "--proxy", "socks5://ann:hunter2@127.0.0.1:1"], 78, "http://HOST:PORT"),
        (["SITE", "--header", "A: hunter2\nB: c"], 78, "line break"),
        (["SITE", "--report", "sitemap.xml"], 78, "overwrite"),
        (["--resume"], 78, "no saved crawl"),
    ],
)
def test_bad_input_is_refused_before_any_request(site, capsys, arguments, status, message):
    assert main(["crawl", *(site.url if each == "SITE" else each for each in arguments)]) == status
    errors = capsys.readouterr().err
    assert message in errors
    assert "hunter2" not in errors
    assert site.log == []


def test_a_configured_crawl_takes_every_key(site, tmp_path):
    site.pages, site.fallback = {"/": page("/p?id=1&amp;sort=a", "/p?id=1&amp;sort=b", "/no")}, page()
    (tmp_path / "sites.toml").write_text(
        f"""
        [[site]]
        name = "live"
        base_url = "{site.url}/"
        output_path = "sitemap.xml"
        [[site.crawl]]
        url = "{site.url}/"
        delay = 0.001
        include_images = true
        exclude = ["/no$"]
        headers = {{ X-Pass = "1" }}
        params = [{{ match = "/p", keep = ["id"] }}]
        """
    )
    assert main(["--config", "sites.toml", "generate"]) == 0
    assert set(published("sitemap.xml")) == {f"{site.url}/", f"{site.url}/p?id=1"}
    assert main(["--set", "sitemap.state_dir=here", "crawl", site.url, "-o", "x.xml"]) == 0
    assert {path.suffix for path in (tmp_path / "here").iterdir()} == {".sqlite", ".json", ".log"}
    assert {path.name for path in tmp_path.glob("x*")} == {"x.xml"}
