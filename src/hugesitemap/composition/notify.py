"""Wiring of notification."""

from __future__ import annotations

from functools import partial

from ..adapters.notify.indexnow import submit_urls
from ..adapters.notify.key_file import place_key_files
from ..adapters.notify.ping import Ping
from ..adapters.notify.search_console import SearchConsole
from ..adapters.state.outbox import SqliteOutbox
from ..application.notify import OutboxAnnouncer, Recipient
from ..application.ports import Announcer, StateFile
from ..application.request import GenerateRequest
from ..application.result import NotifyOutcome
from ..domain.notify import NotifySettings
from ..domain.urls import folder_url


def announcer_for(request: GenerateRequest, state: StateFile) -> Announcer:
    settings = request.notify or NotifySettings()
    recipients: list[Recipient] = [Ping(template) for template in dict.fromkeys(settings.ping)]
    if settings.search_console_credentials is not None:
        site = settings.search_console_property or folder_url(request.base_url, "base_url")
        recipients.insert(0, SearchConsole(settings.search_console_credentials, site, settings.search_console_endpoint))
    return OutboxAnnouncer(
        request,
        settings,
        SqliteOutbox(state),
        partial(submit_urls, settings),
        partial(place_key_files, request, settings),
        recipients,
    )


def send_queued(request: GenerateRequest) -> NotifyOutcome:
    """Send what earlier runs left in the outbox, without looking at any source."""
    from ..adapters.sitemap_lxml import write_sitemap

    with write_sitemap(request=request) as output:
        announcer = announcer_for(request, output.workspace.state)
        announcer.settle(output.workspace.published_entries)
        return announcer.deliver(output.sitemap_url)
