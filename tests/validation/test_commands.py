import csv
import io
import json
import os
import socket
import subprocess

import pytest
from support.sitemaps import COMMAND
from support.validation import SITE, index, link, tags, url, urlset, write_set

from hugesitemap.adapters.cli.main import main

HOSTILE = urlset(
    url("=1+1", "<lastmod>@SUM(A1)</lastmod>"), url("/a&#x9b;2J&#10;b"), url("https://me:hunter2@example.com/")
)


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, files, *options):
        status = main([*command.split(), write_set(tmp_path, files), *options])
        return status, *capsys.readouterr()

    return run


def test_an_error_exits_1_with_place_and_remedy(run, tmp_path):
    status, out, _ = run("validate", urlset(url(), url("/a b")))
    assert status == 1
    assert out.splitlines() == [
        "error [loc-unescaped] A URL holds characters that need escaping",
        f"  {tmp_path / 'sitemap.xml'}:4: a space in {SITE}/a b",
        "  Remedy: Percent-encode them: a space is %20.",
        "",
        "Not valid: 2 URLs in 1 file; 1 error, 0 warnings.",
    ]


def test_a_warning_exits_0_and_quiet_hides_only_success(run):
    assert run("-q validate", urlset(url("/a#b"))) == (0, "", "")
    assert "[empty-file]" in run("-q validate", "")[1]


def test_json_for_ci(run, tmp_path):
    status, out, _ = run("validate", index("gone.xml"), "--format", "json")
    record = json.loads(out)
    (finding,) = record["findings"]
    assert (status, record["valid"], record["errors"]) == (1, False, 1)
    assert (finding["code"], finding["severity"], finding["count"]) == ("child-missing", "error", 1)
    assert finding["remedy"]
    assert [(each["file"], each["line"]) for each in finding["examples"]] == [(str(tmp_path / "sitemap.xml"), 3)]


@pytest.mark.parametrize("output_format", ["human", "json"])
def test_findings_carry_no_escape_code_or_password(output_format, run):
    out = run("validate", HOSTILE, "--format", output_format)[1]
    assert "\x9b" not in out
    assert "hunter2" not in out


def test_a_report_cannot_replace_a_file_that_was_checked(run, tmp_path):
    status, _, err = run("validate", urlset(url()), "--report", str(tmp_path / "sitemap.xml"))
    assert (status, (tmp_path / "sitemap.xml").read_text()) == (1, urlset(url()))
    assert "another path" in err


def test_urls_in_every_format(run):
    more = "<lastmod>2024-03-04</lastmod><priority>0.5</priority>" + link("en", "/a")
    more += tags("image", image=tags("image", loc=f"{SITE}/i?w=1&amp;h=2"))
    files = {"i.xml": index("1.xml", "2.txt"), "1.xml": urlset(url("/a", more)), "2.txt": f"{SITE}/b"}
    images, alternates = [f"{SITE}/i?w=1&h=2"], {"en": f"{SITE}/a"}
    assert run("urls", files) == (0, f"{SITE}/a\n{SITE}/b\n", "")
    assert list(map(json.loads, run("urls", files, "--format", "jsonl")[1].splitlines())) == [
        {"loc": f"{SITE}/a", "lastmod": "2024-03-04", "priority": 0.5, "images": images, "alternates": alternates},
        {"loc": f"{SITE}/b"},
    ]
    assert list(csv.reader(io.StringIO(run("urls", files, "--format", "csv")[1]))) == [
        ["loc", "lastmod", "changefreq", "priority", "images", "videos", "news", "alternates"],
        [f"{SITE}/a", "2024-03-04", "", "0.5", json.dumps(images), "", "", json.dumps(alternates)],
        [f"{SITE}/b", *[""] * 7],
    ]


def test_urls_stay_text(run):
    assert run("urls", HOSTILE)[1].splitlines()[1] == f"{SITE}/a%C2%9B2J%0Ab"
    assert run("urls", HOSTILE, "--format", "csv")[1].splitlines()[1].startswith("'=1+1,'@SUM(A1),")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (index("gone.xml"), "no such file"),
        (index("sitemap.xml"), "leads back"),
        ({"i.xml": index("en/s.xml", "de/s.xml"), "s.xml": urlset(url())}, "cannot be both"),
        (index("mailto:x"), "no sitemap's URL"),
        (urlset(url())[:-5], "line 4"),
        ({f"{level}.xml": index(f"{level + 1}.xml") for level in range(9)}, "4 levels"),
    ],
)
def test_urls_fails_rather_than_end_early(files, cause, run):
    status, _, err = run("urls", files)
    assert status == 1
    assert cause in err


def test_urls_of_a_site(server, capsys):
    server.pages |= {
        "/robots.txt": "Sitemap: /i.xml",
        "/i.xml": index("s.xml", site=server.url),
        "/s.xml": urlset(url()),
    }
    assert (main(["urls", server.url]), capsys.readouterr().out) == (0, f"{SITE}/a\n")


def test_urls_ends_silently_when_its_reader_does(tmp_path):
    path = write_set(tmp_path, urlset(*(url(f"/{number}") for number in range(30_000))))
    with subprocess.Popen([*COMMAND, "urls", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == f"{SITE}/0\n".encode()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode in (141, 1)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_a_sample_on_a_stalled_server_can_be_stopped(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as stalled:
        stalled.settimeout(60)
        path = write_set(tmp_path, f"http://127.0.0.1:{stalled.getsockname()[1]}/a")
        process = subprocess.Popen([*COMMAND, "validate", path, "--sample", "1"], stderr=subprocess.DEVNULL)
        try:
            with stalled.accept()[0] as connection:
                connection.recv(1)
                process.terminate()
                assert process.wait(20) == 143
        finally:
            process.kill()
