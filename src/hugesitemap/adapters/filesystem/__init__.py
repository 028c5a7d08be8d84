"""Directories as a source, and careful writing of files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...application.directory import LastmodMode
    from ...application.ports import Source
    from ...application.request import StrPath
    from ...domain.filters import FilterSpec
    from .walk import TreeWalk


def walk_directory(
    *,
    root: StrPath,
    url_prefix: str,
    filter_spec: FilterSpec,
    default_priority: float | None,
    directory_urls: bool = True,
    follow_symlinks: bool = False,
    pages: bool = False,
    strip_extensions: Sequence[str] = (),
    lastmod: LastmodMode = "mtime",
) -> TreeWalk | Source:
    """The `content_source` port. A plain walk can also be iterated as `SitemapEntry` values."""
    from ...application.request import DirectoryRequest
    from .walk import TreeWalk

    directory = DirectoryRequest(
        root,
        url_prefix,
        directory_urls,
        follow_symlinks=follow_symlinks,
        pages=pages,
        strip_extensions=strip_extensions,
        lastmod=lastmod,
    )
    walk = TreeWalk(directory, filter_spec, default_priority)
    if pages or strip_extensions or lastmod != "mtime":
        from .built_site import BuiltSite

        return BuiltSite(walk, directory)
    return walk
