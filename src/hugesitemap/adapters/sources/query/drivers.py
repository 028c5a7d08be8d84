"""For each database: a read-only session, and a cursor that streams the rows of SQL sent as written.

Dates and JSON arrive as the server's text, which is several times cheaper than objects that are formatted again.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta, timezone
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ....application.request import absolute
from ....domain.errors import ConfigurationError, SourceError

_CONNECT_SECONDS = 30
_MYSQL_TEXT_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "read_default_file", "charset")
_MYSQL_FLAG_OPTIONS = ("ssl_verify_cert", "ssl_verify_identity", "ssl_disabled")


@dataclass(frozen=True)
class Driver:
    module: str
    package: str
    extra: str
    open_cursor: Callable[[str, str], AbstractContextManager[Any]]
    """Takes what follows `://` in the DSN, and the SQL."""

    def error_class(self) -> type[Exception]:
        try:
            return import_module(self.module).Error
        except ImportError:
            raise ConfigurationError(
                f"this database needs the {self.extra!r} extra. Install the package {self.package!r} beside this one."
            ) from None


@contextmanager
def _sqlite(address: str, sql: str) -> Generator[Any]:
    path = absolute(address.removeprefix("/"))
    if not path.is_file():
        raise SourceError(
            f"there is no SQLite database at {path}. Correct dsn: sqlite:///site.db is relative to the working "
            "directory, and sqlite:////srv/site.db is absolute."
        )
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=_CONNECT_SECONDS)) as connection:
        try:
            cursor = connection.execute(sql)
        except sqlite3.Warning as error:  # Python 3.10's word for a second statement.
            raise sqlite3.Error(error) from None
        yield cursor


@contextmanager
def _postgresql(address: str, sql: str) -> Generator[Any]:
    psycopg: Any = import_module("psycopg")
    options = {"connect_timeout": _CONNECT_SECONDS, **psycopg.conninfo.conninfo_to_dict(f"postgresql://{address}")}
    with closing(psycopg.connect(**{**options, "client_encoding": "UTF8"})) as connection:
        connection.read_only = True
        as_text = connection.adapters.get_loader(psycopg.postgres.types["text"].oid, psycopg.pq.Format.TEXT)
        for name in ("date", "timestamp", "timestamptz", "json", "jsonb", "numeric"):
            connection.adapters.register_loader(name, as_text)
        # Unless told, the planner favours a cursor's first rows over its last.
        connection.execute("SET LOCAL datestyle = ISO; SET LOCAL cursor_tuple_fraction = 1")
        # DECLARE takes one statement only, so the SQL cannot end the read-only transaction.
        with connection.cursor("hugesitemap") as cursor:
            yield cursor.execute(sql)


@contextmanager
def _mysql(address: str, sql: str) -> Generator[Any]:
    pymysql: Any = import_module("pymysql")
    url = urlsplit(f"//{address}")
    connection = pymysql.connect(
        host=url.hostname,
        port=url.port or 3306,
        user=url.username and unquote(url.username),
        password=unquote(url.password or "").encode(),
        database=unquote(url.path[1:]) or None,
        connect_timeout=_CONNECT_SECONDS,
        conv=pymysql.converters.encoders,
        **_mysql_options(url.query),
    )
    with closing(connection):
        cursor = connection.cursor(pymysql.cursors.SSCursor)
        if offset := _steady_mysql_offset(cursor):
            connection.decoders[pymysql.FIELD_TYPE.TIMESTAMP] = f"{{}}{offset}".format
        cursor.execute("SET SESSION TRANSACTION READ ONLY")
        cursor.execute("START TRANSACTION READ ONLY")
        cursor.execute(sql)
        try:
            yield cursor
        finally:
            # Left active, a result that was given up would be read to its end by the driver's finalisers.
            if cursor._result:
                cursor._result.unbuffered_active = False


def _steady_mysql_offset(cursor: Any) -> str:
    """A TIMESTAMP is shown in the session's zone, unmarked. Changing that zone would change what NOW() selects."""
    first_of = "TIMESTAMPDIFF(SECOND, '1970-01-01', {0}) - UNIX_TIMESTAMP({0})"
    days = [first_of.format(f"MAKEDATE(YEAR(NOW()), {day})") for day in (1, 182)]
    cursor.execute(f"SELECT {', '.join(days)}")
    winter, summer = (int(float(seconds)) for seconds in cursor.fetchall()[0])
    return (str(timezone(timedelta(seconds=winter))).removeprefix("UTC") or "Z") if winter == summer else ""


def _mysql_options(query: str) -> dict[str, object]:
    options: dict[str, object] = {}
    for name, value in parse_qsl(query):
        if name not in _MYSQL_TEXT_OPTIONS + _MYSQL_FLAG_OPTIONS:
            known = ", ".join(_MYSQL_TEXT_OPTIONS + _MYSQL_FLAG_OPTIONS)
            raise ConfigurationError(f"dsn has the option {name!r}. A MySQL URL takes {known}.")
        options[name] = value.lower() in ("1", "true", "yes", "on") if name in _MYSQL_FLAG_OPTIONS else value
    return options


_POSTGRESQL = Driver("psycopg", "psycopg[binary]", "postgresql", _postgresql)
_MYSQL = Driver("pymysql", "pymysql", "mysql", _mysql)
DRIVERS = {
    "sqlite": Driver("sqlite3", "sqlite3", "sqlite", _sqlite),
    "postgresql": _POSTGRESQL,
    "postgres": _POSTGRESQL,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
}
