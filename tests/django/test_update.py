"""After `update`, a full run finds nothing to change."""

from datetime import date, datetime, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.notify import KEY, running_services

pytest.importorskip("django")

from django.contrib.sitemaps import GenericSitemap, Sitemap
from django.db import transaction
from django.utils import translation

from hugesitemap import SitemapError, SourceError
from hugesitemap.django import generate, update, urls_of

URL = "http://localhost:8000/"


def counts(result):
    return result.added, result.changed, result.removed


def with_a_section_for_old_stock(shop, kind):
    """A product's URLs move between two sections."""

    class ForSale(shop.ProductSitemap):
        may_be_empty = True

    class OldStock(ForSale):
        def items(self):
            items = shop.Product.objects.filter(for_sale=False).exclude(slug="b").order_by("pk")
            return list(items) if kind == "list" else items

    if kind == "get_urls":
        extra = [{"location": f"{URL}contact"}]
        ForSale.get_urls = lambda *given, **named: Sitemap.get_urls(*given, **named) + extra
    return {"products": ForSale, "old": OldStock}


edits = st.tuples(st.sampled_from("abc"), st.sampled_from(["en", "de fr", "en de fr", None]), st.booleans())


@pytest.mark.parametrize("kind", ["queryset", "list", "get_urls"])
def test_any_edits_end_where_a_full_run_does(shop, kind):
    shop.configure(sitemaps=with_a_section_for_old_stock(shop, kind), max_urls=4, max_shrink=1.0)

    @settings(max_examples=6)
    @given(st.lists(edits, min_size=3, max_size=5))
    def check(history):
        generate()
        for day, (slug, languages, for_sale) in enumerate(history, 1):
            fields = {"languages": languages or "en", "updated": datetime(2026, 5, day, tzinfo=timezone.utc)}
            product, _ = shop.Product.objects.update_or_create(slug=slug, defaults=fields | {"for_sale": for_sale})
            with translation.override("de"):
                update(saved=[product]) if languages else (product.delete(), update(deleted=[product]))
            published = {loc: section for loc, (section, _) in shop.published().items()}
            assert counts(generate()) == (0, 0, 0)
            assert published == {loc: section for loc, (section, _) in shop.published().items()}

    check()


def test_a_commit_reaches_the_sitemap_and_indexnow(shop):
    with running_services() as services:
        shop.configure(notify={"indexnow_key": KEY, "indexnow_endpoint": f"{services.url}/indexnow"})
        generate()
        article = shop.Article.objects.create(published=date(2026, 2, 2))
        assert counts(update(saved=[article])) == (1, 0, 0)
        assert update(saved=[article]).status == "unchanged"
    assert services.urls == [f"{URL}articles/{article.pk}/"]
    assert shop.published()[services.urls[0]][0] == "articles"


def test_what_is_published_is_read_from_the_database(shop):
    generate()
    with transaction.atomic():
        never_committed = shop.Product.objects.create(slug="secret")
        transaction.set_rollback(True)
    teapot = shop.Product.objects.get(slug="teapot")
    teapot.languages = "en"
    assert update(saved=[never_committed, teapot, object()]).status == "unchanged"


def test_an_object_with_a_listed_ones_slug_does_not_cost_it_its_urls(shop):
    generate()
    namesake = shop.Product(pk=999, slug="teapot")
    assert (update(saved=[namesake]).status, update(deleted=[namesake]).status) == ("unchanged", "unchanged")
    assert counts(update(deleted=[shop.Product.objects.get(slug="teapot")])) == (0, 0, 3)


def test_a_changed_address_needs_the_old_urls(shop):
    generate()
    teapot = shop.Product.objects.get(slug="teapot")
    old = urls_of(teapot)
    teapot.slug = "kettle"
    teapot.save()
    assert counts(update(saved=[teapot], deleted=old)) == (3, 0, 3)
    assert generate().status == "unchanged"


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_object_whose_key_is_gone_is_not_passed_over(shop, by_hand):
    if by_hand:
        articles = GenericSitemap({"queryset": shop.Article.objects.all()})
        articles.location = lambda item: f"/articles/{item.pk}/"
        shop.configure(sitemaps={"articles": articles})
    article = shop.Article.objects.create(published=date(2026, 2, 2))
    generate()
    urls = urls_of(article)
    article.delete()
    with pytest.raises(SourceError, match="urls_of"):
        update(deleted=[article])
    assert counts(update(deleted=urls)) == (0, 0, 1)


def test_nothing_published_is_said(shop):
    with pytest.raises(SitemapError, match="generate"):
        update(saved=shop.Product.objects.all())


def test_a_class_with_its_own_paging_is_passed_over_with_a_warning(shop):
    class Latest(shop.ProductSitemap):
        def _items(self):
            return [(each, "en") for each in self.items()[:5]]

    shop.configure(sitemaps={"latest": Latest})
    generate()
    result = update(saved=shop.Product.objects.all())
    assert result.status == "unchanged"
    assert ["'latest' has its own paging" in each for each in result.warnings] == [True]
