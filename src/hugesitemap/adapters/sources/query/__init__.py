"""One read-only SQL query as a source."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from ....application.ports import Workspace
from ....application.rows import cursor_chunks, sorted_rows
from ....domain.errors import ConfigurationError, SourceError
from ....domain.rows.normaliser import Chunk
from ....domain.secrets import MASK, mask
from ....domain.sitemap.batch import Batch
from ....domain.tally import Tally
from .drivers import DRIVERS

# MySQL runs what stands in /*! ... */, so that is no comment.
_PREAMBLE = re.compile(r"(?:[\s(]+|(?:--|#)[^\n]*|/\*(?!M?!).*?\*/)*", re.DOTALL)
_READING = re.compile(r"(select|with|values|table)\b", re.IGNORECASE)
_INTO_FILE = re.compile(r"into\b.*(out|dump)file\b", re.IGNORECASE | re.DOTALL)
_PASSWORD = re.compile(r"^[^:/?]*:(?!\d{1,5}[/?].*[?&]\w+=[^&]*@)(.*)@", re.DOTALL)


class QuerySource:
    def __init__(self, sql: str, dsn: str | None = None, dsn_env: str | None = None) -> None:
        if (dsn is None) == (dsn_env is None):
            raise ConfigurationError("a query needs either dsn, or dsn_env with the name of a variable that holds it.")
        preamble = _PREAMBLE.match(sql)
        if not _READING.match(sql, preamble.end() if preamble else 0) or _INTO_FILE.search(sql):
            raise ConfigurationError("sql must be one query that only reads. Start it with SELECT or WITH.")
        self._sql, self._dsn, self._dsn_env = sql, dsn, dsn_env

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return sorted_rows(self._chunks(workspace.tally), workspace)

    def _chunks(self, tally: Tally) -> Iterator[Chunk]:
        engine, address, password = self._database()
        name = "the query on " + unquote(address.partition("?")[0].rpartition("@")[2]).removeprefix("/")
        driver = DRIVERS[engine]
        failure = driver.error_class()
        try:
            with driver.open_cursor(address, self._sql) as cursor:
                yield from cursor_chunks(cursor, name, tally)
        except (failure, OSError, ValueError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            for spelling in filter(None, (password, unquote(password))):
                cause = re.sub(rf"(?<=[:=]){re.escape(spelling)}\b", MASK, cause)
            # The driver's own exception may quote the password.
            raise SourceError(
                mask(f"{name} failed: {cause}. The published sitemap was left as it is; check dsn, sql and the server.")
            ) from None

    def _database(self) -> tuple[str, str, str]:
        """The engine, what follows `://`, and the password in it."""
        dsn = self._dsn if self._dsn_env is None else os.environ.get(self._dsn_env)
        if not dsn and self._dsn_env is not None:
            named = self._dsn_env if self._dsn_env.isidentifier() else "that dsn_env names"
            raise ConfigurationError(f"the environment variable {named} is not set. Set it to the database's URL.")
        scheme, _, address = (dsn or "").strip().partition("://")
        engine = scheme.lower().partition("+")[0]  # SQLAlchemy's URLs name a driver there.
        if engine not in DRIVERS or not address:
            raise ConfigurationError(
                f"{self._dsn_env or 'dsn'} is no database URL. Give postgresql://USER:PASSWORD@HOST/NAME, "
                "mysql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
            )
        found = _PASSWORD.match(address)
        if not found:
            return engine, address, ""
        # With a bare "@" or "/" in the password, a driver would take part of it for the host and print it.
        password = quote(unquote(found[1]), safe="")
        return engine, address[: found.start(1)] + password + address[found.end(1) :], password
