"""Wires `audit`: the validator's reading of the sitemap, then one crawl."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from ..adapters.validation.session import ReadingSession
from ..application.audit import audit, listed_urls, refuse_unreadable
from ..application.crawl.ports import Monitor
from ..application.validate.ports import Progress
from ..domain.crawl.settings import CrawlSettings
from ..domain.settings import StrPath
from ..domain.validation.outcome import Audit
from .crawl import inspect_site
from .validate import set_check


def audit_site(
    settings: CrawlSettings,
    sitemap: str | None,
    findings: StrPath | None,
    progress: Progress,
    display: Callable[[Monitor], AbstractContextManager[object]],
) -> Audit:
    """With no `sitemap`, the site's own is read. `display` lasts as long as the crawl."""
    with ExitStack() as cleanup:
        session = cleanup.enter_context(ReadingSession(settings.url, settings.headers, settings.user_agent))
        target = sitemap or session.sitemap_of(settings.url)
        check = cleanup.enter_context(set_check(session, target, findings, progress, statistics=True))
        check.check_files()
        if sitemap:
            refuse_unreadable(check)
        with display(monitor := Monitor()):
            site = cleanup.enter_context(inspect_site(settings, listed_urls(check), monitor))
        return audit(settings, check, site, session.rules.rule_against)
