"""Notifications and `status` where no disk lasts: a bucket, or a later job that has only the file of changes."""

import gzip
import json
import shutil
import time
from pathlib import Path

import pytest
from support.buckets import *  # noqa: F403
from support.buckets import refusal
from support.cli import cli, write  # noqa: F401
from support.notify import KEY

from hugesitemap.adapters.stores.lock import output_lock

OUTBOX = "maps/.www.xml.hugesitemap-outbox"


class Sites:
    """Each is a list of pages in NAME.txt."""

    def __init__(self, cli, services):  # noqa: F811
        self.cli, self.services = cli, services

    def configure(self, *names, folder="out/", key=KEY):
        tables = (
            f"""
            [[site]]
            name = "{name}"
            base_url = "https://{name}.example/"
            public_url = "https://{name}.example/maps/"
            output_path = "{folder}maps/{name}.xml"
            state_dir = "state"
            list = [{{ path = "{name}.txt" }}]
            [site.notify]
            indexnow_key = "{key}"
            indexnow_endpoint = "{self.services.url}/indexnow"
            ping = ["{self.services.ping_template()}"]
            """
            for name in names
        )
        write("sites.toml", "".join(tables))

    def run(self, *arguments, **pages):
        for name, paths in pages.items():
            write(f"{name}.txt", "".join(f"/{path}\n" for path in paths.split()))
        return self.cli("--config", "sites.toml", *arguments)

    def run_elsewhere(self, *arguments, **pages):
        for folder in ("state", "out"):
            shutil.rmtree(folder, ignore_errors=True)
        return self.run(*arguments, **pages)

    @property
    def announced(self):
        return [url.removeprefix("https://") for url in self.services.urls]


@pytest.fixture
def sites(cli, services):  # noqa: F811
    return Sites(cli, services)


def test_a_buckets_queue_outlasts_the_machine(sites, services, bucket):
    sites.configure("www", folder=bucket.url())
    assert sites.run("generate", www="a b").status == 0
    services.script["indexnow"] = [503] * 3
    assert sites.run_elsewhere("generate", www="a c").status == 75
    (status,) = sites.run_elsewhere("status", "--format", "json").json["sites"]
    assert (status["url_count"], status["pending_urls"], status["age_seconds"] < 60) == (2, 2, True)
    assert sites.run_elsewhere("notify").status == 0
    assert sites.run_elsewhere("generate").status == 0
    assert (sites.announced, len(services.pings)) == (["www.example/b", "www.example/c"], 2)


@pytest.mark.parametrize("went_live", [False, True])
def test_a_bucket_names_no_secret_and_no_url_that_is_not_live_yet(sites, s3, went_live):
    sites.configure("www", folder=s3.url())
    sites.run("generate", www="a b")
    saves = []

    def end_the_run(request):
        if request.method == "PUT" and request.key == OUTBOX:
            saves.append(gzip.decompress(request.body).decode())
            return refusal(403, "AccessDenied") if len(saves) > 1 else None
        is_promotion = request.method == "PUT" and request.key == "maps/www.xml"
        return refusal(403, "AccessDenied") if is_promotion and not went_live else None

    s3.meddle = end_the_run
    assert sites.run_elsewhere("generate", "--no-notify", www="a embargoed").status != 0
    for private in ("embargoed", KEY, "hush", str(Path.cwd())):
        assert private not in saves[0]
    s3.meddle = lambda request: None
    assert sites.run_elsewhere("notify").status == 0
    assert sites.announced == (["www.example/b", "www.example/embargoed"] if went_live else [])


def test_a_damaged_outbox_in_a_bucket_is_reported_once(sites, s3):
    sites.configure("www", folder=s3.url())
    sites.run("generate", www="a")
    s3.put(OUTBOX, s3.get(OUTBOX)[:-5])
    assert sites.run("status", "--max-age", "1d").status == 1
    run = sites.run("generate", www="a b")
    assert (run.status, "was damaged" in run.err, sites.announced) == (1, True, ["www.example/b"])
    assert sites.run("generate").status == 0


def test_the_key_file_is_kept_in_the_bucket(sites, s3):
    s3.put("another-tools-key.txt", b"another-tools-key")
    for key in (KEY, "the-next-key"):
        sites.configure("www", folder=s3.url(), key=key)
        assert sites.run_elsewhere("generate", www="a").status == 0
        at_root = {name: content for name, content in s3.contents().items() if "/" not in name}
        assert at_root == {f"{name}.txt": name.encode() for name in (key, "another-tools-key")}
    assert s3.headers("the-next-key.txt")["content-type"].startswith("text/plain")


@pytest.mark.parametrize("names", [["www"], ["www", "blog"]])
def test_a_later_job_announces_the_file_of_changes(sites, services, names):
    sites.configure(*names)
    generate = ["generate", "--no-notify", "--changes"]
    sites.run(*generate, "first.jsonl", www="a b", blog="x")
    sites.run(*generate, "dry.jsonl", "--dry-run", www="a b never")
    sites.run(*generate, "second.jsonl", www="a c", blog="x y")
    sites.run(*generate, "unchanged.jsonl")
    for file, pings in (("unchanged", 0), ("first", len(names))):
        assert sites.run_elsewhere("notify", "--changes", f"{file}.jsonl").status == 0
        assert (sites.announced, len(services.pings)) == ([], pings)
    sites.run_elsewhere("notify", "--changes", "dry.jsonl")
    services.script["indexnow"] = [503] * 3
    failed = sites.run_elsewhere("notify", "--changes", "second.jsonl", "--site", "www")
    assert (failed.status, "run `notify --changes second.jsonl` again" in failed.err) == (75, True)
    assert sites.run_elsewhere("notify", "--changes", "second.jsonl").status == 0
    assert sites.announced == ["www.example/b", "www.example/c", *["blog.example/y"] * ("blog" in names)]
    assert not Path("out").exists()


def test_taking_over_from_another_program_announces_nothing_later_either(sites):
    sites.configure("www")
    urls = "".join(f"<url><loc>https://www.example/{path}</loc></url>" for path in "ab")
    write("out/maps/www.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>')
    assert sites.run("generate", "--no-notify", "--changes", "changes.jsonl", www="a c").status == 0
    assert "/c" in Path("changes.jsonl").read_text()
    assert (sites.run_elsewhere("notify", "--changes", "changes.jsonl").status, sites.announced) == (0, [])


def test_the_file_and_the_queue_on_one_machine_announce_a_change_once(sites):
    sites.configure("www")
    sites.run("generate", www="a")
    sites.run("generate", "--no-notify", "--changes", "changes.jsonl", www="a b")
    sites.run("notify", "--changes", "changes.jsonl")
    sites.run("notify")
    assert sites.announced == ["www.example/b"]


GOOD = json.dumps({"change": "added", "loc": "https://www.example/a"})


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        (f"\ufeff{GOOD}\r\n\r\n", 0, ""),
        (f"{GOOD}\n{GOOD[:30]}", 1, "line 2 of changes.jsonl"),
        (f'{GOOD}\n{{"loc": "/a"}}', 1, "line 2 of changes.jsonl"),
        ("[" * 100_000, 1, "line 1 of changes.jsonl"),
        (GOOD.replace("www", "other"), 78, "no configured site"),
        (None, 1, "cannot read changes.jsonl"),
    ],
    ids=["saved-on-windows", "cut-off", "no-url", "deep", "another-site", "missing"],
)
def test_a_bad_file_of_changes_sends_nothing(sites, text, status, said):
    sites.configure("www")
    if text:
        write("changes.jsonl", text)
    run = sites.run("notify", "--changes", "changes.jsonl")
    assert (run.status, said in run.err, len(sites.announced)) == (status, True, status == 0)


def test_status_tells_a_quiet_site_from_a_dead_cron_job(sites, monkeypatch):
    now = time.time()

    def hours_later(hours):
        monkeypatch.setattr(time, "time", lambda: now + hours * 3600)
        return sites.run("status", "--max-age", "26h")

    sites.configure("www")
    never = hours_later(0)
    assert (never.status, "No sitemap is published" in never.out, Path("state").exists()) == (1, True, False)
    sites.run("generate", www="a b")
    assert hours_later(20).out.endswith("(20 hours ago). 2 URLs. No notification is pending.\n")
    assert sites.run("generate").status == 0
    assert hours_later(40).status == 0
    assert (sites.run("generate", "--dry-run").status, sites.run("generate", www="").status) == (0, 1)
    dead = hours_later(47)
    assert (dead.status, dead.err) == (1, "Error [www]: The last successful run was 27 hours ago.\n")
    assert sites.run("status").status == 0
    assert sites.run("update", write("new.txt", "/c\n")).status == 0
    assert "(60 minutes ago). 3 URLs" in hours_later(48).out


def test_status_shows_what_is_pending_and_needs_no_lock(sites, monkeypatch):
    sites.configure("www", "blog")
    sites.run("generate", www="a", blog="x")
    sites.run("generate", "--no-notify", www="a b")
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    sites.run("generate", "--no-notify")
    with output_lock(Path("out/maps/www.xml").absolute()):
        run = sites.run("status", "--max-age", "90m", "--format", "json")
    www, blog = run.json["sites"]
    assert (run.status, www["ok"], blog["ok"], www["pending_urls"], len(www["pending_services"])) == (
        1,
        False,
        True,
        1,
        1,
    )
    assert "pending for 2 hours" in www["problems"][0]
    Path("out/maps/blog.xml").unlink()
    assert "The sitemap is gone" in sites.run("status", "--site", "blog", "--max-age", "1d").err
    assert sites.run("status", "--max-age", "26").status == 2
