import json
import os
import shutil
from pathlib import Path

import pytest
from support.cli import cli, site_table, write
from support.sitemaps import make_tree, published

from hugesitemap import GenerateResult
from hugesitemap.adapters.cli.summary import exit_status, print_summary
from hugesitemap.application.result import NotifyOutcome

__all__ = ["cli"]

BASE = ["--base-url", "https://www.example/"]


@pytest.fixture
def generate(cli, tmp_path):
    """Two configured sites, of three and two URLs."""
    make_tree(tmp_path / "a", "1.html", "2.html")
    make_tree(tmp_path / "b", "1.html")
    write("s.toml", site_table("a") + site_table("b"))
    return lambda *flags, before=(): cli("--config", "s.toml", *before, "generate", *flags)


def test_each_site_gets_one_line(generate):
    dry = generate("--dry-run", "--site", "b, a")
    assert dry.out == "[b] Would write 2 URLs (dry-run, split=False).\n[a] Would write 3 URLs (dry-run, split=False).\n"
    assert not Path("out").exists()
    run = generate("--site", "a")
    assert (run.status, run.out, run.err) == (0, f"[a] Wrote 3 URLs to {Path('out/a.xml')} (split=False).\n", "")
    assert "Unchanged" in generate("--site", "a").out


@pytest.mark.parametrize("selection", ["all", "", "b,all"])
def test_all_sites(generate, selection):
    assert [site["name"] for site in generate("--site", selection, "--format", "json").json["sites"]] == ["a", "b"]


def test_an_unknown_site_or_none_exits_78(generate, cli):
    for run, message in [(generate("--site", "c"), "Unknown site 'c'"), (cli("generate"), "No sites configured")]:
        assert run.status == 78
        assert message in run.err


def test_quiet_prints_only_errors(generate):
    run = generate(before=["-q"])
    assert (run.status, run.out, run.err) == (0, "", "")
    shutil.rmtree("a")
    assert generate(before=["-q"]).err.startswith("Error [a]: ")


def test_a_failing_site_does_not_stop_the_next(generate):
    shutil.rmtree("a")
    run = generate("--format", "json", "--report", "report.html")
    failed, done = run.json["sites"]
    assert run.status == 1
    assert run.err == f"Error [a]: {failed['error']}\n"
    assert (failed["status"], done["status"], done["error"], done["url_count"]) == ("failed", "published", None, 2)
    assert failed.keys() == done.keys()
    assert [Path(path).name for path in done["files_written"]] == ["b.xml"]
    assert "failed" in Path("report.html").read_text(encoding="utf-8").lower()


def test_the_changes_of_all_sites_share_one_file_that_no_walk_lists(generate, tmp_path):
    flags = "--changes", "a/changes.jsonl", "--report", "a/report.html"
    before = "--set", "sitemap.directory_urls=false"
    generate(*flags, before=before)
    make_tree(tmp_path / "a", "3.html")
    Path("b/1.html").rename("b/2.html")
    generate(*flags, before=before)
    changes = [json.loads(line) for line in Path("a/changes.jsonl").read_text().splitlines()]
    assert [(each["change"], each["loc"]) for each in changes] == [
        ("added", "https://a.example/3.html"),
        ("removed", "https://b.example/1.html"),
        ("added", "https://b.example/2.html"),
    ]


def test_gzip_flags_beat_the_setting(generate):
    generate("--site", "a", "--gzip")
    generate("--site", "b", "--no-gzip", before=["--set", "sitemap.gzip=true"])
    assert sorted(path.name for path in Path("out").glob("[ab]*")) == ["a.xml.gz", "b.xml"]


def test_allow_shrink_lifts_the_guard(cli):
    write("urls.txt", "".join(f"/{n}\n" for n in range(300)))
    cli("generate", "urls.txt", *BASE)
    write("urls.txt", "/1\n")
    assert "--allow-shrink" in cli("generate", "urls.txt", *BASE).err
    assert cli("generate", "urls.txt", *BASE, "--allow-shrink").status == 0
    assert len(published("sitemap.xml")) == 1


def test_the_summary_stays_short_with_200_shards(cli, tmp_path):
    make_tree(tmp_path / "www", *(f"{n}.html" for n in range(199)))
    run = cli("--set", "sitemap.max_urls=1", "generate", "www", *BASE)
    assert run.out.startswith("[www.example] Wrote 200 URLs to ")
    assert "sitemap.xml (split=True)." in run.out
    assert len(run.out) < 400


def test_a_debug_level_logs_each_site(generate, monkeypatch):
    monkeypatch.setenv("LOG_CONSOLE_LEVEL", "DEBUG")
    assert "[a] published, 3 URLs" in generate().err


def test_a_directory_needs_no_configuration(cli, tmp_path):
    make_tree(tmp_path / "www", "a.html", "b.html", "c.png")
    assert cli("generate", "www", *BASE, "--keep", "*.html", "--ignore", "b*").status == 0
    assert list(published("www/sitemap.xml")) == ["https://www.example/", "https://www.example/a.html"]
    assert cli("generate", "www", *BASE, "--pages", "-o", "elsewhere/").status == 0
    assert list(published("elsewhere/sitemap.xml")) == ["https://www.example/a.html", "https://www.example/b.html"]


def test_a_missing_source_is_named(cli):
    run = cli("generate", "absent", *BASE)
    assert run.status == 1
    assert "absent does not exist" in run.err


@pytest.mark.parametrize(
    "command",
    [
        ("generate", "urls.txt", *BASE, "--report", "r.html", "-o"),
        ("generate", "urls.txt", *BASE, "--report", "r.html", "--previous"),
        ("explain", *BASE),
        ("config-generate-examples", "--destination"),
    ],
)
def test_an_unknown_home_folder_is_refused_by_name(cli, command):
    write("urls.txt", "/a\n")
    run = cli(*command, "~no-such-user/sitemap.xml")
    assert run.status == 78
    assert run.err.count("~no-such-user/sitemap.xml starts with a home folder that is not known") == 1


@pytest.mark.parametrize(
    "flags",
    [
        "urls.txt -o urls.txt",
        "sitemap.xml",
        "sitemap.xml --gzip",
        "urls.txt --changes ./urls.txt",
        "urls.txt --report sitemap.xml",
        "urls.txt --changes log --report log",
        "urls.txt --changes urls.txt/below",
    ],
)
def test_an_output_that_would_destroy_a_source_is_refused(cli, tmp_path, flags):
    cli("generate", write("urls.txt", "/a\n"), *BASE)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli("generate", *flags.split(), *BASE).status == 78
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_example_site(cli):
    shutil.copytree(Path(__file__).parents[2] / "examples/site", "examples/site")
    assert cli("--config", Path(__file__).parents[2] / "examples/sites.toml", "generate").status == 0
    urls = published("examples/out/sitemap.xml")
    assert "https://www.example.com/downloads/price%20list.csv" in urls
    assert urls["https://www.example.com/order"]["priority"] == "0.9000"
    assert not [url for url in urls if "drafts" in url or "css" in url]


def test_explain_gives_the_url_or_the_rule(generate, cli):
    assert cli("--config", "s.toml", "explain", "b/1.html").out == "https://b.example/1.html\n"
    assert "1.*" in cli("explain", "a/1.html", *BASE, "--root", "a", "--ignore", "1.*").out
    assert cli("explain", "a/2.html", *BASE).out == "https://www.example/a/2.html\n"
    outside = cli("--config", "s.toml", "explain", "b/1.html", "--site", "a")
    assert outside.status == 1
    assert "in no directory" in outside.err


def test_a_pending_notification_speaks_even_when_quiet(capsys):
    result = GenerateResult(1, notification=NotifyOutcome(try_again=True, messages=("IndexNow is down.",)))
    print_summary("a", result, quiet=True)
    assert (exit_status(result), *capsys.readouterr()) == (75, "", "[a] IndexNow is down.\n")


def test_crawled_text_stays_text_and_broken_links_are_capped(capsys):
    result = GenerateResult(1, added=1)
    result.tally.skip("too_long", "\x1b[2J\n" + "x" * 3000)
    result.tally.broken_links.extend([("https://a.example/x", "404", "https://a.example/")] * 500)
    print_summary("a", result)
    out = capsys.readouterr().out
    assert "\\x1b[2J\\n" in out
    assert "490 more broken links" in out
    assert len(out) < 1000


@pytest.mark.parametrize(
    "words",
    [
        "generate www --base-url https://www.example/ --changes s3://web/changes.jsonl",
        "generate www --base-url https://www.example/ --report gs://web/report.html",
        "--set sitemap.state_dir=s3://web/state generate www --base-url https://www.example/",
        "validate www --findings az://web/findings.csv",
    ],
)
def test_a_bucket_is_never_taken_for_a_local_folder(cli, words):
    write("www/a.html", "")
    run = cli(*words.split())
    assert run.status in (2, 78)
    assert "a path on this machine" in run.err
    assert (os.listdir("www"), [name for name in os.listdir() if ":" in name]) == (["a.html"], [])
