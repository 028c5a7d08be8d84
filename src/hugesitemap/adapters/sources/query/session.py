"""What every database gives a query: a read-only transaction, its clock, and a cursor that streams.

Dates and JSON arrive as the server's text, which is several times cheaper than objects that are formatted again.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

from .dsn import Dsn

CONNECT_SECONDS = 30


class Session(ABC):
    """All but `interrupt` is called in one thread."""

    def __init__(self, dsn: Dsn, patience: float, zone: tzinfo) -> None:
        """`patience` is the seconds to wait for an answer, and `zone` the site's."""
        self.dsn, self.patience, self.zone = dsn, patience, zone
        self.connection: Any = None

    @abstractmethod
    def connected(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def clock(self) -> int:
        """The database's own, in seconds since 1970."""

    @abstractmethod
    def execute(self, sql: str, since: int | None) -> Any:
        """A DB-API cursor. With no `since` to bind, the SQL is sent as written."""

    def interrupt(self) -> None:  # noqa: B027 - a driver with time limits of its own needs none
        """Make a waiting call fail."""

    def wall_clock(self, since: int, *other_offsets: int) -> datetime:
        """`since` as the clock that is furthest behind shows it, be it the site's or one of the others.

        A column with no zone may follow any of them, and reading too much is harmless. The offset of today counts
        too, for the hour that repeats when summer time ends.
        """
        site = [datetime.fromtimestamp(each, self.zone).utcoffset() or timedelta() for each in (since, time.time())]
        return datetime.fromtimestamp(since, timezone(min(*site, *(timedelta(0, each) for each in other_offsets))))
