"""The keys of `[[site.directory]]`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from ..domain.settings import StrPath

LastmodMode: TypeAlias = Literal["mtime", "content", "git", "none"]


@dataclass(frozen=True)
class DirectoryRequest:
    root: StrPath
    url_prefix: str
    directory_urls: bool | None = None
    """None takes the request's value."""
    _: KW_ONLY
    follow_symlinks: bool = False
    pages: bool = False
    strip_extensions: Sequence[str] = ()
    lastmod: LastmodMode = "mtime"
    may_be_empty: bool = False
