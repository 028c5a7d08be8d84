import csv
import io
import json
import os
import socket
import subprocess
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

import pytest
from support.sitemaps import COMMAND
from support.validation import SITE, index, link, serving, tags, url, urlset, write_set

from hugesitemap.adapters.cli.main import main
from hugesitemap.composition.validate import read_sitemap
from hugesitemap.domain.model import SitemapEntry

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


def test_the_findings_file_has_every_finding_and_the_summary_names_it(run, tmp_path, monkeypatch):
    monkeypatch.setattr("hugesitemap.adapters.validation.files._BYTES_PER_URL", 0.001)
    spaced = [f"{SITE}/{number}, x" for number in range(1_200)]
    files = {"i.xml": index("1.xml", "2.xml", "gone.xml"), "1.xml": urlset(*map(url, spaced)), "2.xml": HOSTILE}
    assert "and 1,198 more (--findings FILE.csv lists them all)" in run("validate", files)[1]
    path = tmp_path / "out" / "all.csv"
    assert f"more (all are in {path})" in run("validate", files, "--findings", str(path))[1]
    record = json.loads(run("validate", files, "--findings", str(path), "--jobs", "2", "--format", "json")[1])
    text = path.read_text(encoding="utf-8")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert Counter(row["code"] for row in rows) == {each["code"]: each["count"] for each in record["findings"]}
    assert [row["url"] for row in rows[:1_200]] == spaced
    assert rows[0] == {
        "code": "loc-unescaped",
        "severity": "error",
        "url": spaced[0],
        "source": f"{tmp_path / '1.xml'}:3",
        "detail": f"a space in {spaced[0]}",
    }
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert text.replace("\n", "").isprintable()
    assert "hunter2" not in text


def test_findings_cannot_replace_a_file_that_was_checked(run, tmp_path):
    status, _, err = run("validate", urlset(url()), "--findings", str(tmp_path / "sitemap.xml"))
    assert (status, (tmp_path / "sitemap.xml").read_text()) == (1, urlset(url()))
    assert "another path" in err


def test_sample_all_fetches_every_page(run, server):
    files = urlset(*(url(f"{server.url}/{number}") for number in range(130)))
    assert "130 sampled; 130 errors" in run("validate", files, "--sample", "all")[1]
    assert len(set(server.asked)) == 1 + 130


@pytest.mark.parametrize("command", ["validate --sample all", "urls"])
def test_headers_go_only_to_the_target_s_origin(command, server, capsys):
    with serving() as other:
        server.pages |= {"/i.xml": index("s.xml", f"{other.url}/s.xml", "moved.xml", site=server.url), "/a": "A"}
        server.pages |= {"/s.xml": urlset(url(f"{server.url}/a")), "/moved.xml": (302, {"Location": other.url}, "")}
        other.pages |= {"/s.xml": urlset(url(f"{other.url}/b")), "/": urlset(url(f"{other.url}/c"))}
        main([*command.split(), f"{server.url}/i.xml", "--header", "X-Key: hunter2", "--user-agent", "Checker/1"])
    assert {(each["X-Key"], each["User-Agent"]) for each in server.headers} == {("hunter2", "Checker/1")}
    assert {(each["X-Key"], each["User-Agent"]) for each in other.headers} == {(None, "Checker/1")}
    assert "hunter2" not in "".join(capsys.readouterr())


def test_a_file_has_no_origin_to_send_a_header_to(run):
    status, _, err = run("validate", urlset(url()), "--header", "X-Key: hunter2")
    assert (status, "no web address" in err) == (78, True)


@pytest.mark.parametrize("command", ["validate", "urls"])
def test_a_401_names_the_flag(command, server, capsys):
    server.pages["/s.xml"] = (401, {}, "")
    assert main([command, f"{server.url}/s.xml"]) == 1
    assert "--header" in "".join(capsys.readouterr())


def test_urls_warns_of_what_it_mended_or_passed_over(run):
    status, out, err = run("urls", "\n" + urlset(url("/a?b&c"), url("/d?e&f"), "<url/>"))
    assert (status, out) == (0, f"{SITE}/a?b&c\n{SITE}/d?e&f\n")
    assert [line.partition(", line ")[2][:22] for line in err.splitlines()] == [
        "4: an & is not written",
        "6: an entry has no URL",
    ]


def test_read_sitemap_yields_entries_with_their_extensions(tmp_path):
    more = "<lastmod>2024-03-04T05:06:07Z</lastmod><changefreq>daily</changefreq><priority>.5</priority>"
    more += link("en", "/a") + tags("image", image=tags("image", loc=f"{SITE}/i"))
    path = Path(write_set(tmp_path, urlset(url("/a", more), url("/b", "<lastmod>2024-03-04</lastmod>"))))
    moment = datetime(2024, 3, 4, 5, 6, 7, tzinfo=timezone.utc)
    assert list(read_sitemap(path)) == [
        SitemapEntry(f"{SITE}/a", moment, 0.5, "daily", [f"{SITE}/i"], alternates={"en": f"{SITE}/a"}),
        SitemapEntry(f"{SITE}/b", moment.date()),
    ]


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


def test_a_failing_robots_txt_does_not_pass_for_one_that_names_no_sitemap(server, cli):
    server.pages |= {"/robots.txt": (500, {}, ""), "/sitemap.xml": urlset(url(f"{server.url}/a"))}
    run = cli("urls", server.url)
    assert (run.status, run.out, "robots.txt: it answers 500" in run.err) == (1, "", True)
    assert [each["code"] for each in cli("validate", server.url, "--format", "json").json["findings"]] == ["unreadable"]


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
