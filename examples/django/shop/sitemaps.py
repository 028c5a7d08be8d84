"""Nothing here knows of hugesitemap."""

from django.contrib.sitemaps import GenericSitemap, Sitemap
from django.urls import reverse

from .models import Article, Product


class ProductSitemap(Sitemap):
    i18n = alternates = x_default = True
    changefreq = "weekly"

    def items(self):
        return Product.objects.filter(for_sale=True).order_by("pk")

    def get_languages_for_item(self, item):
        return item.languages.split()

    def lastmod(self, item):
        return item.updated


class PageSitemap(Sitemap):
    priority = 1.0

    def items(self):
        return ["home", "about"]

    def location(self, item):
        return reverse(item)


sitemaps = {
    "products": ProductSitemap,
    "articles": GenericSitemap({"queryset": Article.objects.order_by("pk"), "date_field": "published"}, priority=0.6),
    "pages": PageSitemap,
}
