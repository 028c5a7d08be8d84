"""A bucket as a directory."""

import random
import threading
from bisect import bisect_right

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.buckets import refusal
from support.runs import URL, from_tree, paths_in
from support.sitemaps import make_tree, published

from hugesitemap.adapters.sources.bucket import ranges
from hugesitemap.domain.errors import ConfigurationError, SitemapError, SourceError

NAMES = [
    *("index.html", "a b+c&d.html", "100%.pdf", "café/menu.pdf", "docs/index.html", "docs/a.pdf", "docs.pdf"),
    *("docs/old/a.pdf", "docs/old/b.txt", "tmp/a.pdf", "tmp/deep/b.pdf", "private/a.pdf", "backup/site.zip"),
    *(".git/config", "db.sql", "id_rsa", "setup.php"),
]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "sitemap.xml"


def filled(bucket, *keys):
    for key in keys:
        bucket.put(key)
    return bucket


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"filters": {"patterns": ["tmp/", "*.txt", "/docs/*.pdf"]}, "directory": {"strip_extensions": [".html"]}},
        {"filters": {"keep_patterns": ["docs/**/*.pdf", "tmp/", "!deep/"]}, "directory": {"respect_robots": False}},
    ],
)
def test_the_same_files_as_a_folder_gives(bucket, tmp_path, output, settings):
    robots = b"User-agent: *\nDisallow: /private/\n"
    root = make_tree(tmp_path / "www", *NAMES)
    (root / "robots.txt").write_bytes(robots)
    filled(bucket, "site2/other.html", *(f"site/{name}" for name in NAMES)).put("site/robots.txt", robots)
    walked = from_tree(root, tmp_path / "walked" / "sitemap.xml", directory_urls=False, **settings)
    listed = from_tree(bucket.url("site"), output, directory_urls=False, **settings)
    assert (paths_in(listed), listed.skipped) == (paths_in(walked), walked.skipped)
    assert all("lastmod" in fields for fields in published(output).values())


def test_odd_keys_are_counted_and_a_folder_needs_an_index_page(bucket, output):
    odd = ["a//b", "/leading", "Icon\r"] + ["a/../b", "./c"] * (bucket.scheme == "s3")
    filled(bucket, *odd, "a/page.html", "marker/", "docs/", "docs/index.html", "zz")
    result = from_tree(bucket.url(), output)
    assert (paths_in(result), result.skipped) == (
        ["a/page.html", "docs/", "docs/index.html", "zz"],
        {"odd_key": len(odd)},
    )


def test_our_own_files_in_the_same_bucket_are_not_listed(bucket):
    key = "0123456789abcdef"
    filled(bucket, "a.html", "b.html", "maps/c.html").put(f"{key}.txt", key.encode())
    for status in ("published", "unchanged"):
        result = from_tree(bucket.url(), bucket.url("maps/sitemap.xml"), max_urls=2)
        assert (result.status, result.url_count, result.sitemap_url) == (status, 3, f"{URL}maps/sitemap.xml")
    assert key not in str(result.tally.examples)


def test_a_newly_ignored_key_leaves_unannounced_and_an_emptied_prefix_is_refused(s3, output, tmp_path):
    filled(s3, "www/a.html", "www/b.html", "www/c.txt")
    from_tree(s3.url("www/"), output)
    s3.delete("www/b.html")
    from_tree(s3.url("www/"), output, filters={"patterns": ["*.txt"]}, changes_path=tmp_path / "changes")
    assert ['"announce": false' in line for line in (tmp_path / "changes").read_text().splitlines()] == [False, True]
    with pytest.raises(SitemapError, match="left as it is"):
        from_tree(s3.url("wrong/"), output)


def test_a_listing_that_fails_is_no_smaller_site(bucket, output):
    filled(bucket, "a.html").meddle = lambda request: not request.key and refusal(403, "AccessDenied")
    with pytest.raises(SourceError, match=r"cannot list .*access is denied"):
        from_tree(bucket.url(), output)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"directory": {"pages": True}}, "pages"),
        ({"directory": {"lastmod": "git"}}, 'lastmod = "git"'),
        ({"directory": {"lastmod": "content"}}, 'lastmod = "content"'),
        ({"directory": {"follow_symlinks": True}}, "follow_symlinks"),
        ({"filters": {"nested_ignore_filename": ".ignore"}}, "nested_ignore_filename"),
    ],
)
def test_an_option_that_needs_files_is_refused_by_name(s3, output, settings, name):
    with pytest.raises(ConfigurationError, match=f"^{name} does not work on a bucket"):
        from_tree(s3.url(), output, **settings)


def test_many_short_pages_are_followed_and_split(bucket, output, monkeypatch):
    monkeypatch.setattr(ranges, "_FULL_PAGE", 2)
    keys = sorted(f"{folder}/é {number}+.html" for folder in "abc" for number in range(7))
    filled(bucket, *keys)

    def shorten(request):
        request.path += "&max-keys=3" * (bucket.scheme == "s3" and not request.key)

    bucket.meddle = shorten
    assert from_tree(bucket.url(), output).url_count == len(keys)
    assert len([key for _, key in bucket.requests if not key]) > 3


class ListOfKeys:
    is_exact = keeps_order = True

    def __init__(self, keys, size, *, seeks=True):
        self.keys, self.size, self.seeks, self.requests = sorted(keys), size, seeks, 0
        self.at_once = self.most_at_once = 0
        self.pause, self.lock = 0, threading.Lock()

    def pages(self, prefix, after=""):
        for start in range(bisect_right(self.keys, after) * self.seeks, len(self.keys) + 1, self.size):
            with self.lock:
                self.requests, self.at_once = self.requests + 1, self.at_once + 1
                self.most_at_once = max(self.most_at_once, self.at_once)
            threading.Event().wait(self.pause)
            with self.lock:
                self.at_once -= 1
            yield [(key, None) for key in self.keys[start : start + self.size]]


def keys_found(lister, closed_folder_of=lambda key: None):
    return sorted(key for page in ranges.pages_in_parallel(lister, "", closed_folder_of) for key, _ in page)


@given(st.sets(st.text("ab/~é0", min_size=1, max_size=5), max_size=200), st.integers(1, 5), st.booleans())
def test_ranges_give_every_key_once(keys, size, seeks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranges, "_FULL_PAGE", 1)
        assert keys_found(ListOfKeys(keys, size, seeks=seeks)) == sorted(keys)


@pytest.mark.parametrize("pattern", ["products/{number:07}.html", "{hash:x}/index.html"])
def test_requests_overlap_and_few_are_wasted(pattern):
    chance = random.Random(1)
    lister = ListOfKeys({pattern.format(number=n, hash=chance.getrandbits(48)) for n in range(20_000)}, 100)
    lister.pause = 0.005
    assert keys_found(lister) == lister.keys
    assert lister.most_at_once >= 3
    assert lister.requests < 2 * 200


def test_an_ignored_folder_is_not_listed_to_its_end():
    lister = ListOfKeys(["a", "z", *(f"logs/{number}" for number in range(10_000))], 100)
    found = keys_found(lister, lambda key: "logs/" if key.startswith("logs/") else None)
    assert (found[0], found[-1], lister.requests <= 3) == ("a", "z", True)
