import fcntl
import json
import threading
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import cli, write

from hugesitemap import (
    GenerateRequest,
    PublishError,
    Section,
    SitemapEntry,
    TryAgainError,
    generate_sitemap,
    read_sitemap,
    update_sitemap,
)

__all__ = ["cli"]

URL = "https://www.example/"
SITE = f"""
[[site]]
name = "shop"
base_url = "{URL}"
output_path = "out/sitemap.xml"
max_urls = 10
list = [{{ path = "all.txt" }}]
"""


def pages(numbers):
    return [f"/p/{number:03}" for number in numbers]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def listed(output):
    return {entry.loc.removeprefix(URL[:-1]): entry for entry in read_sitemap(str(output))}


@pytest.fixture
def site(tmp_path):
    request = GenerateRequest(URL, tmp_path / "out" / "sitemap.xml", max_urls=10, sources=[pages(range(100))])
    generate_sitemap(request)
    return request


def test_only_the_shards_that_rows_fall_in_are_read_and_written(site, monkeypatch):
    from hugesitemap.application.publishing.output import Output

    read, reader = set(), Output.reader
    monkeypatch.setattr(Output, "reader", lambda output, file: read.add(file.name) or reader(output, file))
    rows = [{"loc": "/p/015", "lastmod": "2026-03-04"}]
    result = update_sitemap(site, rows, removed=["/p/077"])
    assert (result.url_count, result.added, result.changed, result.removed) == (99, 0, 1, 1)
    assert {file.name for file in result.files if file.written} == {*read, "sitemap.xml"}
    assert read == {"sitemap2.xml", "sitemap8.xml"}
    assert update_sitemap(site, rows, removed=["/p/077"]).status == "unchanged"


def test_with_nothing_published_it_says_to_generate(tmp_path):
    with pytest.raises(PublishError, match="hugesitemap generate"):
        update_sitemap(GenerateRequest(URL, tmp_path / "sitemap.xml"), ["/a"])
    assert list(tmp_path.iterdir()) == []


def test_a_lost_shard_is_not_papered_over(site):
    site.output_path.with_name("sitemap3.xml").unlink()
    with pytest.raises(PublishError, match=r"sitemap3.xml.*generate"):
        update_sitemap(site, ["/new"])


def test_the_guard_and_a_dry_run_leave_the_files(site):
    before = files(site.output_path.parent)
    with pytest.raises(PublishError, match="--allow-shrink"):
        update_sitemap(site, removed=pages(range(80)))
    assert update_sitemap(replace(site, dry_run=True), ["/new"]).added == 1
    assert files(site.output_path.parent) == before


def test_an_explicit_url_outlives_its_row(site):
    site = replace(site, explicit_entries=[SitemapEntry("/p/001", priority=0.9)])
    generate_sitemap(site)
    update_sitemap(site, [{"loc": "/p/001", "lastmod": "2026-03-04", "priority": 0.1}])
    entry = listed(site.output_path)["/p/001"]
    assert (entry.priority, str(entry.lastmod)[:10]) == (0.9, "2026-03-04")
    update_sitemap(site, removed=["/p/001"])
    assert listed(site.output_path)["/p/001"].lastmod is None


def test_a_line_of_changes_keeps_the_values_that_it_does_not_speak_of(site):
    update_sitemap(site, [{"loc": "/p/001", "lastmod": "2026-03-04", "images": ["/a.png"]}])
    lines = [{"change": "changed", "loc": f"{URL}p/001"}, {"change": "added", "loc": f"{URL}new"}]
    result = update_sitemap(site, lines)
    assert (result.added, result.changed, result.removed) == (1, 0, 0)


def test_an_update_waits_for_a_running_generate_and_then_gives_up(site):
    with site.output_path.with_name(".sitemap.xml.hugesitemap-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(TryAgainError):
            update_sitemap(replace(site, lock_wait=0.1), ["/new"])
        threading.Timer(0.2, fcntl.flock, (lock, fcntl.LOCK_UN)).start()
        assert update_sitemap(site, ["/new"]).added == 1


def article(hours_old):
    moment = datetime.now(timezone.utc).replace(minute=0, second=0, microsecond=0) - timedelta(hours=hours_old)
    return {"publication": "Daily", "language": "en", "publication_date": moment, "title": "News"}


VALUES = st.sampled_from(
    [{}, {"lastmod": "2026-01-01"}, {"lastmod": "2026-02-02", "images": ["/i.png"]}, {"news": article(3)}, None]
)
LOCS = st.builds("/{}/{:02}".format, st.sampled_from("abc"), st.integers(0, 14))
SETTINGS = st.fixed_dictionaries(
    {
        "max_urls": st.sampled_from([3, 5, 100]),
        "gzip": st.booleans(),
        "sections": st.sampled_from([[], [Section("b", "/b/", priority=0.8)], [Section("odd", "[13579]$")]]),
    }
)


@settings(max_examples=40)
@given(SETTINGS, st.sets(LOCS, min_size=8), st.lists(st.dictionaries(LOCS, VALUES, max_size=12), max_size=4))
def test_an_update_writes_the_files_of_a_full_run(tmp_path_factory, options, first, nights):
    folder, rows = tmp_path_factory.mktemp("site"), {loc: {} for loc in [*first, "/home"]}

    def request(name):
        sources = [[{"loc": loc, **values} for loc, values in rows.items()]]
        return GenerateRequest(URL, folder / name / "s.xml", sources=sources, allow_shrink=True, **options)

    def children(name):
        return {name: data for name, data in files(folder / name).items() if not name.startswith("s.xml")}

    for name in ("updated", "full"):
        generate_sitemap(request(name))
    for night in nights:
        rows = {loc: values for loc, values in (rows | night).items() if values is not None}
        changed = [{"loc": loc, **(values or {}), "deleted": values is None} for loc, values in night.items()]
        update, full = update_sitemap(request("updated"), changed), generate_sitemap(request("full"))
        assert (update.added, update.changed, update.removed) == (full.added, full.changed, full.removed)
        assert children("updated") == children("full")
        assert generate_sitemap(request("updated")).status == "unchanged"


@pytest.mark.parametrize("options", [{"max_urls": 7}, {"gzip": True}, {"sections": [Section("low", "/p/00")]}])
def test_after_a_change_of_settings_every_url_is_still_listed_once(site, options):
    site = replace(site, sources=[pages(range(101))], **options)
    result = update_sitemap(site, pages([100]))
    assert (result.url_count, result.added, result.removed) == (101, 1, 0)
    assert generate_sitemap(site).status == "unchanged"


def test_the_command_takes_a_table_a_list_to_remove_and_lines_of_changes(cli):
    write("all.txt", "\n".join(pages(range(30))))
    flags = ["--config", write("sites.toml", SITE)]
    assert cli("update", *flags).status == 78
    assert cli("generate", *flags).status == 0
    table = write("rows.csv", "URL;Last modified;deleted\n/new;04.03.2026;\n/p/001;;true\n")
    run = cli(
        "update", table, "--remove", write("gone.txt", "/p/002\n"), "--changes", "log", "--format", "json", *flags
    )
    assert [run.json["sites"][0][key] for key in ("url_count", "added", "removed")] == [29, 1, 2]
    with open("log") as log:
        assert [json.loads(line)["change"] for line in log] == ["added", "removed", "removed"]
    after_update = set(listed("out/sitemap.xml"))
    assert cli("generate", *flags).status == 0
    assert cli("update", "log", *flags).status == 0
    assert set(listed("out/sitemap.xml")) == after_update
    assert cli("update", "log", "--changes", "log", *flags).status == 78


def test_the_list_to_remove_takes_the_flags_when_it_is_the_only_list(cli):
    write("all.txt", "\n".join(pages(range(30))))
    flags = ["--config", write("sites.toml", SITE)]
    cli("generate", *flags)
    redirects = write("gone.csv", "from,to\n/p/001,/p/002\n")
    assert cli("update", "--remove", redirects, "--column", "loc=from", *flags).status == 0
    assert {"/p/001", "/p/002"} & set(listed("out/sitemap.xml")) == {"/p/002"}
