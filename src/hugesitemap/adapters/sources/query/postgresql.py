"""PostgreSQL, through a server-side cursor."""

from __future__ import annotations

import socket
from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import conninfo, postgres, pq

from ....domain.errors import ConfigurationError
from ....domain.rows.sql import split_at_since
from .session import CONNECT_SECONDS, Session

_AS_TEXT = ("date", "timestamp", "timestamptz", "json", "jsonb", "numeric")


class PostgresqlSession(Session):
    _socket: socket.socket | None = None

    @contextmanager
    def connected(self) -> Generator[None]:
        with ExitStack() as self._cleanup:
            connection = self.connection = self._cleanup.enter_context(closing(psycopg.connect(**self._options())))
            self._socket = socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
            self._cleanup.enter_context(self._socket)
            connection.read_only = True
            as_text: Any = connection.adapters.get_loader(postgres.types["text"].oid, pq.Format.TEXT)
            for name in _AS_TEXT:
                connection.adapters.register_loader(name, as_text)
            # Unless told, the planner favours a cursor's first rows over its last.
            connection.execute("SET LOCAL datestyle = ISO; SET LOCAL cursor_tuple_fraction = 1")
            yield

    def clock(self) -> int:
        return self.connection.execute("SELECT floor(extract(epoch FROM now()))::bigint").fetchone()[0]

    def execute(self, sql: str, since: int | None) -> Any:
        # DECLARE takes one statement only, so the SQL cannot end the read-only transaction.
        cursor: Any = self._cleanup.enter_context(psycopg.RawServerCursor[Any](self.connection, "hugesitemap"))
        if since is None:
            return cursor.execute(sql)
        offsets = "SELECT extract(timezone FROM to_timestamp(%s))::int, extract(timezone FROM now())::int"
        # As text with no type, it is an instant beside a timestamptz, and a wall clock's time beside a timestamp.
        text = str(self.wall_clock(since, *self.connection.execute(offsets, [since]).fetchone()))
        first, *others = split_at_since(sql)
        numbered = first + "".join(f"${number}{piece}" for number, piece in enumerate(others, 1))
        return cursor.execute(numbered, [text] * len(others))

    def interrupt(self) -> None:
        if self._socket:
            with suppress(psycopg.Error):
                if psycopg.capabilities.has_cancel_safe():
                    self.connection.cancel_safe(timeout=1)  # Or the server would work on for nobody.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _options(self) -> dict[str, Any]:
        known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
        given = dict(self.dsn.options)
        if given.pop("ssl", None) == "true":  # As JDBC spells it, and libpq accepts in a URL.
            given.setdefault("sslmode", "require")
        if unknown := given.keys() - known:
            raise ConfigurationError(f"dsn has the option {min(unknown)!r}. A PostgreSQL URL takes those of libpq.")
        place = conninfo.conninfo_to_dict(f"postgresql://{self.dsn.hosts}")
        if self.dsn.database:
            place["dbname"] = self.dsn.database
        return {
            "connect_timeout": int(min(CONNECT_SECONDS, self.patience)),
            **place,
            **given,
            "client_encoding": "UTF8",
        }
