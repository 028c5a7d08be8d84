import gzip
from pathlib import Path

import pytest
from support.buckets import *  # noqa: F403
from support.validation import SITE, index, url, urlset


@pytest.fixture
def stored(bucket):
    """A set that is served below /shop/, with one child in a folder of its own."""
    bucket.put("maps/sitemap.xml", index("shop/1.xml.gz", "shop/2%20b.xml", "shop/de/3.xml").encode())
    bucket.put("maps/1.xml.gz", gzip.compress(urlset(url("/shop/a")).encode()))
    bucket.put("maps/2 b.xml", urlset(url("/shop/b")).encode())
    bucket.put("maps/de/3.xml", urlset(url("/shop/de/c")).encode())
    return bucket


def test_a_set_in_a_bucket_is_read_as_one_on_disk(stored, cli):
    assert cli("urls", stored.url("maps/sitemap.xml")).out.split() == [f"{SITE}/shop/{x}" for x in ("a", "b", "de/c")]
    assert cli("validate", stored.url("maps/")).out == "Valid: 3 URLs in 4 files; 0 errors, 0 warnings.\n"
    Path("list.txt").write_text(f"{SITE}/shop/a\n{SITE}/shop/b\n")
    assert cli("diff", "list.txt", stored.url("maps/sitemap.xml")).out.splitlines()[0] == f"+ {SITE}/shop/de/c"
    stored.delete("maps/1.xml.gz")
    record = cli("validate", stored.url("maps/"), "--format", "json").json
    assert ([each["code"] for each in record["findings"]], record["url_count"]) == (["child-missing"], 2)
    failed = cli("urls", stored.url("maps/"))
    assert (failed.status, "no such file in the bucket" in failed.err) == (1, True)


def test_an_unknown_scheme_is_refused(cli):
    assert cli("validate", "ftp://example.com/sitemap.xml").status == 78
