"""One configured directory: where its files lie, at which URLs, and under which rules."""

from __future__ import annotations

import os
from pathlib import Path

from ...application.request import DirectoryRequest, GenerateRequest, absolute
from ...domain.built_sites import INDEX_NAMES, UrlStyle
from ...domain.errors import ConfigurationError, SourceError
from ...domain.filters import FilterSpec
from ...domain.htaccess import Access
from ...domain.urls import folder_url, origin_of, path_spelled_as
from ..filter_rules import root_filter
from .access import GROUP_OR_OTHERS_ENTER, access_within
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

    @property
    def folders_above(self) -> list[Path]:
        """From the host's root down, if the tree's path ends as its URL does: www/docs, served at /docs/, has www."""
        names = Path(path_spelled_as(self.url_prefix.removeprefix(origin_of(self.url_prefix)))).parts
        root = Path(os.path.normpath(self.root))
        return list(root.parents)[len(names) - 1 :: -1] if names and root.parts[-len(names) :] == names else []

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
        access = Access()
        for folder in self.folders_above if directory.respect_permissions else ():
            access = access_within(access, os.path.join(folder, "")) or access
        rules = root_filter(spec, own.patterns, self.style)
        return settings, Folder(self._root_path, self.url_prefix, rules, access=access)
