"""The record of a site's last successful run.

A bucket keeps it beside the set, for any machine to read. A folder's is in the state, since a run that changes
nothing must touch nothing in a web root.
"""

from __future__ import annotations

import json
import sqlite3
import time
from contextlib import suppress

from ...application.publishing.store import Store
from ...application.request import GenerateRequest
from ...application.status import LastRun
from ...domain.errors import SitemapError
from ...domain.locations import bucket_place
from ...domain.publishing.naming import Naming
from ..state.database import SqliteState, note_in

_NAME = "run"


def record_run(request: GenerateRequest, store: Store, naming: Naming, state: SqliteState, url_count: int) -> None:
    record = json.dumps({"format": 1, "ended": int(time.time()), "url_count": url_count})
    # The sitemap is published by now, and without the record `status` errs on the safe side.
    with suppress(sqlite3.Error, SitemapError):
        if bucket_place(request.output_path):
            store.write(naming.side_file(_NAME), record.encode())
        else:
            state.set_note(_NAME, record)


def last_run_in_state(database: sqlite3.Connection) -> LastRun | None:
    return _decoded(note_in(database, _NAME))


def last_run_in_bucket(store: Store, naming: Naming) -> LastRun | None:
    return _decoded(store.read(naming.side_file(_NAME)) or "")


def _decoded(text: str | bytes) -> LastRun | None:
    with suppress(ValueError, LookupError, TypeError):
        record = json.loads(text)
        return LastRun(int(record["ended"]), int(record["url_count"]))
    return None
