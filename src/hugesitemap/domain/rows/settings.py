"""The keys of `[[site.list]]` and `[[site.query]]`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import ConfigurationError
from ..settings import StrPath


@dataclass(frozen=True)
class ListSettings:
    path: StrPath
    format: str | None = None
    encoding: str | None = None
    date_format: str | None = None
    columns: Mapping[str, str] | Sequence[str] | None = None


@dataclass(frozen=True)
class QuerySettings:
    sql: str
    dsn: str | None = field(default=None, repr=False)
    dsn_env: str | None = None

    def __post_init__(self) -> None:
        if (self.dsn is None) == (self.dsn_env is None):
            raise ConfigurationError("give either dsn, or dsn_env with the name of a variable that holds it.")
