"""All that is promised of a folder holds of a bucket."""

import os
import signal
import subprocess
import tempfile
import threading
import time

import pytest
from support.buckets import refusal
from support.cli import cli  # noqa: F401
from support.runs import URL, contents, from_rows, pages, written
from support.sitemaps import COMMAND, published

from hugesitemap import SitemapError
from hugesitemap.adapters.stores import bucket_client, bucket_lease
from hugesitemap.adapters.stores.bucket_reading import open_object
from hugesitemap.domain.errors import ConfigurationError, SourceError, TryAgainError

TWELVE = pages(range(12))
EDITED = [*TWELVE[:11], *pages([11], "2026-02-02")]
LOCK = "maps/.sitemap.xml.hugesitemap-lock"


def run(bucket, rows, **settings):
    return from_rows(bucket.url("maps/sitemap.xml"), rows, **{"max_urls": 4} | settings)


def the_set(bucket):
    return {name: content for name, content in bucket.contents("maps/").items() if ".hugesitemap-run" not in name}


def test_the_same_bytes_as_in_a_folder_and_only_changed_files_uploaded(bucket, tmp_path):
    others = {"maps/sitemap2.xml": b"someone's", "maps/sitemap//odd": b"", "uploads/../odd": b""}
    del others["uploads/../odd" if bucket.scheme == "az" else "maps/sitemap//odd"]
    for key, content in others.items():
        bucket.put(key, content)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "sitemap2.xml").write_bytes(b"someone's")
    for rows in (TWELVE, EDITED, EDITED[:7]):
        bucket.requests.clear()
        result = run(bucket, rows)
        assert bucket.asked("PUT") == [f"maps/{name}" for name in written(result)]
        assert written(result) == written(from_rows(tmp_path / "out" / "sitemap.xml", rows, max_urls=4))
        files = {name: content for name, content in the_set(bucket).items() if "odd" not in name}
        assert files.keys() == contents(tmp_path / "out").keys()
        assert all(
            content == (tmp_path / "out" / name).read_bytes()
            for name, content in files.items()
            if name != "sitemap.xml"
        )
    assert others.keys() <= bucket.versions().keys()


def test_an_unchanged_run_on_a_new_machine_downloads_no_shard(bucket, tmp_path):
    run(bucket, TWELVE, gzip=True)
    bucket.requests.clear()
    assert run(bucket, TWELVE, gzip=True, state_dir=tmp_path / "new").status == "unchanged"
    assert (bucket.asked("GET"), bucket.asked("PUT")) == (["maps/sitemap.xml.gz"], [])


def test_a_shard_that_was_edited_or_deleted_is_put_right(bucket):
    run(bucket, TWELVE)
    before = the_set(bucket)
    bucket.put("maps/sitemap1.xml", before["sitemap1.xml"].replace(b"p00001", b"p00009"))
    bucket.delete("maps/sitemap3.xml")
    assert written(run(bucket, TWELVE)) == ["sitemap1.xml", "sitemap3.xml"]
    assert the_set(bucket) == before


def test_headers_suit_each_file_and_follow_the_setting(bucket):
    def headers():
        found = map(bucket.headers, ("maps/sitemap1.xml", "maps/sitemap.xml", "robots.txt"))
        return [(each["content-type"], each.get("cache-control")) for each in found]

    bucket.put("robots.txt", b"User-agent: *\n")
    settings = {"robots_txt": bucket.url("robots.txt"), "public_url": f"{URL}maps/"}
    run(bucket, TWELVE, cache_control="max-age=300", **settings)
    assert bucket.get("robots.txt") == f"User-agent: *\nSitemap: {URL}maps/sitemap.xml\n".encode()
    xml, text = "application/xml", "text/plain; charset=utf-8"
    assert headers() == [(xml, "max-age=300"), (xml, "max-age=300"), (text, "max-age=300")]
    assert run(bucket, TWELVE, cache_control="no-cache", **settings).status == "unchanged"
    assert headers()[:2] == [(xml, "no-cache")] * 2
    run(bucket, TWELVE, gzip=True)
    compressed = bucket.headers("maps/sitemap1.xml.gz")
    assert (compressed["content-type"], compressed.get("content-encoding")) == ("application/gzip", None)


def test_a_dry_run_only_reads_and_a_refused_run_uploads_nothing(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    run(bucket, TWELVE)
    bucket.requests.clear()
    assert run(bucket, EDITED, dry_run=True).changed == 1
    assert {method for method, _ in bucket.requests} == {"GET", "HEAD"}
    with pytest.raises(SitemapError, match="--allow-shrink"):
        run(bucket, pages(range(20, 32)))
    assert (bucket.asked("PUT"), list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize("arrives", [False, True], ids=["refused", "answer-lost"])
def test_every_request_may_meet_a_503(bucket, tmp_path, arrives):
    run(bucket, TWELVE)
    failed = set()

    def fail_once(request):
        identity = request.method, request.path, request.key and request.body
        failed.symmetric_difference_update({identity})
        if identity in failed:
            if arrives:
                request.forward()
            return refusal(503, "SlowDown")
        return None

    bucket.meddle = fail_once
    run(bucket, EDITED[4:], state_dir=tmp_path / "new")
    assert sorted(the_set(bucket)) == ["sitemap.xml", "sitemap2.xml", "sitemap3.xml"]
    assert len(published(bucket.download(tmp_path / "copy", "maps/") / "sitemap.xml")) == 8


def test_of_racing_runs_one_wins_at_a_time(bucket, tmp_path):
    start, inside, outcomes = threading.Barrier(3), threading.Lock(), []

    def rows(number):
        assert inside.acquire(blocking=False)
        time.sleep(0.1)
        inside.release()
        yield from pages(range(12), f"2026-01-0{number}")

    def race(number):
        start.wait()
        try:
            outcomes.append(run(bucket, rows(number), state_dir=tmp_path / str(number)).status)
        except TryAgainError:
            outcomes.append("try again")

    threads = [threading.Thread(target=race, args=(number,)) for number in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(outcomes) == 3
    assert "published" in outcomes
    entries = published(bucket.download(tmp_path / "copy", "maps/") / "sitemap.xml")
    assert (len(entries), len({fields["lastmod"] for fields in entries.values()})) == (12, 1)


def test_a_run_that_lost_its_lease_commits_nothing(bucket):
    run(bucket, TWELVE)

    def rows():
        yield from EDITED
        bucket.put(LOCK, b"another run")

    before = the_set(bucket)
    with pytest.raises(TryAgainError, match="lost its lock"):
        run(bucket, rows())
    assert the_set(bucket) == before | {LOCK.removeprefix("maps/"): b"another run"}


def test_a_run_that_stalls_in_its_commit_overwrites_nothing_newer(bucket):
    run(bucket, TWELVE)

    def overtake(request):
        if (request.method, request.key) == ("PUT", "maps/sitemap3.xml"):
            bucket.put(request.key, b"newer")

    bucket.meddle = overtake
    with pytest.raises(TryAgainError, match="something else wrote"):
        run(bucket, EDITED)
    assert bucket.get("maps/sitemap3.xml") == b"newer"


def test_a_lease_is_kept_by_a_long_run_and_soon_lost_by_a_killed_one(s3, tmp_path, monkeypatch):
    arguments = ["generate", "-", "--base-url", URL, "-o", s3.url("maps/sitemap.xml")]
    with subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.PIPE) as process:
        while LOCK not in s3.versions() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3_600)  # Only the service's clock counts.
    with pytest.raises(TryAgainError, match="another run"):
        run(s3, TWELVE)
    monkeypatch.setattr(bucket_lease, "LEASE_SECONDS", 2.0)

    def rows():
        first = s3.get(LOCK)
        assert any(time.sleep(0.05) or s3.get(LOCK) != first for _ in range(600))
        yield from TWELVE

    assert run(s3, rows(), lock_wait=30).status == "published"
    assert LOCK not in s3.versions()


def test_a_signal_ends_a_run_that_waits_for_a_silent_service(s3):
    asked, ended = threading.Event(), threading.Event()

    def stay_silent(request):
        if not request.key:
            asked.set()
            ended.wait(60)

    s3.meddle = stay_silent
    arguments = ["generate", "-", "--base-url", URL, "-o", s3.url("maps/sitemap.xml")]
    with subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        assert asked.wait(60)
        s3.meddle = lambda request: None
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    ended.set()
    assert s3.versions() == {}


def without_conditions(request):
    for name in ("if-none-match", "if-match"):
        request.headers.pop(name, None)


@pytest.mark.parametrize(
    ("meddle", "message"),
    [
        (lambda request: request.method == "PUT" and refusal(403, "AccessDenied"), "cannot write .*access is denied"),
        (lambda request: refusal(403, "InvalidAccessKeyId", "<AWSAccessKeyId>hush</AWSAccessKeyId>"), "not accepted"),
        (lambda request: refusal(301, "PermanentRedirect"), "another region. Set AWS_REGION"),
        (
            lambda request: refusal(
                400, "AuthorizationHeaderMalformed", "the region 'us-east-1' is wrong; expecting 'eu-west-1'"
            ),
            "Set AWS_REGION to eu-west-1",
        ),
        (
            lambda request: "if-none-match" in request.headers and refusal(501, "NotImplemented"),
            "no conditional writes",
        ),
        (without_conditions, "no conditional writes"),
        (lambda request: refusal(404, "NoSuchBucket"), "there is no bucket named test-"),
        (lambda request: refusal(503, "SlowDown"), "answers 503 SlowDown"),
    ],
)
def test_each_failure_names_its_cause(s3, meddle, message):
    s3.meddle = meddle
    with pytest.raises(SitemapError, match=message) as raised:
        run(s3, TWELVE)
    assert ("hush" in str(raised.value), "127.0.0.1" in str(raised.value), s3.versions()) == (False, False, {})


def test_missing_credentials_are_named(s3, monkeypatch, cli):  # noqa: F811
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with open("urls.txt", "w") as file:
        file.write("/a\n")
    ran = cli("generate", "urls.txt", "--base-url", URL, "-o", s3.url("sitemap.xml"))
    assert (ran.status, "no credentials for S3. Set AWS_ACCESS_KEY_ID" in ran.err, os.listdir()) == (
        78,
        True,
        ["urls.txt"],
    )
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(ConfigurationError, match=r"absent.*Correct AWS_PROFILE"):
        run(s3, TWELVE)


def test_missing_azure_credentials_are_named(azure, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", f"AccountName=a;BlobEndpoint={azure.endpoint}/a")
    azure.meddle = lambda request: (404, {}, b"")
    with pytest.raises(SitemapError, match=r"no credentials were found\. Set AZURE_STORAGE_CONNECTION_STRING"):
        run(azure, TWELVE)


def test_a_profile_gives_keys_region_and_endpoint(s3, monkeypatch, private_machine):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    (private_machine / ".aws").mkdir()
    (private_machine / ".aws" / "config").write_text(f"[profile web]\nregion=eu-west-2\nendpoint_url={s3.endpoint}\n")
    (private_machine / ".aws" / "credentials").write_text("[web]\naws_access_key_id=mine\naws_secret_access_key=x\n")
    monkeypatch.setenv("AWS_PROFILE", "web")
    assert bucket_client.access_to("s3").config["endpoint"] == s3.endpoint
    signatures = []
    s3.meddle = lambda request: signatures.append(request.headers["authorization"])
    assert run(s3, TWELVE).status == "published"
    assert all("Credential=mine/" in each and "/eu-west-2/" in each for each in signatures)


def test_an_object_is_read_as_a_stream(bucket):
    lines = [b"/%d\n" % number for number in range(400_000)]
    bucket.put("urls.txt", b"".join(lines))
    with open_object(bucket.url("urls.txt")) as file:
        assert list(file) == lines
    with pytest.raises(FileNotFoundError):
        open_object(bucket.url("absent.txt"))
    bucket.meddle = lambda request: refusal(403, "AccessDenied")
    with pytest.raises(SourceError, match="access is denied"):
        open_object(bucket.url("urls.txt"))
