"""One read-only SQL query as a source, and another for what changed."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from importlib import import_module
from typing import Any, NamedTuple

from ....application.ports import Workspace
from ....application.rows import changed_rows, sorted_rows
from ....application.sources import RowChanges, SourceFacts
from ....domain.errors import ConfigurationError, SourceError
from ....domain.rows.fetching import pending_cursor_rows
from ....domain.rows.settings import QuerySettings
from ....domain.rows.sql import first_table
from ....domain.rows.table import PendingRows
from ....domain.secrets import mask
from ....domain.settings import zone_named
from ....domain.sitemap.batch import Batch
from ....domain.sitemap.dates import seconds_of, utc_text
from ...patience import with_patience
from .dsn import Dsn, read_dsn
from .session import Session


class _Driver(NamedTuple):
    module: str
    package: str


_DRIVERS = {
    "sqlite": _Driver("sqlite3", "sqlite3"),
    "postgresql": _Driver("psycopg", "psycopg[binary]"),
    "mysql": _Driver("pymysql", "pymysql"),
}


class QuerySource:
    def __init__(self, sql: str, dsn: str | None = None, dsn_env: str | None = None, **keys: Any) -> None:
        """Takes the keys of `[[site.query]]`."""
        self.settings = QuerySettings(sql, dsn, dsn_env, **keys)
        self.read_up_to: str | None = None

    @property
    def facts(self) -> SourceFacts:
        """Known by its first table, which outlasts most edits of the SQL, and a move of the database."""
        table = first_table(self.settings.sql)
        label = "the query" + (f" of {table}" if table else "")
        with suppress(ConfigurationError):  # Reading says what is wrong.
            label += f" on {self._dsn().shown}"
        return SourceFacts(f"query:{table}", label, self.settings.may_be_empty)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return sorted_rows(self._pending(workspace, self.settings.sql, None), workspace)

    def changes(self, workspace: Workspace, since: str) -> RowChanges | None:
        if self.settings.changes_sql is None:
            return None
        pending = self._pending(workspace, self.settings.changes_sql, int(seconds_of(since) - self.settings.overlap))
        return changed_rows(pending, workspace, in_sequence=False)

    def _pending(self, workspace: Workspace, sql: str, since: int | None) -> Generator[PendingRows]:
        dsn, silence = self._dsn(), workspace.request.max_silence
        failure, name = _error_class(dsn.engine), f"the query on {dsn.shown}"
        session = _session(dsn, silence + 1, workspace)  # The driver's own limit only frees its thread.

        def fetched() -> Generator[PendingRows]:
            with session.connected():
                clock = None if self.settings.changes_sql is None else utc_text(session.clock())
                yield from pending_cursor_rows(session.execute(sql, since), name, workspace.tally)
            self.read_up_to = clock

        try:
            with closing(with_patience(fetched(), name, silence, session.interrupt)) as pending:
                yield from pending
        except (failure, OSError, ValueError) as error:
            # PyMySQL's errors print as a tuple of a number and the server's words.
            said = error.args[-1] if isinstance(error, failure) and error.args else error
            cause = " ".join(str(said or error).split()).rstrip(".")
            setting = "sql" if since is None else "changes_sql"
            raise SourceError(
                mask(f"{name} failed: {cause}. ")
                + f"The published sitemap was left as it is; check dsn, {setting} and the server."
            ) from None

    def _dsn(self) -> Dsn:
        variable = self.settings.dsn_env
        if variable is None:
            return read_dsn(self.settings.dsn or "", "dsn")
        named = variable if variable.isidentifier() else "that dsn_env names"
        if not os.environ.get(variable):
            raise ConfigurationError(f"the environment variable {named} is not set. Set it to the database's URL.")
        return read_dsn(os.environ[variable], named)


def _error_class(engine: str) -> type[Exception]:
    driver = _DRIVERS[engine]
    try:
        return import_module(driver.module).Error
    except ImportError:
        raise ConfigurationError(
            f"this database needs the {engine!r} extra. Install the package {driver.package!r} beside this one."
        ) from None


def _session(dsn: Dsn, patience: float, workspace: Workspace) -> Session:
    if dsn.engine == "postgresql":
        from .postgresql import PostgresqlSession as Chosen
    elif dsn.engine == "mysql":
        from .mysql import MysqlSession as Chosen
    else:
        from .sqlite import SqliteSession as Chosen
    return Chosen(dsn, patience, zone_named(workspace.request.timezone))
