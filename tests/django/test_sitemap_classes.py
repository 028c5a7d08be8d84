"""A project's classes give the entries that Django's own view gives."""

import gc
from datetime import date, datetime, timezone
from io import StringIO
from zoneinfo import ZoneInfo

import pytest
from lxml import etree

pytest.importorskip("django")

from django.contrib.sitemaps import GenericSitemap, Sitemap
from django.core import checks
from django.core.management import CommandError, call_command
from django.db.models import Count, TextChoices, Window
from django.db.models.functions import RowNumber
from django.test import RequestFactory
from django.utils import translation

from hugesitemap import PublishError
from hugesitemap.django import generate
from hugesitemap.django import sitemaps as adapter

URL = "http://localhost:8000/"


def meaning(url):
    """Django's view writes only the day, in the project's time zone."""
    lastmod = url.findtext("{*}lastmod")
    if lastmod and "T" in lastmod:
        lastmod = str(
            datetime.fromisoformat(lastmod.replace("Z", "+00:00")).astimezone(ZoneInfo("Europe/Berlin")).date()
        )
    links = {link.get("hreflang"): link.get("href") for link in url.findall("{*}link")}
    return lastmod, url.findtext("{*}changefreq"), float(url.findtext("{*}priority") or -1), links


def by_django(sitemaps):
    from django.contrib.sitemaps.views import sitemap as view

    entries = {}
    for key, each in sitemaps.items():
        for page in (each() if callable(each) else each).paginator.page_range:
            request = RequestFactory(headers={"host": "localhost:8000"}).get("/", {"p": page})
            for url in etree.fromstring(view(request, sitemaps, key).render().content):
                entries.setdefault(url.findtext("{*}loc"), (key, meaning(url)))
    return entries


def by_us(shop):
    with translation.override("fr"):
        generate()
    return {loc: (section, meaning(url)) for loc, (section, url) in shop.published().items()}


def test_the_example_lists_what_djangos_view_does(shop):
    ours = by_us(shop)
    assert ours == by_django(shop.settings.HUGESITEMAP["sitemaps"])
    links = {code: f"{URL}{code}/products/teapot/" for code in ("en", "de", "fr")}
    links["x-default"] = f"{URL}products/teapot/"
    assert (len(ours), ours[links["de"]]) == (8, ("products", ("2026-03-05", "weekly", -1, links)))


class Frequency(TextChoices):
    DAILY = "daily"


def variations(shop):
    from django.contrib.flatpages.models import FlatPage
    from django.contrib.flatpages.sitemaps import FlatPageSitemap

    products, stock = shop.Product.objects.order_by("-slug"), shop.ProductSitemap
    FlatPage.objects.create(url="/terms/").sites.add(1)
    for path in "abcd":
        FlatPage.objects.create(url=f"/{path}/").sites.add(1)
    FlatPage.objects.create(url="/members/", registration_required=True).sites.add(1)

    def subclass(base=stock, **members):
        return type("Varied", (base,), members)

    def of(items, location=lambda item: item.get_absolute_url()):
        return subclass(Sitemap, items=lambda _: items, location=lambda _, item: location(item))

    def with_more_urls(self, page=1, site=None, protocol=None):
        urls = [url | {"priority": 0.3} for url in stock.get_urls(self, page, site, protocol)]
        return [*urls, {"location": f"{protocol}://{site.domain}/contact", "lastmod": date(2026, 1, 2)}]

    def with_its_own_slices(self, page=1, site=None, protocol=None):
        return [{"location": f"{URL}{each.pk}"} for each in products[(int(page) - 1) * self.limit :][: self.limit]]

    def as_wagtail_does(self, page, protocol, domain):
        return [{"location": f"{URL}{each.pk}"} for each in self.paginator.page(page).object_list.iterator(10)]

    return {
        "no-alternates": subclass(alternates=False),
        "no-x-default": subclass(x_default=False),
        "not-i18n": subclass(i18n=False),
        "languages": subclass(languages=["de", "en"], get_languages_for_item=Sitemap.get_languages_for_item),
        "constants": subclass(priority=0, changefreq=Frequency.DAILY, lastmod=date(2026, 1, 1)),
        "methods": subclass(priority=lambda _, item: item.pk % 10 / 10, changefreq=lambda _, item: None),
        "protocol": subclass(protocol="https"),
        "domain": subclass(get_domain=lambda *_: "shop.example"),
        "generic": GenericSitemap({"queryset": products, "date_field": "updated"}, changefreq="never"),
        "flatpages": FlatPageSitemap,
        "get-urls": subclass(get_urls=with_more_urls, limit=7),
        "own-slices": subclass(of(products), get_urls=with_its_own_slices, limit=4),
        "wagtail-like": subclass(of(products), _urls=as_wagtail_does),
        "own-location": subclass(
            _location=lambda self, item, force_lang_code=None: f"/{force_lang_code or item[1]}/{item[0].pk}"
        ),
        "own-paging": subclass(_items=lambda self: [(each, "de") for each in products[:5]], limit=2),
        "joined": of(FlatPage.objects.prefetch_related("sites").annotate(n=Count("sites")).order_by("pk").distinct()),
        "reversed": of(products.reverse()),
        "sliced": of(products[2:9]),
        "union": of(shop.Product.objects.filter(pk__lt=6).union(shop.Product.objects.filter(pk__gt=9)).order_by("pk")),
        "values": of(products.values_list("pk", flat=True), "/{}".format),
        "grouped": of(products.values("languages").annotate(n=Count("pk")).order_by("n"), "/{0[n]}".format),
        "ranked": of(products.annotate(n=Window(RowNumber(), order_by="pk")), "/{0.n}".format),
    }


def test_every_kind_of_class_lists_what_djangos_view_does(shop, monkeypatch, tmp_path):
    monkeypatch.setattr(adapter, "_PART_ITEMS", 3)
    for number in range(12):
        updated = datetime(2026, 2, 1 + number, 2 * number, tzinfo=timezone.utc)
        shop.Product.objects.create(
            slug=f"p{number}", updated=updated, languages=["en de fr", "de", "fr en"][number % 3]
        )
    for name, sitemap in variations(shop).items():
        shop.output = tmp_path / name / "sitemap.xml"
        shop.configure(sitemaps={"key": sitemap}, output_path=shop.output)
        assert by_us(shop) == by_django({"key": sitemap}), name


@pytest.mark.parametrize("overrides", [None, "_urls", "get_urls"])
def test_few_objects_are_in_memory_at_once(shop, monkeypatch, overrides):
    monkeypatch.setattr(adapter, "_PART_ITEMS", 50)
    shop.Product.objects.bulk_create(shop.Product(slug=f"p{number}") for number in range(400))
    alive = []

    class Counting(shop.ProductSitemap):
        limit = 150

        def lastmod(self, item):
            if item.slug == "p399":
                gc.collect()
                alive.append(sum(type(each) is shop.Product for each in gc.get_objects()))

    if overrides:
        setattr(Counting, overrides, lambda *given, **named: getattr(Sitemap, overrides)(*given, **named))
    shop.configure(sitemaps={"products": Counting})
    assert generate().url_count == 1205
    assert 0 < max(alive) <= 100


def test_a_row_that_is_deleted_meanwhile_costs_no_other(shop, monkeypatch):
    monkeypatch.setattr(adapter, "_PART_ITEMS", 2)
    shop.Article.objects.bulk_create(shop.Article(published=date(2026, 1, 1)) for _ in range(6))

    class Busy(GenericSitemap):
        def lastmod(self, item):
            shop.Article.objects.filter(pk__lt=item.pk).delete()

    shop.configure(sitemaps={"articles": Busy({"queryset": shop.Article.objects.order_by("pk")})})
    assert generate().url_count == 7


def test_base_url_outranks_the_sites_frameworks_placeholder(shop):
    from django.contrib.sites.models import Site

    Site.objects.update(domain="example.com")
    assert all(loc.startswith(URL) for loc in by_us(shop))
    assert Site.objects.get_current().domain == "example.com"


def test_a_section_that_empties_is_refused_unless_it_may(shop):
    generate()
    shop.Article.objects.all().delete()
    with pytest.raises(PublishError, match="the sitemap 'articles'"):
        generate()
    articles = GenericSitemap({"queryset": shop.Article.objects.all()})
    articles.may_be_empty = True
    shop.configure(sitemaps=shop.settings.HUGESITEMAP["sitemaps"] | {"articles": articles})
    assert generate().removed == 1


def test_other_keys_of_a_site_apply(shop):
    section = {"name": "products", "match": "/products/", "max_urls": 2}
    shop.configure(
        gzip=True, url=({"loc": "/extra"},), section=[section], state_dir=shop.output.parent.parent / "state"
    )
    names = [file.name for file in generate().files]
    assert {"sitemap1.xml.gz", "sitemap-products-3.xml.gz", "sitemap.xml.gz"} <= set(names)


def test_the_command_reports_and_exits_as_generate_does(shop):
    def command(*arguments):
        call_command("hugesitemap", *arguments, stdout=(out := StringIO()))
        return out.getvalue()

    assert (command("--dry-run").startswith("[django] Would write 8 URLs"), shop.output.exists()) == (True, False)
    assert command().startswith("[django] Wrote 8 URLs")
    shop.Product.objects.all().delete()
    with pytest.raises(CommandError, match="--allow-shrink") as refusal:
        command()
    assert (refusal.value.returncode, command("--allow-shrink", "--verbosity=0")) == (1, "")
    shop.configure(sitemaps={"products": type("Broken", (Sitemap,), {"items": lambda _: ["home"]})})
    with pytest.raises(CommandError, match=r"the sitemap 'products' stopped with AttributeError.*left as it is"):
        command()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, None),
        ({"sitemaps": "shop.sitemaps.sitemaps"}, None),
        ({"sitemaps": {"a b": "shop.sitemaps.ProductSitemap"}}, None),
        ({"sitemaps": "shop.urls.sitmaps"}, "cannot import 'shop.urls.sitmaps'"),
        ({"sitemaps": "shop.sitemaps.ProductSitemap"}, "the dict that Django's sitemap view takes"),
        ({"sitemaps": {"a": "shop.models.Product"}}, "'a' is no Sitemap"),
        ({"sitemaps": {"a.b": Sitemap, "A b": Sitemap}}, "Rename 'A b'"),
        ({"gzipp": True}, "HUGESITEMAP.gzipp: unknown key. Did you mean"),
        ({"base_url": "example.com"}, "HUGESITEMAP.base_url"),
        ({"output_path": "ftp://host/sitemap.xml"}, "HUGESITEMAP.output_path"),
        ({"public_url": f"{URL}maps/"}, "serves the sitemap at /sitemap.xml"),
    ],
)
def test_the_system_check_names_a_wrong_setting(shop, keys, said):
    shop.configure(**keys)
    messages = [each.msg for each in checks.run_checks(tags=["hugesitemap"])]
    assert [said in message for message in messages] == ([True] if said else []), messages
