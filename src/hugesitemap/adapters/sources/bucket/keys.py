"""Which keys are listed. A path is a key without the source's prefix; a folder's ends in a slash."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ....application.request import GenerateRequest
from ....domain.built_sites import INDEX_NAMES, UrlStyle
from ....domain.filters import FilterSpec, FolderFilter
from ....domain.leftovers import INDEX_SCRIPT, KEY_FILE_SIZES, key_named_by
from ....domain.locations import BucketPlace
from ....domain.publishing.naming import SIDE_FILE_MARK, Naming
from ....domain.tally import Tally
from ...filter_rules import literal_pattern, root_filter
from ...stores import folder_of, name_of
from ...stores.bucket_client import Bucket
from ...stores.bucket_listing import Page

_ODD = re.compile(r"(?:^|/)(?:/|\.\.?(?:/|$))|[\0-\x1f\x7f]")
"""A browser or a CDN would tidy such a path into another one."""
_REMEMBERED_FOLDERS = 4_096


class KeyRules:
    def __init__(
        self,
        root: BucketPlace,
        spec: FilterSpec,
        style: UrlStyle,
        request: GenerateRequest,
        tally: Tally,
        lists_folders: bool | None,
    ) -> None:
        self._root, self._tally = root, tally
        # With .html stripped, an index page is listed as its folder anyway.
        self._lists_folders = lists_folders is not False and ".html" not in style.endings
        own_patterns = [f"*{SIDE_FILE_MARK}*"]
        if request.notify and request.notify.indexnow_key_location:
            own_patterns.append(literal_pattern(request.notify.indexnow_key_location.rpartition("/")[2]))
        self._root_filter = root_filter(spec, own_patterns, style)
        self._outputs: dict[str, list[Naming]] = {}
        for output in (request.output_path, *request.other_outputs):
            self._outputs.setdefault(f"{folder_of(output)}/", []).append(Naming.of(name_of(output)))
        self._filter_in = lru_cache(_REMEMBERED_FOLDERS)(self._entered)
        self.has_met_content = False

    def listed(self, page: Page) -> list[tuple[str, int]]:
        """Each path with its time."""
        # A key that ends in a slash only marks a folder.
        versions = {key[len(self._root.key) :]: version for key, version in page if not key.endswith("/")}
        odd = list(filter(_ODD.search, versions))
        self._tally.skip_all("odd_key", [f"{self._root}{path}" for path in odd])
        for path in odd:
            del versions[path]
        listed: list[tuple[str, int]] = []
        for folder, paths in groupby(versions, _folder_of):
            if isinstance(rules := self._filter_in(folder), _Closed):
                continue
            found = {path[len(folder) :]: versions[path] for path in paths}
            own = {name for name, version in found.items() if self._is_own(folder, name, version.size)}
            self._tally.skip_all("own_file", (), len(own))
            names, dropped = _sifted(rules, [name for name in found if name not in own])
            # The lock is there only while we run.
            dropped["own_file"] = [name for name in dropped.get("own_file", ()) if SIDE_FILE_MARK not in name]
            for reason, some in dropped.items():
                # The name of the IndexNow key file is the key.
                examples = [f"{self._root}{folder}{name}" for name in some if reason != "own_file"]
                self._tally.skip_all(reason, examples, len(some))
            self.has_met_content |= bool(names) or any(dropped.get(each) for each in ("ignored", "not_kept"))
            listed += ((folder + name, int(found[name].modified)) for name in names)
            # A bucket has no page for a folder, unless that holds an index page.
            index = next(filter(found.__contains__, INDEX_NAMES), None) if self._lists_folders else None
            if index and (rules.listed_when_empty or index in names or not folder):
                listed.append((folder, int(found[index].modified)))
        return listed

    def closed_folder_of(self, key: str) -> str | None:
        """The prefix around the key under which nothing can be listed."""
        path = key[len(self._root.key) :]
        closed = None if _ODD.search(path) else self._filter_in(_folder_of(path))
        return self._root.key + closed.folder if isinstance(closed, _Closed) else None

    def reason_against(self, path: str) -> str:
        folder = _folder_of(path)
        name, rules = path[len(folder) :], self._filter_in(folder)
        if isinstance(rules, _Closed):
            return rules.reason
        if any(naming.fits(name) for naming in self._outputs.get(f"{self._root}{folder}", ())):
            return "own_file"
        return next((reason for reason, some in _sifted(rules, [name])[1].items() if some and name), "")

    def _entered(self, folder: str) -> FolderFilter | _Closed:
        if not folder:
            return self._root_filter
        parent = _folder_of(folder[:-1])
        name, outer = folder[len(parent) : -1], self._filter_in(parent)
        if isinstance(outer, _Closed):
            return outer
        _, dropped = outer.sift([name], folders=True)
        if not dropped and (rules := outer.enter(name)).may_keep_something:
            return rules
        reason = next(iter(dropped), "not_kept")
        self._tally.skip(reason, f"{self._root}{folder}")
        self.has_met_content |= reason != "built_in_rule"
        return _Closed(folder, reason)

    def _is_own(self, folder: str, name: str, size: int) -> bool:
        if size in KEY_FILE_SIZES and (key := key_named_by(name)) and 0 <= size - len(key) <= len("\r\n"):
            return (Bucket(self._root).read(self._root.key + folder + name) or b"").strip() == key.encode()
        namings = self._outputs.get(f"{self._root}{folder}", ())
        return any(name.startswith(naming.stem) and naming.fits(name) for naming in namings)


class _Closed(NamedTuple):
    folder: str
    reason: str


def _sifted(rules: FolderFilter, names: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    names, dropped = rules.sift(names, folders=False)
    # A bucket would send the script itself, not its folder's page.
    if INDEX_SCRIPT in names and not rules.taken_back(INDEX_SCRIPT, folders=False):
        names = [name for name in names if name != INDEX_SCRIPT]
        dropped.setdefault("server_script", []).append(INDEX_SCRIPT)
    return names, dropped


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
