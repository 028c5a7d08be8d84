"""One configured directory: where its files lie, at which URLs, and under which rules."""

from __future__ import annotations

import os
from pathlib import Path

from ...application.request import DirectoryRequest, GenerateRequest, absolute
from ...domain.built_sites import INDEX_NAMES, UrlStyle
from ...domain.errors import ConfigurationError, SourceError
from ...domain.filters import FilterSpec
from ...domain.urls import folder_url, path_spelled_as
from ..filter_rules import root_filter
from .access import GROUP_OR_OTHERS_ENTER
from .folders import Folder, WalkSettings
from .own_files import OwnFiles


class Tree:
    def __init__(self, directory: DirectoryRequest, filter_spec: FilterSpec) -> None:
        if not os.fspath(directory.root):
            raise ConfigurationError("the path of a directory is empty. Name the folder to list.")
        self.directory = directory
        self.root = absolute(directory.root)
        self.url_prefix = folder_url(directory.url_prefix, "url")
        self.style = UrlStyle(self.url_prefix, pages=directory.pages, strip_extensions=directory.strip_extensions)
        self._filter_spec = filter_spec
        self._root_path = os.path.join(self.root, "")
        # Now, because preparing the output would create a missing root that holds it.
        self.check_root()

    def check_root(self) -> None:
        if not os.path.isdir(self.root):
            raise SourceError(
                f"{self.root} is not a directory, so the published sitemap was left as it is. "
                "Mount it, or correct its path."
            )

    def path_of(self, loc: str) -> str:
        return self._root_path + path_spelled_as(loc[len(self.url_prefix) :])

    def file_for(self, loc: str) -> str:
        """A folder has no content or commit of its own: its index page stands for it. "" if it has none."""
        if loc[-1] != "/":
            return loc
        return next((loc + name for name in INDEX_NAMES if os.path.isfile(self.path_of(loc + name))), "")

    def start(self, request: GenerateRequest | None, state: Path | None, now: int) -> tuple[WalkSettings, Folder]:
        directory, spec = self.directory, self._filter_spec
        own = OwnFiles.of(spec, request, state)
        settings = WalkSettings(
            root=str(self.root),
            filter_spec=spec,
            own=own,
            follow_symlinks=directory.follow_symlinks,
            directory_urls=directory.directory_urls is not False,
            now=now,
            reads_htaccess=directory.respect_permissions,
            reads_modes=directory.respect_permissions and bool(self.root.stat().st_mode & GROUP_OR_OTHERS_ENTER),
            folds_index_script=not directory.pages,
        )
        return settings, Folder(self._root_path, self.url_prefix, root_filter(spec, own.patterns, self.style))
