"""The example project, set up once in this process, with a database in memory."""

import sys
from importlib import import_module
from pathlib import Path

import pytest
from support.sitemaps import parse, url_files

EXAMPLE = Path(__file__).parents[2] / "examples" / "django"


@pytest.fixture(scope="session")
def project():
    django = pytest.importorskip("django")
    from django.conf import settings
    from django.core.management import call_command

    sys.path.insert(0, str(EXAMPLE))
    given = {name: value for name, value in vars(import_module("shop.settings")).items() if name.isupper()}
    given["DATABASES"] = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    given["INSTALLED_APPS"] = [*given["INSTALLED_APPS"], "django.contrib.sites", "django.contrib.flatpages"]
    settings.configure(**given, SITE_ID=1, LOGGING_CONFIG=None)
    django.setup()
    call_command("migrate", verbosity=0)


class Shop:
    def __init__(self, settings, output):
        from django.test import Client
        from shop import models, sitemaps

        self.Product, self.Article, self.ProductSitemap = models.Product, models.Article, sitemaps.ProductSitemap
        self.client = Client(headers={"host": "localhost:8000"})
        self.settings, self.output = settings, output
        self.configure(output_path=output, sitemaps=sitemaps.sitemaps)

    def configure(self, **keys):
        self.settings.HUGESITEMAP = self.settings.HUGESITEMAP | keys

    def published(self):
        """Each URL's section, and its element."""
        return {
            url.findtext("{*}loc"): (path.name.split("-")[1], url)
            for path in url_files(self.output)
            for url in parse(path).findall("{*}url")
        }


@pytest.fixture
def shop(project, tmp_path):
    from django.conf import settings
    from django.contrib.sites.models import Site
    from django.db import transaction
    from django.test import override_settings

    with override_settings(), transaction.atomic():
        Site.objects.update(domain="localhost:8000")
        Site.objects.clear_cache()
        yield Shop(settings, tmp_path / "out" / "sitemap.xml")
        transaction.set_rollback(True)
