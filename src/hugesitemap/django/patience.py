"""An end to the wait for the project's own queries.

They cannot move to a thread of ours, where they would miss the caller's transaction, tenant and other local state.
"""

from __future__ import annotations

import socket
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Event, Timer, get_ident
from typing import Any

from django.db import connections
from django.db.backends.signals import connection_created

from ..adapters.patience import silence_of


@contextmanager
def queries_end_within(seconds: float, name: str) -> Generator[None]:
    hang_ups: list[Callable[[], None]] = []
    is_over, our_thread = Event(), get_ident()

    def note(connection: Any, **_: object) -> None:
        """Before any query, because MySQL's driver tells another thread nothing during one."""
        if get_ident() == our_thread:
            with suppress(Exception):  # It is closed, or of a driver that offers no way.
                hang_ups.append(_way_to_hang_up(connection.connection, cleanup))

    def give_up() -> None:
        is_over.set()
        for hang_up in hang_ups:
            with suppress(Exception):  # It was closed meanwhile.
                hang_up()

    with ExitStack() as cleanup:
        for connection in connections.all(initialized_only=True):
            note(connection)
        connection_created.connect(note)
        cleanup.callback(connection_created.disconnect, note)
        timer = Timer(seconds, give_up)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            if is_over.is_set():
                raise silence_of(name, seconds) from None


def _way_to_hang_up(connection: Any, cleanup: ExitStack) -> Callable[[], None]:
    """Asking a server to cancel would need an answer from the very one that is silent."""
    if not hasattr(connection, "fileno"):
        return connection.interrupt  # SQLite's.
    line = cleanup.enter_context(socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM))
    return partial(line.shutdown, socket.SHUT_RDWR)
