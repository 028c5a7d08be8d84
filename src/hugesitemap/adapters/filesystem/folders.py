"""Reading one folder: which of its names are listed, how they are spelled, and when they changed."""

from __future__ import annotations

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from ...domain.errors import SourceError
from ...domain.filters import FilterSpec, FolderFilter
from ...domain.sitemap.limits import MAX_URL_LENGTH
from ...domain.tally import EXAMPLES, Tally
from ...domain.urls import path_spelled_as, spell_path
from ..filter_rules import with_nested_rules
from .own_files import Identity, OwnFiles, identity_of

NAMES_AT_ONCE = 20_000
_BY_DESCRIPTOR = os.scandir in os.supports_fd and os.stat in os.supports_dir_fd
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


@dataclass(frozen=True)
class WalkSettings:
    root: str
    filter_spec: FilterSpec
    own: OwnFiles
    follow_symlinks: bool
    directory_urls: bool
    now: int


class Folder(NamedTuple):
    path: str
    url: str
    """Both end in a slash."""
    filter: FolderFilter
    above: tuple[Identity, ...] = ()
    """Kept only when links are followed, to notice loops."""

    def child(self, key: str) -> Folder:
        name = path_spelled_as(key[:-1])
        return Folder(f"{self.path}{name}/", self.url + key, self.filter.enter(name), self.above)


def mtime_of(status: os.stat_result) -> int:
    """In whole seconds. The float could round up to the next."""
    return int(status[stat.ST_MTIME])


def unreadable(path: str, error: OSError) -> SourceError:
    return SourceError(
        f"cannot read {path}: {error.strerror}. The published sitemap was left as it is. "
        "Make it readable, or add an ignore pattern for it."
    )


def check_still_there(root: str) -> None:
    """Call when something has vanished: it may have been the whole tree."""
    with suppress(OSError), os.scandir(root) as entries:
        if next(entries, None):
            return
    raise SourceError(
        f"{root} went missing during the walk, or a worker cannot see it. The published sitemap was left as it is. "
        "Mount it at the same path on every machine."
    )


class FolderReader:
    """A key is a name as its URL spells it, with a slash after a folder's, so that keys sort as URLs do."""

    def __init__(self, settings: WalkSettings, tally: Tally) -> None:
        self._settings = settings
        self._tally = tally
        self._own = settings.own.by_folder()
        self._path = ""
        self._descriptor: int | None = None

    def close(self) -> None:
        descriptor, self._descriptor, self._path = self._descriptor, None, ""
        if descriptor is not None:
            os.close(descriptor)

    def enter(self, folder: Folder) -> tuple[Folder, os.stat_result] | None:
        """The folder with its own rule files read, or None (counted) when there is nothing to enter."""
        if not folder.filter.may_keep_something:
            return self._tally.skip("not_kept", folder.path)
        try:
            status = os.stat(self._open(folder))
            spec = self._settings.filter_spec
            if spec.nested_ignore_filename or spec.nested_keep_filename:
                folder = folder._replace(filter=with_nested_rules(folder.filter, folder.path, spec))
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG and len(folder.url) > MAX_URL_LENGTH:
                return self._tally.skip("url_too_long", folder.url)
            if error.errno in _GONE:
                return self._tally.skip("vanished", folder.path)
            raise unreadable(error.filename or folder.path, error) from error
        if self._settings.follow_symlinks:
            if identity_of(status) in folder.above:
                return self._tally.skip("link_loop", folder.path)
            folder = folder._replace(above=(*folder.above, identity_of(status)))
        return folder, status

    def holds_output(self, status: os.stat_result) -> bool:
        return (names := self._own.get(identity_of(status))) is not None and names.has_output

    def keys(self, folder: Folder, status: os.stat_result) -> Iterator[list[str]]:
        """Unsorted, a bounded number at a time."""
        try:
            with os.scandir(self._open(folder)) as entries:
                while some := list(islice(entries, NAMES_AT_ONCE)):
                    yield self._keys_of(some, folder, status)
        except OSError as error:
            raise unreadable(folder.path, error) from error

    def few_keys(self, folder: Folder, status: os.stat_result) -> list[str] | None:
        """Sorted; None, with nothing counted, when the folder is too large to sort in memory."""
        try:
            with os.scandir(self._open(folder)) as entries:
                some = list(islice(entries, NAMES_AT_ONCE + 1))
            return sorted(self._keys_of(some, folder, status)) if len(some) <= NAMES_AT_ONCE else None
        except OSError as error:
            raise unreadable(folder.path, error) from error

    def key_of(self, name: str, folder: Folder, status: os.stat_result) -> list[str]:
        """Empty if the name is not listed."""
        try:
            with os.scandir(self._open(folder)) as entries:
                return self._keys_of([entry for entry in entries if entry.name == name], folder, status)
        except OSError as error:
            raise unreadable(folder.path, error) from error

    def mtimes(self, folder: Folder, keys: list[str]) -> tuple[list[str], list[int]]:
        """The keys that still exist, and their times."""
        joined = "\0".join(keys)
        names = path_spelled_as(joined).split("\0") if "%" in joined else keys
        try:
            descriptor = self._open(folder)
            status_of: Any = os.stat
            if isinstance(descriptor, int):
                return keys, [status_of(name, dir_fd=descriptor)[stat.ST_MTIME] for name in names]
        except OSError:
            pass  # The slow way finds the name at fault.
        found = {key: self._status(folder.path + name, "vanished") for key, name in zip(keys, names, strict=True)}
        return [key for key in keys if found[key]], [mtime_of(each) for each in found.values() if each]

    def _open(self, folder: Folder) -> int | str:
        if not _BY_DESCRIPTOR:
            return folder.path
        if self._descriptor is None or self._path != folder.path:
            self.close()
            self._descriptor, self._path = os.open(folder.path, os.O_RDONLY), folder.path
        return self._descriptor

    def _keys_of(self, entries: list[os.DirEntry[str]], folder: Folder, status: os.stat_result) -> list[str]:
        files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
        folders: list[str] = []
        if len(files) < len(entries):
            folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
            if len(files) + len(folders) < len(entries):
                self._sort_out({entry.name for entry in entries}.difference(files, folders), folder, files, folders)
        if own_names := self._own.get(identity_of(status)):
            own = set(filter(re.compile(own_names.regex).fullmatch, files))
            self._skip("own_file", folder, sorted(own))
            files = [name for name in files if name not in own]
        keys = self._sifted(folder, files, folders=False)
        return keys + [f"{key}/" for key in self._sifted(folder, folders, folders=True)] if folders else keys

    def _sort_out(self, links_and_devices: set[str], folder: Folder, files: list[str], folders: list[str]) -> None:
        # What is ignored either way is not looked at, so that a pattern is the remedy for an unreadable link.
        names = sorted(links_and_devices)
        ignored = folder.filter.ignored(names, folders=False)
        for name in names:
            path = folder.path + name
            if name in ignored:
                files.append(name)
            elif target := self._status(path, "broken_link"):
                if stat.S_ISREG(target.st_mode):
                    files.append(name)
                elif not stat.S_ISDIR(target.st_mode):
                    self._tally.skip("special_file", path)
                elif self._settings.follow_symlinks:
                    folders.append(name)
                else:
                    self._tally.skip("directory_link", path)

    def _status(self, path: str, reason_if_gone: str) -> os.stat_result | None:
        try:
            return os.stat(path)
        except OSError as error:
            if error.errno in _GONE:
                return self._tally.skip(reason_if_gone, path)
            raise unreadable(path, error) from error

    def _sifted(self, folder: Folder, names: list[str], *, folders: bool) -> list[str]:
        names, dropped = folder.filter.sift(names, folders=folders)
        for reason, some in dropped.items():
            self._skip(reason, folder, some)
        joined = "/".join(names)
        spelled = spell_path(joined)
        return names if len(spelled) == len(joined) else spelled.split("/")

    def _skip(self, reason: str, folder: Folder, names: list[str]) -> None:
        # Our own files make no examples: the name of the IndexNow key file is the key.
        wanted = 0 if reason == "own_file" else EXAMPLES - self._tally.skipped.get(reason, 0)
        self._tally.skip_all(reason, [folder.path + name for name in names[:wanted]] if wanted > 0 else (), len(names))
