"""Directories as a source."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...application.directory import DirectoryRequest

if TYPE_CHECKING:
    from ...domain.filters import FilterSpec
    from ...domain.settings import StrPath
    from .source import DirectorySource


def walk_directory(
    *,
    root: StrPath,
    url_prefix: str,
    filter_spec: FilterSpec,
    default_priority: float | None,
    directory_urls: bool = True,
    directory: DirectoryRequest | None = None,
) -> DirectorySource:
    """The `content_source` port. `directory` brings the other options; a wrapper may have changed the first five."""
    from .source import DirectorySource

    options = directory or DirectoryRequest(root, url_prefix)
    directory = replace(options, root=root, url_prefix=url_prefix, directory_urls=directory_urls)
    return DirectorySource(directory, filter_spec, default_priority)
