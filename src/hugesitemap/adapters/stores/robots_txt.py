"""Maintaining the site's `Sitemap:` line in its robots.txt."""

from __future__ import annotations

from ...domain.errors import PublishError, SitemapError
from ...domain.publishing.naming import Naming
from ...domain.publishing.robots_line import with_sitemap_line
from ...domain.settings import StrPath
from . import name_of, store_holding

_LOCK_WAIT = 45
"""Sites that share a robots.txt may run at the same time. This outlasts a killed run's lease."""


def keep_sitemap_line(location: StrPath, url: str, earlier: str | None, cache_control: str | None) -> None:
    store, name = store_holding(location, cache_control=cache_control), name_of(location)

    def outdated_by() -> bytes | None:
        before = store.read(name) or b""
        after = with_sitemap_line(before, url, earlier)
        return after if after != before else None

    try:
        if outdated_by():
            with store.lock(Naming.of(name), wait=_LOCK_WAIT):
                if content := outdated_by():
                    store.write(name, content)
    except SitemapError as error:
        raise PublishError(f"the sitemap is published, but robots_txt was not updated: {error}") from error
