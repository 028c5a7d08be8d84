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
from ...domain.htaccess import HTACCESS, Access
from ...domain.leftovers import INDEX_SCRIPT, KEY_FILE_SIZES
from ...domain.publishing.naming import SIDE_FILE_MARK
from ...domain.sitemap.limits import MAX_URL_LENGTH
from ...domain.tally import EXAMPLES, Tally
from ...domain.urls import path_spelled_as, spell_path
from ..filter_rules import with_nested_rules
from .access import GROUP_OR_OTHERS_ENTER, GROUP_OR_OTHERS_READ, access_within, is_key_file, unreadable
from .own_files import Identity, OwnFiles, identity_of

NAMES_AT_ONCE = 20_000
_BY_DESCRIPTOR = os.scandir in os.supports_fd and os.stat in os.supports_dir_fd
_HAS_JUNCTIONS = os.name == "nt"
"""They pass for plain folders, and may lead back up."""
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_NEEDS_A_LOOK = -(2**62)
"""In place of the time of a file that may be private, or a key file."""

_Names = tuple[list[str], list[str], list[str]]
"""Of files, of folders, and of links and devices."""


@dataclass(frozen=True)
class WalkSettings:
    root: str
    filter_spec: FilterSpec
    own: OwnFiles
    follow_symlinks: bool
    directory_urls: bool
    now: int
    reads_htaccess: bool
    reads_modes: bool
    """Not under a root that is its owner's alone: then the web server is that owner, or the tree is only a build."""
    folds_index_script: bool
    """False leaves that to the reader of pages."""


class Folder(NamedTuple):
    path: str
    url: str
    """Both end in a slash."""
    filter: FolderFilter
    outer_filter: FolderFilter | None = None
    access: Access = Access()
    above: tuple[Identity, ...] = ()
    """Kept only where there can be loops."""

    def child(self, key: str) -> Folder:
        name = path_spelled_as(key[:-1])
        return Folder(
            f"{self.path}{name}/", self.url + key, self.filter.enter(name), self.filter, self.access, self.above
        )

    @property
    def is_wanted_by_name(self) -> bool:
        name = os.path.basename(self.path[:-1])
        return self.outer_filter is not None and _is_wanted_by_name(self.outer_filter, name, folders=True)


def _is_wanted_by_name(rules: FolderFilter, name: str, *, folders: bool) -> bool:
    """That outranks modes and `.htaccess`. A pattern such as `!*.html` was not written with them in mind."""
    rule = rules.taken_back(name, folders=folders)
    return rule is not None and rule.spells_out_name


def mtime_of(status: os.stat_result) -> int:
    """In whole seconds. The float could round up to the next."""
    return int(status[stat.ST_MTIME])


def check_still_there(root: str) -> None:
    """Call when something has vanished: it may have been the whole tree."""
    with suppress(OSError), os.scandir(root) as entries:
        if next(entries, None):
            return
    raise SourceError(
        f"{root} went missing during the walk, or a worker cannot see it. The published sitemap was left as it is. "
        "Mount it at the same path on every machine."
    )


def _by_type(entries: list[os.DirEntry[str]]) -> _Names:
    files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
    if len(files) == len(entries):
        return files, [], []
    folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    if len(files) + len(folders) == len(entries):
        return files, folders, []
    return files, folders, list({entry.name for entry in entries}.difference(files, folders))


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

    def enter(self, folder: Folder, *, may_have_htaccess: bool = True) -> tuple[Folder, os.stat_result] | None:
        """The folder with its own rule files read, or None (counted) when there is nothing to enter."""
        if not folder.filter.may_keep_something:
            return self._tally.skip("not_kept", folder.path)
        try:
            return self._entered(folder, may_have_htaccess)
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG and len(folder.url) > MAX_URL_LENGTH:
                return self._tally.skip("url_too_long", folder.url)
            if error.errno in _GONE:
                return self._tally.skip("vanished", folder.path)
            with suppress(OSError):
                if self._is_private(folder, os.stat(folder.path)):  # And so we may not open it either.
                    return self._tally.skip("owner_only", folder.path)
            raise unreadable(error.filename or folder.path, error) from error

    def _entered(self, folder: Folder, may_have_htaccess: bool) -> tuple[Folder, os.stat_result] | None:
        settings, status = self._settings, os.stat(self._open(folder))
        if self._is_private(folder, status):
            return self._tally.skip("owner_only", folder.path)
        if may_have_htaccess and settings.reads_htaccess and (access := access_within(folder.access, folder.path)):
            if access.closed_by and folder.is_wanted_by_name:
                access = access._replace(closed_by="")
            if access.closes_everything:
                return self._tally.skip("htaccess", folder.path)
            folder = folder._replace(access=access)
        spec = settings.filter_spec
        if spec.nested_ignore_filename or spec.nested_keep_filename:
            folder = folder._replace(filter=with_nested_rules(folder.filter, folder.path, spec))
        if settings.follow_symlinks or (_HAS_JUNCTIONS and status.st_ino):
            if identity_of(status) in folder.above:
                return self._tally.skip("link_loop", folder.path)
            folder = folder._replace(above=(*folder.above, identity_of(status)))
        return folder, status

    def _is_private(self, folder: Folder, status: os.stat_result) -> bool:
        is_closed = self._settings.reads_modes and not status.st_mode & GROUP_OR_OTHERS_ENTER
        return is_closed and not folder.is_wanted_by_name

    def take_index_script(self, folder: Folder, keys: list[str]) -> bool:
        """Removes it from the keys if it stands for its folder."""
        if INDEX_SCRIPT not in keys or not self._settings.folds_index_script:
            return False
        if folder.filter.taken_back(INDEX_SCRIPT, folders=False):
            return False
        keys.remove(INDEX_SCRIPT)
        return True

    def holds_output(self, status: os.stat_result) -> bool:
        return (names := self._own.get(identity_of(status))) is not None and names.has_output

    def keys(self, folder: Folder, status: os.stat_result) -> Iterator[list[str]]:
        """Unsorted, a bounded number at a time."""
        try:
            with os.scandir(self._open(folder)) as entries:
                while some := list(islice(entries, NAMES_AT_ONCE)):
                    yield self._keys(_by_type(some), folder, status)
        except OSError as error:
            raise unreadable(folder.path, error) from error

    def read_whole(self, unopened: Folder) -> tuple[Folder, os.stat_result, list[str] | None] | None:
        """As `enter`, with the sorted keys. They are None, with nothing counted, if it is huge or holds our output."""
        names = None
        if unopened.filter.may_keep_something:
            try:
                with os.scandir(self._open(unopened)) as entries:
                    some = list(islice(entries, NAMES_AT_ONCE + 1))
                names = _by_type(some) if len(some) <= NAMES_AT_ONCE else None
            except OSError:
                pass  # Entering it, or reading it in parts, tells what that means.
        entered = self.enter(unopened, may_have_htaccess=not names or HTACCESS in names[0] or HTACCESS in names[2])
        if entered is None:
            return None
        folder, status = entered
        if names is None or self.holds_output(status):
            return folder, status, None
        return folder, status, sorted(self._keys(names, folder, status))

    def key_of(self, name: str, folder: Folder, status: os.stat_result) -> str | None:
        """None, counted, if the name is not listed. Raises `OSError` if it is not there."""
        mode = os.lstat(folder.path + name).st_mode
        names: _Names = [], [], []
        names[0 if stat.S_ISREG(mode) else 1 if stat.S_ISDIR(mode) else 2].append(name)
        keys = self._keys(names, folder, status)
        return next(iter(self.mtimes(folder, keys)[0] if names[0] else keys), None)

    def mtimes(self, folder: Folder, keys: list[str]) -> tuple[list[str], list[int]]:
        """The keys that are to be listed, now that their status is known, and their times."""
        joined = "\0".join(keys)
        names = path_spelled_as(joined).split("\0") if "%" in joined else keys
        times = self._plain_mtimes(folder, names)
        if _NEEDS_A_LOOK not in times:
            return keys, times
        checked = [
            self._checked_mtime(folder, name) if time == _NEEDS_A_LOOK else time
            for name, time in zip(names, times, strict=True)
        ]
        keys = [key for key, time in zip(keys, checked, strict=True) if time is not None]
        return keys, [time for time in checked if time is not None]

    def _plain_mtimes(self, folder: Folder, names: list[str]) -> list[int]:
        """The walk's innermost loop. Places 0, 6 and 8 of a status are its mode, size and whole seconds."""
        status_of: Any = os.stat
        readers = GROUP_OR_OTHERS_READ if self._settings.reads_modes else -1
        try:
            if isinstance(descriptor := self._open(folder), int):
                return [
                    status[8]
                    if status[0] & readers and (name[-1] != "t" or status[6] not in KEY_FILE_SIZES)
                    else _NEEDS_A_LOOK
                    for name in names
                    for status in [status_of(name, dir_fd=descriptor)]
                ]
        except OSError:
            pass  # The slow way finds the name at fault.
        return [_NEEDS_A_LOOK] * len(names)

    def _checked_mtime(self, folder: Folder, name: str) -> int | None:
        path = folder.path + name
        if (status := self._status(path, "vanished")) is None:
            return None
        if status.st_size in KEY_FILE_SIZES and is_key_file(path, status.st_size):
            return self._skip("own_file", folder, [name])
        is_private = self._settings.reads_modes and not status.st_mode & GROUP_OR_OTHERS_READ
        if is_private and not _is_wanted_by_name(folder.filter, name, folders=False):
            return self._tally.skip("owner_only", path)
        return mtime_of(status)

    def _open(self, folder: Folder) -> int | str:
        if not _BY_DESCRIPTOR:
            return folder.path
        if self._descriptor is None or self._path != folder.path:
            self.close()
            self._descriptor, self._path = os.open(folder.path, os.O_RDONLY), folder.path
        return self._descriptor

    def _keys(self, names: _Names, folder: Folder, status: os.stat_result) -> list[str]:
        files, folders, others = names
        if others:
            self._sort_out(others, folder, files, folders)
        if own_names := self._own.get(identity_of(status)):
            own = set(filter(re.compile(own_names.regex).fullmatch, files))
            self._skip("own_file", folder, sorted(own))
            files = [name for name in files if name not in own]
        keys = self._sifted(folder, files, folders=False)
        return keys + [f"{key}/" for key in self._sifted(folder, folders, folders=True)] if folders else keys

    def _sort_out(self, links_and_devices: list[str], folder: Folder, files: list[str], folders: list[str]) -> None:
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
        if not folders and any(folder.access) and (closed := folder.access.closed_files(names)):
            dropped["htaccess"] = [n for n in closed if not _is_wanted_by_name(folder.filter, n, folders=False)]
            left_out = set(dropped["htaccess"])
            names = [name for name in names if name not in left_out]
        for reason, some in dropped.items():
            self._skip(reason, folder, some)
        joined = "/".join(names)
        spelled = spell_path(joined)
        return names if len(spelled) == len(joined) else spelled.split("/")

    def _skip(self, reason: str, folder: Folder, names: list[str]) -> None:
        if reason == "own_file":  # The lock and the staged files are there only while we run.
            names = [name for name in names if SIDE_FILE_MARK not in name]
        # Our own files make no examples: the name of the IndexNow key file is the key.
        wanted = 0 if reason == "own_file" else EXAMPLES - self._tally.skipped.get(reason, 0)
        self._tally.skip_all(reason, [folder.path + name for name in names[:wanted]] if wanted > 0 else (), len(names))
