"""The system check of the HUGESITEMAP setting. It runs with most commands, so it asks no database and no bucket."""

from __future__ import annotations

from django.core.checks import CheckMessage, Error, Warning
from django.urls import NoReverseMatch, reverse

from ..domain.errors import SitemapError


def check_settings(**_: object) -> list[CheckMessage]:
    from ..adapters.site_output import naming_of
    from ..domain.urls import origin_of, spell_path
    from .project import checked_settings

    try:
        request, _sitemaps = checked_settings()
    except SitemapError as error:
        return [Error(str(error), id="hugesitemap.E001")]
    name, folder = naming_of(request).entry_point, request.output_folder_url()
    try:
        served_at = reverse("hugesitemap:file", args=[name])
    except (NoReverseMatch, AttributeError):  # The latter, in a project with no ROOT_URLCONF.
        return []
    if origin_of(folder) + served_at[1:] == folder + spell_path(name):
        return []
    return [
        Warning(
            f"hugesitemap.django.urls serves the sitemap at {served_at}, but its index names files under {folder}.",
            hint='Include those URLs at that path, or set "public_url" in HUGESITEMAP.',
            id="hugesitemap.W001",
        )
    ]
