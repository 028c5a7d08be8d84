"""`path("", include("hugesitemap.django.urls"))` takes the sitemap's own names, and leaves the rest to the project."""

from django.urls import path, register_converter
from django.urls.converters import StringConverter

from .views import could_be_ours, sitemap_file


class _SitemapName(StringConverter):
    def to_python(self, value: str) -> str:
        if not could_be_ours(value):
            raise ValueError(value)
        return value


register_converter(_SitemapName, "hugesitemap_name")

app_name = "hugesitemap"
urlpatterns = [path("<hugesitemap_name:name>", sitemap_file, name="file")]
