"""Registration with Django."""

from django.apps import AppConfig
from django.core import checks

from .checks import check_settings


class HugesitemapConfig(AppConfig):
    name = "hugesitemap.django"
    label = "hugesitemap"
    verbose_name = "Sitemaps"

    def ready(self) -> None:
        checks.register(check_settings, self.label)
