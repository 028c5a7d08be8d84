"""Wiring of `status`. It takes no lock, and writes nothing."""

from __future__ import annotations

import sqlite3
from contextlib import closing

from ..adapters.notify.bucket_outbox import BucketOutbox
from ..adapters.notify.last_run import last_run_in_bucket, last_run_in_state
from ..adapters.site_output import naming_of, state_path_of
from ..adapters.sitemap_lxml import read_published
from ..adapters.state.database import glance_at
from ..adapters.state.outbox import SqliteOutbox
from ..adapters.stores import store_holding
from ..application.notify_ports import Outbox
from ..application.publishing.store import Store
from ..application.request import GenerateRequest
from ..application.status import LastRun, SiteStatus
from ..domain.errors import SitemapError
from ..domain.locations import bucket_place
from .notify import announcer_over


def site_status(request: GenerateRequest) -> SiteStatus:
    store, naming = store_holding(request.output_path), naming_of(request)

    def status(last_run: LastRun | None, outbox: Outbox) -> SiteStatus:
        pending, loss = announcer_over(request, outbox).pending(), outbox.loss if request.notify else ""
        return SiteStatus(last_run and last_run.ended, _url_count(request, store, last_run), pending, loss)

    if bucket_place(request.output_path):
        return status(last_run_in_bucket(store, naming), BucketOutbox(store, naming))
    path = state_path_of(request)
    try:
        with closing(glance_at(path)) as database:
            return status(last_run_in_state(database), SqliteOutbox(database, str(path), durable=True))
    except sqlite3.Error as error:
        raise SitemapError(f"cannot read {path}: {error}. Try again, as the user who runs `generate`.") from error


def _url_count(request: GenerateRequest, store: Store, last_run: LastRun | None) -> int | None:
    """Counting means reading every file, which is too much for a monitor that asks each minute."""
    if last_run and store.version(naming_of(request).entry_point):
        return last_run.url_count
    counts = [child.file.mark.count for child in read_published(request).children if child.holds_site_urls]
    return sum(counts) if counts else None
