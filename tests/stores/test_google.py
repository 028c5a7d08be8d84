"""Google's XML API is S3's with other headers, and with generations in place of tags. This puts those before moto."""

import itertools

import pytest
from support.buckets import refusal
from support.runs import from_rows, from_tree, pages, paths_in, written

from hugesitemap import SitemapError
from hugesitemap.domain.errors import ConfigurationError, TryAgainError


@pytest.fixture
def google(s3, monkeypatch):
    generations, numbers = {}, itertools.count(1)

    def translate(request):
        if "computeMetadata" in request.path:
            return 404, {}, b""
        request.path = request.path.replace("%2D", "-")
        if request.headers.get("authorization") != "Bearer dummy":
            return refusal(401, "AuthenticationRequired")
        assert not {"if-match", "if-none-match"} & request.headers.keys()
        if request.headers.get("x-goog-if-generation-match") not in (None, generations.get(request.key, "0")):
            return refusal(412, "PreconditionFailed")
        request.headers = {name.replace("x-goog-meta", "x-amz-meta"): value for name, value in request.headers.items()}
        status, headers, body = request.forward()
        if request.method == "PUT":
            generations[request.key] = str(next(numbers))
        elif request.method == "DELETE":
            generations.pop(request.key, None)
        headers = {name.replace("x-amz-meta", "x-goog-meta"): value for name, value in headers.items()}
        return status, headers | {"x-goog-generation": generations.get(request.key, "0")}, body

    s3.meddle, s3.scheme = translate, "gs"
    for name in ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_SERVICE_ACCOUNT", "GOOGLE_SERVICE_ACCOUNT_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GOOGLE_BASE_URL", s3.endpoint)
    monkeypatch.setenv("GOOGLE_BEARER_TOKEN", "dummy")
    for name in ("GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT"):
        monkeypatch.setenv(name, s3.endpoint.removeprefix("http://"))
    return s3


def test_a_set_is_published_updated_and_locked(google, tmp_path):
    output = google.url("sitemap.xml")
    from_rows(output, pages(range(12)), max_urls=4)
    google.requests.clear()
    assert from_rows(output, pages(range(12)), max_urls=4, state_dir=tmp_path).status == "unchanged"
    assert google.asked("GET") == ["sitemap.xml"]

    def rows():
        with pytest.raises(TryAgainError):
            from_rows(output, pages([1]))
        yield from pages(range(7))

    assert written(from_rows(output, rows(), max_urls=4, allow_shrink=True)) == ["sitemap.xml", "sitemap2.xml"]
    assert sorted(google.versions("sitemap")) == ["sitemap.xml", "sitemap1.xml", "sitemap2.xml"]


def test_it_is_listed_as_a_source(google, tmp_path):
    for key in ("a.html", "b//c"):
        google.put(key)
    assert paths_in(from_tree(google.url(), tmp_path / "sitemap.xml")) == ["a.html"]


def test_bad_credentials_are_named(google, monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_BEARER_TOKEN", "expired")
    with pytest.raises(SitemapError, match=r"not accepted.*GOOGLE_APPLICATION_CREDENTIALS"):
        from_rows(google.url("sitemap.xml"), pages([1]))
    monkeypatch.delenv("GOOGLE_BEARER_TOKEN")
    with pytest.raises(SitemapError, match=r"no credentials were found.*GOOGLE_APPLICATION_CREDENTIALS"):
        from_rows(google.url("sitemap.xml"), pages([1]))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent.json"))
    with pytest.raises(ConfigurationError, match="GOOGLE_APPLICATION_CREDENTIALS"):
        from_tree(google.url(), tmp_path / "sitemap.xml")
