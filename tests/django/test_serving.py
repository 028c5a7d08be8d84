"""The URLs serve the published files, and nothing else that lies with them."""

import gzip

import pytest
from support.buckets import *  # noqa: F403
from support.buckets import refusal

pytest.importorskip("django")

from django.urls import Resolver404, resolve

from hugesitemap.django import generate

CHILD = "sitemap-articles-1.xml"


def test_files_are_served_whole_and_only_again_when_changed(shop, home):
    shop.configure(output_path=home.url("sitemap.xml"), cache_control="max-age=60")
    assert shop.client.get("/sitemap.xml").status_code == 404
    generate()
    for name in ("sitemap.xml", CHILD):
        response = shop.client.get(f"/{name}")
        assert (response.getvalue(), response["Content-Type"]) == (home.get(name), "application/xml")
    assert (response["Content-Length"], response["Cache-Control"]) == (str(len(home.get(CHILD))), "max-age=60")
    known = {"If-None-Match": response["ETag"]}
    generate()
    assert shop.client.get(f"/{CHILD}", headers=known).status_code == 304
    assert shop.client.head(f"/{CHILD}").status_code == 200
    assert shop.client.post(f"/{CHILD}").status_code == 405
    shop.Article.objects.create(published="2026-02-02")
    generate()
    assert b"2026-02-02" in shop.client.get(f"/{CHILD}", headers=known).getvalue()


def test_nothing_else_is_served(shop, home):
    shop.configure(output_path=home.url("sitemap.xml"))
    generate()
    others = ["notes.txt", "sitemap7.xml", "sitemap-private-1.xml", "sitemap.xml.gz", "sitemap.xml.bak"]
    for name in others:
        home.put(name, b"<urlset>private</urlset>")
    for name in [*others, ".sitemap.xml.hugesitemap-run", "..%2Fsitemap.xml", "sitemap.xml%0A", "sitemap.xml%00"]:
        assert shop.client.get(f"/{name}").status_code == 404, name


def test_gzip_is_served_as_the_file_it_is(shop):
    shop.configure(gzip=True)
    generate()
    response = shop.client.get("/sitemap.xml.gz")
    assert (response["Content-Type"], response.get("Content-Encoding")) == ("application/gzip", None)
    assert b"<sitemapindex" in gzip.decompress(response.getvalue())


def test_a_bucket_that_fails_is_not_a_sitemap_that_is_gone(shop, s3):
    shop.configure(output_path=s3.url("sitemap.xml"))
    generate()
    s3.meddle = lambda request: refusal(403, "AccessDenied") if request.method == "GET" else None
    response = shop.client.get("/sitemap.xml")
    assert (response.status_code, s3.name.encode() in response.content) == (503, False)


def test_the_projects_other_pages_are_left_to_it_even_without_the_setting(shop):
    assert resolve("/about").url_name == "about"
    del shop.settings.HUGESITEMAP
    assert resolve("/about").url_name == "about"
    with pytest.raises(Resolver404):
        resolve("/sitemap.xml")
