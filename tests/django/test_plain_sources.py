"""Django's objects, given to `generate_sitemap` without the app."""

import pytest
from support.runs import from_rows, paths_in

from hugesitemap import ConfigurationError


def test_a_queryset_is_listed_and_not_cached(shop):
    articles = shop.Article.objects.all()
    assert paths_in(from_rows(shop.output, articles)) == ["articles/1/"]
    assert articles._result_cache is None


def test_a_views_name_is_not_taken_for_a_path(shop):
    assert paths_in(from_rows(shop.output, ["home", "/home"])) == ["", "home"]


def test_a_sitemap_class_is_pointed_to_the_app(shop):
    with pytest.raises(ConfigurationError, match="HUGESITEMAP"):
        from_rows(shop.output, shop.ProductSitemap)
