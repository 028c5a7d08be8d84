"""The keys of `[[site.directory]]`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, get_args

from ..domain.errors import ConfigurationError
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
    lastmod: LastmodMode | None = None
    respect_robots: bool = True
    respect_permissions: bool = True
    """Of file modes and `.htaccess`."""
    may_be_empty: bool = False

    def __post_init__(self) -> None:
        if self.dating not in get_args(LastmodMode):
            raise ConfigurationError(f"lastmod is {self.lastmod!r}. Give one of {', '.join(get_args(LastmodMode))}.")

    @property
    def dating(self) -> LastmodMode:
        """A build gives every file a new time, so pages go by their content."""
        return self.lastmod or ("content" if self.pages else "mtime")
