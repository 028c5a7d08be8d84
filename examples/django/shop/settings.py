import os
from pathlib import Path

DATA = Path(os.environ.get("SHOP_DATA", Path(__file__).parent.parent))

INSTALLED_APPS = ["shop", "django.contrib.sitemaps", "hugesitemap.django"]
HUGESITEMAP = {
    "base_url": "http://localhost:8000/",
    "output_path": DATA / "out" / "sitemap.xml",
    "sitemaps": "shop.sitemaps.sitemaps",
}

SECRET_KEY = "only for this example"
ALLOWED_HOSTS = ["localhost"]
ROOT_URLCONF = "shop.urls"
MIDDLEWARE = ["django.middleware.locale.LocaleMiddleware"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "db.sqlite3"}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "Europe/Berlin"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch"), ("fr", "Français")]
