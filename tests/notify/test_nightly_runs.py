"""Whole runs over a real tree, through the Python API and the command."""

import errno
import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from itertools import count
from pathlib import PureWindowsPath

import pytest
from support.notify import KEY
from support.sitemaps import make_tree, published

from hugesitemap.adapters.cli.main import main
from hugesitemap.adapters.state import database
from hugesitemap.application.request import DirectoryRequest, GenerateRequest
from hugesitemap.composition import generate_sitemap
from hugesitemap.composition.notify import send_queued
from hugesitemap.domain.errors import SitemapError
from hugesitemap.domain.model import SitemapEntry

BASE = "https://example.com/"


@pytest.fixture
def root(tmp_path, services):
    root = make_tree(tmp_path / "www", *"bdfhjl")

    def read_key_file(url):
        path = root / url.removeprefix(BASE)
        return path.read_text() if path.exists() else None

    services.read_key_file = read_key_file
    return root


@pytest.fixture
def site(root, services, tmp_path):
    return GenerateRequest(
        BASE,
        root / "sitemap.xml",
        directories=[DirectoryRequest(root, BASE)],
        directory_urls=False,
        max_urls=2,
        state_dir=tmp_path / "state",
        notify=services.settings(ping=[services.ping_template()]),
    )


def churn(root):
    make_tree(root, "a", "c", "m")
    make_tree(root, "h", mtime=1_710_000_000)
    (root / "j").unlink()
    return [BASE + name for name in "achjm"]


def test_only_changes_are_announced(site, root, services):
    generate_sitemap(site)
    assert (services.urls, services.pings) == ([], [f"{BASE}sitemap.xml"])
    generate_sitemap(site)
    assert (services.urls, len(services.pings)) == ([], 1)
    changes = churn(root)
    assert generate_sitemap(site).notification.sent_urls == 5
    assert (services.urls, len(services.pings)) == (changes, 2)


def test_urls_that_only_move_between_files_are_not_announced(site, services):
    generate_sitemap(site)
    generate_sitemap(replace(site, max_urls=1))
    assert (services.urls, len(services.pings)) == ([], 2)


def test_lost_state_loses_no_later_change(site, root, services):
    generate_sitemap(site)
    shutil.rmtree(site.state_dir)
    changes = churn(root)
    generate_sitemap(site)
    assert services.urls == changes


def test_a_dry_run_writes_sends_and_queues_nothing(site, root, services):
    generate_sitemap(replace(site, dry_run=True))
    assert not (root / f"{KEY}.txt").exists()
    generate_sitemap(site)
    churn(root)
    generate_sitemap(replace(site, dry_run=True))
    assert send_queued(site).messages == ()
    assert (services.urls, len(services.pings)) == ([], 1)


@pytest.mark.parametrize("location", [None, "proof.txt"])
def test_the_key_file_is_ready_for_the_deploy_and_changes_nothing(site, root, services, tmp_path, location):
    os.utime(root, (1_700_000_000, 1_700_000_000))
    settings = services.settings(indexnow_key_location=location and BASE + location)
    site = replace(
        site, output_path=tmp_path / "sitemap.xml", directory_urls=True, notify=settings, send_notifications=False
    )
    generate_sitemap(site)
    assert (root / (location or f"{KEY}.txt")).read_text() == KEY
    result = generate_sitemap(site)
    assert result.status == "unchanged"
    assert KEY not in repr(result)


def test_another_file_at_the_key_location_is_not_overwritten(site, root, services):
    (root / "about.txt").write_text("All about us.")
    result = generate_sitemap(replace(site, notify=services.settings(indexnow_key_location=f"{BASE}about.txt")))
    assert (root / "about.txt").read_text() == "All about us."
    assert "no key is in its place" in result.notification.messages[0]


def test_an_unknown_root_folder_is_pointed_out_until_the_key_is_accepted(site, root, services):
    site = replace(site, directories=[DirectoryRequest(root, f"{BASE}docs/")], notify=services.settings())
    assert f"{BASE}<key>.txt" in generate_sitemap(site).notification.messages[0]
    assert not list(root.parent.rglob(f"{KEY}.txt"))
    services.read_key_file = lambda url: KEY
    churn(root)
    generate_sitemap(site)
    assert generate_sitemap(site).notification.messages == ()


@pytest.mark.parametrize(("status", "send", "failed"), [(200, True, False), (503, True, True), (200, False, True)])
def test_without_a_writable_home_only_a_lost_notification_fails(site, root, services, tmp_path, status, send, failed):
    (tmp_path / "no-folder").touch()
    site = replace(site, state_dir=tmp_path / "no-folder" / "state")
    generate_sitemap(site)
    changes = churn(root)
    services.script["indexnow"] = [status] * 3
    outcome = generate_sitemap(replace(site, send_notifications=send)).notification
    assert f"{BASE}a" in published(site.output_path)
    assert (outcome.failed, outcome.try_again, services.urls) == (failed, False, [] if failed else changes)


@pytest.mark.parametrize("location", [None, "proof.txt", "shop/proof.txt"])
def test_the_file_of_an_old_key_is_deleted_and_never_announced(site, root, services, location):
    make_tree(root, "shop/")
    someone_elses = root / "0123456789abcdef.txt"
    someone_elses.write_text(someone_elses.stem)
    generate_sitemap(replace(site, notify=services.settings(indexnow_key_location=location and BASE + location)))
    for key in ("a-second-key", KEY, "a-third-key"):
        assert generate_sitemap(replace(site, notify=services.settings(indexnow_key=key))).status == "unchanged"
        assert set(root.rglob("*.txt")) == {root / f"{key}.txt", someone_elses}
    assert services.urls == []


def test_notify_needs_no_cluster(site, root, services):
    generate_sitemap(site)
    changes = churn(root)
    generate_sitemap(replace(site, send_notifications=False))
    send_queued(replace(site, scheduler="not an address"))
    assert services.urls == changes


@pytest.fixture
def state_with_a_queue(site, root):
    generate_sitemap(site)
    make_tree(root, "queued")
    generate_sitemap(replace(site, send_notifications=False))
    return next(site.state_dir.glob("*.sqlite"))


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:9000], lambda old: b"?" * len(old)])
def test_a_lost_queue_fails_one_run_and_says_so(site, root, services, state_with_a_queue, damage):
    state_with_a_queue.write_bytes(damage(state_with_a_queue.read_bytes()))
    assert "was damaged" in send_queued(replace(site, dry_run=True)).messages[0]
    with pytest.raises(SitemapError):
        generate_sitemap(replace(site, directories=[DirectoryRequest(root / "not-mounted", BASE)]))
    changes = churn(root)
    outcome = generate_sitemap(site).notification
    assert (outcome.failed, "queued there are lost" in " ".join(outcome.messages)) == (True, True)
    assert services.urls == changes
    assert not generate_sitemap(site).notification.failed


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_state_fails_before_publishing(site, root, services, state_with_a_queue, monkeypatch, lock):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.01)
    before, changes = published(site.output_path), churn(root)
    with closing(sqlite3.connect(state_with_a_queue)) as other:
        other.execute(f"BEGIN {lock}")
        with pytest.raises(SitemapError, match=r"is locked.*left as it is.*Close the program"):
            generate_sitemap(site)
        assert published(site.output_path) == before
    generate_sitemap(site)
    assert services.urls == [*changes, f"{BASE}queued"]


def test_a_state_that_finds_no_room_fails_before_publishing(site, monkeypatch):
    connect = sqlite3.connect

    def on_a_full_disk(path, **options):
        connection = connect(path, **options)
        if path:
            connection.execute("PRAGMA max_page_count = 1")
        return connection

    monkeypatch.setattr(sqlite3, "connect", on_a_full_disk)
    with pytest.raises(SitemapError, match=r"disk is full.*left as it is"):
        generate_sitemap(site)
    assert (site.output_path.exists(), list(site.state_dir.iterdir())) == (False, [])
    assert generate_sitemap(replace(site, notify=None)).status == "published"


def test_a_windows_share_gives_a_uri_that_sqlite_takes():
    assert database.read_only_uri(PureWindowsPath(r"\\nas\web\a b.sqlite")) == "file:////nas/web/a%20b.sqlite?mode=ro"
    assert database.read_only_uri(PureWindowsPath(r"C:\a.sqlite")) == "file:///C:/a.sqlite?mode=ro"


def out_of_space(site, step):
    steps = count()

    def failing(call):
        def wrapper(*arguments):
            if next(steps) == step:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return call(*arguments)

        return wrapper

    with pytest.MonkeyPatch.context() as patch, suppress(SitemapError):
        for name in ("replace", "fsync"):
            patch.setattr(os, name, failing(getattr(os, name)))
        generate_sitemap(site)
    return next(steps) > step


KILLED_AFTER_A_RENAME = """
import itertools, os, pickle, sys
from hugesitemap.composition import generate_sitemap
site, step = pickle.load(sys.stdin.buffer)
steps, rename = itertools.count(), os.replace
os.replace = lambda *paths: (rename(*paths), next(steps) == step and os.kill(os.getpid(), 9))
generate_sitemap(site)
"""


def killed(site, step):
    status = subprocess.run([sys.executable, "-c", KILLED_AFTER_A_RENAME], input=pickle.dumps((site, step))).returncode
    assert status in (0, -signal.SIGKILL)
    return status != 0


@pytest.mark.parametrize(
    "interrupted",
    [
        pytest.param(out_of_space, id="full-disk"),
        pytest.param(killed, id="kill-9", marks=pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")),
    ],
)
def test_no_notification_is_lost_or_invented_wherever_publishing_stops(site, root, services, tmp_path, interrupted):
    news = {"publication": {"name": "A & B", "language": "en"}, "publication_date": str(date.today()), "title": "É"}
    entry = SitemapEntry(f"{BASE}e", "2024-01-02", alternates={"de": f"{BASE}de"}, images=[f"{BASE}i?a&b"], news=news)
    site = replace(site, notify=services.settings(), send_notifications=False, delta_keep=2)
    generate_sitemap(site)
    make_tree(root, "h", "l", mtime=1_705_000_000)
    generate_sitemap(site)
    queued, before = {f"{BASE}h", f"{BASE}l"}, published(site.output_path)
    changes = {*churn(root), entry.loc}
    site = replace(site, sources=[[entry]])
    sending = replace(site, send_notifications=True)
    for folder in (root, site.state_dir):
        shutil.copytree(folder, f"{folder}.saved")
    for step in count():
        if not interrupted(site, step):
            break
        live = published(site.output_path)
        send_queued(sending)
        assert set(services.urls) == queued | {loc for loc in changes if live.get(loc) != before.get(loc)}
        generate_sitemap(sending)
        assert set(services.urls) == queued | changes
        services.submissions.clear()
        for folder in (root, site.state_dir):
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}.saved", folder)
    assert step >= 4


@pytest.fixture
def command(root, services, tmp_path, capsys):
    config = tmp_path / "sites.toml"
    config.write_text(f"""
        [[site]]
        name = "www"
        base_url = "{BASE}"
        output_path = '{root / "sitemap.xml"}'
        directory_urls = false
        directory = [{{ path = '{root}', url = "{BASE}" }}]
        [site.notify]
        indexnow_key = "{KEY}"
        indexnow_endpoint = "{services.url}/indexnow"
        search_console_credentials = '{services.write_credentials(root / "account.json")}'
        search_console_endpoint = "{services.url}/webmasters/v3/"
        ping = ["{services.ping_template()}"]
    """)

    def command(*arguments):
        status = main(["--config", str(config), *arguments])
        output = "".join(capsys.readouterr())
        assert KEY not in output
        assert "hush" not in output
        return status, output

    return command


def test_notify_sends_what_no_notify_held_back(command, root, services):
    command("generate", "--no-notify")
    changes = churn(root)
    assert command("generate", "--no-notify")[0] == 0
    status, output = command("notify", "--dry-run")
    assert (status, "5 URLs for IndexNow" in output, sum(services.asked.values())) == (0, True, 0)
    assert command("-q", "notify") == (0, "")
    assert (services.urls, services.sitemaps, len(services.pings)) == (changes, [(BASE, f"{BASE}sitemap.xml")], 1)
    assert command("notify") == (0, "[www] Nothing is queued.\n")


@pytest.mark.parametrize("answer", [403, 422, 503])
def test_a_failure_leaves_the_sitemap_published(command, root, services, answer):
    command("generate")
    changes = churn(root)
    services.script["indexnow"] = [answer] * 9
    exited, output = command("-q", "generate")
    assert (exited, f"IndexNow answered {answer}" in output) == (75, True)
    assert f"{BASE}a" in published(root / "sitemap.xml")
    services.script["indexnow"] = []
    assert command("generate", "--format", "json")[0] == 0
    assert services.urls == changes
