"""Wiring of notification."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..adapters.notify.bucket_outbox import BucketOutbox
from ..adapters.notify.changes_file import Change, read_changes
from ..adapters.notify.indexnow import submit_urls
from ..adapters.notify.key_file import ServedKeyFiles
from ..adapters.notify.ping import Ping
from ..adapters.notify.search_console import SearchConsole
from ..adapters.site_output import naming_of, state_path_of
from ..adapters.sitemap_lxml import write_sitemap
from ..adapters.state.database import SqliteState, temporary_database
from ..adapters.state.outbox import SqliteOutbox, outbox_in
from ..application.generate import completed, reading_of
from ..application.notify import OutboxAnnouncer
from ..domain.locations import bucket_place
from ..domain.notify import NotifySettings
from ..domain.urls import folder_url, host_of, spell, spell_path

if TYPE_CHECKING:
    from collections.abc import Sequence, Set
    from pathlib import Path

    from ..application.notify_ports import KeyFiles, Outbox, Recipient
    from ..application.publishing.output import Output
    from ..application.request import GenerateRequest
    from ..application.result import NotifyOutcome


def announcer_of(output: Output) -> OutboxAnnouncer:
    request, state = output.workspace.request, SqliteState.of(output.workspace.state)
    outbox = BucketOutbox(output.store, output.naming) if bucket_place(request.output_path) else outbox_in(state)
    settings = request.notify
    key_files = ServedKeyFiles(request, settings, state) if settings and settings.indexnow_key else None
    return announcer_over(request, outbox, key_files)


def announcer_over(request: GenerateRequest, outbox: Outbox, key_files: KeyFiles | None = None) -> OutboxAnnouncer:
    settings = request.notify or NotifySettings()
    recipients: list[Recipient] = [Ping(template) for template in dict.fromkeys(settings.ping)]
    if settings.search_console_credentials is not None:
        site = settings.search_console_property or folder_url(request.base_url, "base_url")
        recipients.insert(0, SearchConsole(settings.search_console_credentials, site, settings.search_console_endpoint))
    return OutboxAnnouncer(request, settings, outbox, partial(submit_urls, settings), recipients, key_files)


def send_queued(request: GenerateRequest, changes: Path | None = None, *, discard_rest: bool = False) -> NotifyOutcome:
    """Send what earlier runs left in the outbox or in a file of changes, without looking at any source."""
    if changes and not bucket_place(request.output_path) and not os.path.exists(state_path_of(request)):
        return _send_from_afar(request, changes, discard_rest)
    with write_sitemap(request=replace(request, jobs=1, scheduler=None)) as output:
        announcer = announcer_of(output)
        if not request.dry_run:
            announcer.settle(output.published_entries)
        if changes:
            _queue_changes(announcer, changes)
        return announcer.deliver(output.sitemap_url, discard_rest=discard_rest)


def _send_from_afar(request: GenerateRequest, changes: Path, discard_rest: bool) -> NotifyOutcome:
    """The site was built elsewhere, so the file is its only queue, and this machine's disk is left alone."""
    with closing(temporary_database()) as database:
        announcer = announcer_over(request, SqliteOutbox(database, "a temporary file", durable=True))
        announcer = replace(announcer, next_attempt=f"Not sent yet, so run `notify --changes {changes}` again")
        _queue_changes(announcer, changes)
        sitemap_url = request.output_folder_url() + spell_path(naming_of(request).entry_point)
        return announcer.deliver(sitemap_url, discard_rest=discard_rest)


def _queue_changes(announcer: OutboxAnnouncer, changes: Path) -> None:
    is_own = partial(_is_change_of, announcer.request.name, _hosts_of(announcer.request))
    if any(map(is_own, read_changes(changes))):
        announcer.take_over(change.loc for change in read_changes(changes) if change.announce and is_own(change))


def unclaimed_change(requests: Sequence[GenerateRequest], changes: Path) -> Change | None:
    """Reads the whole file. Returns its first change, if none belongs to any of these sites."""
    sites = [(request.name, _hosts_of(request)) for request in requests]
    first, is_claimed = None, False
    for change in read_changes(changes):
        first = first or change
        is_claimed = is_claimed or any(_is_change_of(*site, change) for site in sites)
    return None if is_claimed else first


def _is_change_of(name: str, hosts: Set[str], change: Change) -> bool:
    return change.site == name if change.site else host_of(change.loc) in hosts


def _hosts_of(request: GenerateRequest) -> set[str]:
    named = completed(request, [reading_of(each, 1).facts for each in request.sources]).allowed_hosts
    return set(map(host_of, filter(None, (spell(host if "://" in host else f"https://{host}") for host in named))))
