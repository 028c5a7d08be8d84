import os
import random
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from lxml import html
from support.validation import SITE, tags, url, urlset

from hugesitemap.adapters.report import SiteStatistics, write_run_report, write_validation_report
from hugesitemap.adapters.report.charts import Bar, lastmod_histogram, path_bars
from hugesitemap.adapters.report.reasons import EFFECTS, REASONS, UNNAMED
from hugesitemap.application.result import FileSummary, GenerateResult, NotifyOutcome
from hugesitemap.domain.crawl.records import FETCHED
from hugesitemap.domain.errors import SitemapError, SourceError
from hugesitemap.domain.sitemap.batch import Batch
from hugesitemap.domain.tally import Tally
from hugesitemap.domain.validation.codes import CODES


def watched(paths, lastmods=None):
    statistics = SiteStatistics()
    statistics.watch(Batch([SITE + path if path[0] == "/" else path for path in paths], lastmods))
    return statistics


def run_with(text, files=2, links=1):
    """A run with the same text in every place where users' text can stand."""
    tally = Tally(broken_links=[(text, text, text)] * links, warnings=[text], crawled={"ok": 3})
    tally.skip("noindex", text)
    return GenerateResult(
        50_000 * files,
        files=tuple(FileSummary(Path(text.replace("/", "")), "urls", text, 50_000, 7**8, True) for _ in range(files)),
        sitemap_url=text,
        added=1,
        change_examples={"added": [text]},
        tally=tally,
        notification=NotifyOutcome(messages=(text,)),
    )


def test_paths_are_ranked_with_their_subfolders():
    statistics = watched(
        ["/a/x/1", "/a/x/y/2", "/a/3", "/caf%C3%A9/", "/caf%C3%A9/4", "/?to=/b/", "https://cdn.example/5"]
    )
    assert path_bars(statistics) == [
        Bar("/a/", 3, [Bar("x/", 2)]),
        Bar("/café/", 2, []),
        Bar("/", 1, []),
        Bar("https://cdn.example/", 1, []),
    ]


def test_long_runs_of_one_folder_are_counted_exactly():
    counts = {"/a/": 450, "/a/b/": 999, "/a/c/": 3, "/d/e/": 200}
    statistics = watched([f"{folder}{number}" for folder, count in counts.items() for number in range(count)])
    assert statistics.folders == {SITE + folder: count for folder, count in counts.items()}


def test_a_folder_for_every_url_takes_bounded_memory_and_loses_no_count():
    statistics = SiteStatistics()
    for start in range(0, 60_000, 10_000):
        statistics.watch(Batch([f"{SITE}/posts/{number}/" for number in range(start, start + 10_000)]))
    assert len(statistics.folders) <= 20_000
    assert path_bars(statistics) == [Bar("/posts/", 60_000, [])]


@pytest.mark.parametrize(("oldest", "unit"), [("2024-02-20", "day"), ("2021-01-01", "month"), ("1999-01-01", "year")])
def test_the_histogram_takes_the_finest_unit_that_fits(oldest, unit):
    lastmods = [oldest, "2024-03-04T05:06:07Z", "", "2024-13-01", "2999-01-01"]
    histogram = lastmod_histogram(watched(["/"] * 5, lastmods), date(2024, 3, 4))
    assert (histogram.unit, histogram.undated) == (unit, 3)
    assert [bar.count for bar in histogram.bars] == [1, *[0] * (len(histogram.bars) - 2), 1]


def test_the_verdict_comes_first_and_failures_before_successes(tmp_path):
    failure = SourceError("cannot reach postgresql://me:hunter2@db/x for \udcff")
    write_run_report(
        tmp_path / "r.html", [("shop", run_with("x"), watched(["/"])), ("blog", failure, SiteStatistics())]
    )
    page = html.parse(tmp_path / "r.html")
    assert page.xpath("//h1/text()") == ["1 of 2 sites failed", "blog: the run failed", "shop: published 100,000 URLs"]
    assert "hunter2" not in page.getroot().text_content()


@pytest.mark.parametrize("files", [200, 20_000])
def test_the_page_stays_under_a_megabyte(files, tmp_path):
    chance = random.Random(1)
    paths = [f"/{chance.randrange(300):0150}/{chance.randrange(50):0150}/" for _ in range(5_000)]
    run = run_with(f"{SITE}/{'x' * 2_000}", files=files, links=10_000)
    write_run_report(tmp_path / "r.html", [("shop", run, watched(paths))])
    assert (tmp_path / "r.html").stat().st_size < 1_000_000


def test_problems_come_first_in_plain_words_and_other_hosts_stay_whole(tmp_path):
    tally = Tally()
    tally.skip_all("noindex", [f"{SITE}/private"], 9)
    tally.skip("other_host", "https://elsewhere.example/a")
    tally.drop("invalid_lastmod", "soon")
    result = replace(run_with(f"{SITE}/new", files=1), tally=tally, notification=None)
    write_run_report(tmp_path / "r.html", [("shop", result, watched(["/"]))])
    page = html.parse(tmp_path / "r.html")
    assert page.xpath("//h2/text()")[:3] == ["Problems", "What changed", "Left out on purpose"]
    assert "Sitemap files" not in page.xpath("//h2/text()")
    assert page.xpath("//li//code/text()") == ["soon", "https://elsewhere.example/a", "/new", "/private"]
    text = page.getroot().text_content()
    assert REASONS["noindex"].meaning in text
    assert "These are 1 of 9. A crawl's log" in text
    assert page.xpath("//div[span='left out']/b/text()") == ["10"]


def test_what_was_held_back_is_counted_and_not_named(cli, tmp_path):
    root, held_back = tmp_path / "www", ["id_rsa", "dump.sql", "setup.php", "vault/plans.pdf", "closed/prices.pdf"]
    contents = {"vault/.htaccess": "Require all denied", "robots.txt": "User-agent: *\nDisallow: /closed/"}
    for name in ["index.html", *held_back, *contents]:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(contents.get(name, "x"))
    assert cli("generate", root, "--base-url", SITE, "--report", tmp_path / "r.html").status == 0
    page = html.parse(tmp_path / "r.html")
    text = page.getroot().text_content()
    assert [name for name in (*held_back, "vault", "/closed") if name in text] == []
    assert {REASONS[name].title for name in ("built_in_rule", "htaccess", "robots_txt")} <= {
        *page.xpath("//strong/text()")
    }
    assert page.xpath("//meta[@name='robots']/@content") == ["noindex"]


def test_a_validation_s_report_says_where_the_rest_is_and_names_no_local_folder(check, tmp_path):
    validation = check(urlset(*(url(f"/ {n}") for n in range(70))), statistics=True, findings=tmp_path / "all.csv")
    write_validation_report(tmp_path / "r.html", validation)
    text = html.parse(tmp_path / "r.html").getroot().text_content()
    assert "These are 50 of 70. All are in all.csv." in text
    assert "in sitemap.xml, line 3" in text
    assert str(tmp_path) not in text


def test_a_local_folder_is_not_cut_out_of_a_url_with_the_same_path(check, tmp_path):
    validation = check(urlset(url(f"{tmp_path.as_posix()}/a b")), statistics=True)
    write_validation_report(tmp_path / "r.html", validation)
    assert f"{tmp_path.as_posix()}/a b" in html.parse(tmp_path / "r.html").getroot().text_content()


@pytest.mark.parametrize(
    ("source", "rows", "shown"),
    [
        ("www", "", "www/dead.html"),
        ("rows.csv", "url,lastmod\n/a,soon\n", "rows.csv, line 2: soon"),
        ("rows.csv", "", "no URLs to list from rows.csv"),
    ],
)
def test_a_run_s_report_names_no_local_folder(source, rows, shown, cli, tmp_path):
    folder = tmp_path / "my clients"
    (folder / "www").mkdir(parents=True)
    (folder / "www/index.html").write_text("x")
    (folder / "www/dead.html").symlink_to("nowhere")
    (folder / "rows.csv").write_text(rows)
    places = ("-o", tmp_path / "new/sitemap.xml", "--previous", tmp_path / "live/sitemap.xml")
    cli("generate", folder / source, "--base-url", SITE, *places, "--report", tmp_path / "r.html")
    text = html.parse(tmp_path / "r.html").getroot().text_content()
    assert shown in text
    assert str(tmp_path) not in text
    assert "my clients" not in text


def test_every_reason_has_words():
    root = Path(__file__).parents[2]
    source = "".join(path.read_text(encoding="utf-8") for path in (root / "src").rglob("*.py"))
    counted = set(re.findall(r'\b_?(?:skip|drop)(?:_all)?\(\s*(?:\w*tally, )?"([a-z_]+)"', source))
    manual = "".join(path.read_text(encoding="utf-8") for path in (root / "docs").glob("*.md"))
    tables = re.findall(r"^\| (?:Reason|Outcome|Counted as) \|.*\n((?:\|.*\n)+)", manual, re.MULTILINE)
    first_cells = re.findall(r"^\|([^|]*)\|", "".join(tables), re.MULTILINE)
    documented = set(re.findall(r"`([a-z_]+)`", "".join(first_cells)))
    assert min(len(counted), len(documented)) > 15
    assert {*counted, *documented, *FETCHED} - set(REASONS) == set()
    assert set(EFFECTS) <= set(CODES)
    assert set(REASONS) >= UNNAMED


def test_a_report_that_cannot_be_written_says_so(tmp_path):
    with pytest.raises(SitemapError, match="cannot write the report"):
        write_run_report(tmp_path / "absent" / "r.html", [])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
@pytest.mark.parametrize("command", ["generate", "validate"])
def test_in_a_browser_markup_stays_text_and_nothing_is_requested(command, check, server, tmp_path):
    markup = "\"'></title></code><script>document.body.remove()</script><img src=/leak>"
    report = tmp_path / "r.html"
    if command == "generate":
        write_run_report(report, [(markup, run_with(markup), watched(["/%3Cimg%20src=leak%3E/"]))])
    else:
        video = tags("video", video=tags("video", title="T", rating=f"<![CDATA[{markup}]]>"))
        write_validation_report(report, check(urlset(url(f"<![CDATA[{markup}]]>", video)), statistics=True))
    # The page's security policy is a second guard: without it, the escaping has to stand alone.
    server.pages["/r.html"] = report.read_text(encoding="utf-8").replace("Content-Security-Policy", "off")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    browser = ["chromium", *flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    shown = subprocess.run(
        [*browser, f"--user-data-dir={tmp_path / 'profile'}", f"{server.url}/r.html"], capture_output=True, timeout=90
    )
    page = html.fromstring(shown.stdout)
    assert page.xpath("//script | //img") == []
    assert markup in page.xpath("//code/text()")
    assert (markup in page.findtext(".//title")) == (command == "generate")
    assert server.asked == ["/r.html"]
