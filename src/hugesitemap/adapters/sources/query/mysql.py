"""MySQL and MariaDB, through an unbuffered cursor."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

import pymysql
from pymysql.connections import MySQLResult
from pymysql.constants import FIELD_TYPE
from pymysql.converters import encoders
from pymysql.cursors import SSCursor

from ....domain.errors import SourceError
from ....domain.rows.columns import find_columns
from ....domain.rows.sql import as_subquery, split_at_since
from .mysql_options import connect_options
from .session import CONNECT_SECONDS, Session

_OFFSET_AT = "TIMESTAMPDIFF(SECOND, '1970-01-01', {0}) - UNIX_TIMESTAMP({0})"
_YEARS_LOOKED_BACK = 30


class MysqlSession(Session):
    @contextmanager
    def connected(self) -> Generator[None]:
        limits = {"read_timeout": self.patience, "write_timeout": self.patience}
        options: Any = {"connect_timeout": min(CONNECT_SECONDS, self.patience), **limits, **connect_options(self.dsn)}
        decoders = {FIELD_TYPE.BIT: _whole_number}
        with closing(pymysql.connect(conv={**encoders, **decoders}, **options)) as self.connection:
            self._cursor: Any = self.connection.cursor(SSCursor)
            try:
                self._cursor.execute("SET SESSION TRANSACTION READ ONLY")
                self._cursor.execute("START TRANSACTION READ ONLY")
                yield
            finally:
                # The driver has no call that gives up a result, and its finalisers would read on after `close`.
                held: dict[str, Any] = self._cursor.__dict__
                for result in filter(lambda each: isinstance(each, MySQLResult), held.values()):
                    result.unbuffered_active = False

    def clock(self) -> int:
        return self._numbers(["UNIX_TIMESTAMP()"])[0]

    def execute(self, sql: str, since: int | None) -> Any:
        if since is not None:
            offsets = self._numbers([_OFFSET_AT.format(each) for each in (f"FROM_UNIXTIME({since:d})", "NOW()")])
            pieces = [piece.replace("%", "%%") for piece in split_at_since(sql, is_mysql=True)]
            sql = self._cursor.mogrify("%(since)s".join(pieces), {"since": self.wall_clock(since, *offsets)})
        # A TIMESTAMP is shown in the session's zone, unmarked. Changing that zone would change what NOW() selects.
        if offset := self._steady_offset():
            self.connection.decoders[FIELD_TYPE.TIMESTAMP] = f"{{}}{offset}".format
        elif instants := self._with_instants(sql):
            return instants
        self._cursor.execute(sql)
        _check_is_no_truth(self._cursor.description, sql)
        if not offset and _timestamp_position(self._cursor.description) is not None:
            raise SourceError(
                "lastmod is a TIMESTAMP, which the server shows in a zone with summer time, and the query cannot be "
                "nested to convert it. Give each column a name of its own, or select UNIX_TIMESTAMP(column) AS lastmod."
            )
        return self._cursor

    def _numbers(self, expressions: list[str]) -> list[int]:
        self._cursor.execute(f"SELECT {', '.join(expressions)}")
        return [int(float(value or 0)) for value in self._cursor.fetchall()[0]]

    def _steady_offset(self) -> str:
        """Nothing if the session's zone has had more than one."""
        days = [f"MAKEDATE(YEAR(NOW()) - {ago}, {day})" for ago in range(_YEARS_LOOKED_BACK) for day in (1, 182)]
        first, *others = set(self._numbers([_OFFSET_AT.format(day) for day in days]))
        return "" if others else str(timezone(timedelta(seconds=first))).removeprefix("UTC") or "Z"

    def _with_instants(self, sql: str) -> _Instants | None:
        """Only the server can tell the two times apart that it shows alike when summer time ends."""
        nested = f"FROM {as_subquery(sql)} AS given"
        try:
            self._cursor.execute(f"SELECT * {nested} LIMIT 0")
        except (pymysql.ProgrammingError, pymysql.OperationalError):
            if not self.connection.open:
                raise
            return None
        description = self._cursor.description
        self._cursor.fetchall()
        if (position := _timestamp_position(description)) is None:
            return None
        columns = ["`" + column[0].replace("`", "``") + "`" for column in description]
        columns[position] = f"UNIX_TIMESTAMP({columns[position]}) AS {columns[position]}"
        self._cursor.execute(f"SELECT {', '.join(columns)} {nested}")
        _check_is_no_truth(description, sql)
        return _Instants(self._cursor, position, self.zone)


class _Instants:
    """A cursor whose seconds since 1970 become times in the site's zone."""

    def __init__(self, cursor: Any, position: int, zone: tzinfo) -> None:
        self._cursor, self._position, self._zone = cursor, position, zone
        self.description = cursor.description

    def fetchmany(self, size: int) -> list[list[Any]]:
        rows = [list(row) for row in self._cursor.fetchmany(size)]
        for row in rows:
            if seconds := row[self._position]:
                row[self._position] = datetime.fromtimestamp(int(float(seconds)), self._zone).isoformat()
        return rows


def _check_is_no_truth(description: Sequence[Sequence[Any]], sql: str) -> None:
    """A query that was written for another database would list the one page /0."""
    if "||" not in sql:
        return
    _, kind, _, length, *_ = description[find_columns([column[0] for column in description]).get("loc", 0)]
    if kind in (FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG) and length == 1:
        raise SourceError(
            "the query gives 0 or 1 in place of a URL, because || means OR in MySQL. The published sitemap was left "
            "as it is. Join texts with CONCAT('/products/', slug)."
        )


def _timestamp_position(description: Sequence[Sequence[Any]]) -> int | None:
    position = find_columns([column[0] for column in description]).get("lastmod")
    return position if position is not None and description[position][1] == FIELD_TYPE.TIMESTAMP else None


def _whole_number(bits: bytes) -> str:
    return str(int.from_bytes(bits, "big"))
