"""Replacing files so that a reader, or a crash, meets either the old content or the new."""

from __future__ import annotations

import errno
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

STAGING_SUFFIX = ".hugesitemap-staging"
PUBLIC_MODE = 0o644
"""Whatever the umask, the web server must be able to read a new file."""
IN_USE_SECONDS = 30.0
_WINDOWS_IN_USE = (5, 32)
"""ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION."""


def write_atomically(path: str | os.PathLike[str], chunks: Iterable[bytes], mode: int | None = None) -> None:
    """Writes through a link, and keeps the mode of the file it replaces unless `mode` is given."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        with target.open("wb") as device:
            device.writelines(chunks)
        return
    staged = target.with_name(f".{target.name}.{os.urandom(4).hex()}{STAGING_SUFFIX}")
    try:
        write_synced(staged, chunks, like=target, mode=mode)
        replace_file(staged, target)
    except BaseException:
        staged.unlink(missing_ok=True)
        raise
    sync_folder(target.parent)


def replace_file(staged: Path, target: Path) -> None:
    while_in_use(lambda: os.replace(staged, target))


def is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _WINDOWS_IN_USE


def while_in_use(change: Callable[[], object]) -> None:
    """Windows will not replace or delete a file that a web server or virus scanner has open, so wait for them."""
    deadline = time.monotonic() + IN_USE_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if not is_in_use(error) or time.monotonic() >= deadline:
                raise
        time.sleep(0.02)


def write_synced(path: Path, chunks: Iterable[bytes | bytearray], *, like: Path, mode: int | None = None) -> None:
    """Create a file with the mode of `like`, if that exists, and with its owner where we may."""
    try:
        model = like.stat()
    except FileNotFoundError:
        model = None
    if mode is None:
        mode = stat.S_IMODE(model.st_mode) if model else PUBLIC_MODE
    # Exclusive creation follows no link that was planted in a folder which others can write.
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(chunks)
        file.flush()
        if hasattr(os, "fchown"):
            for owner, group in ((-1, model.st_gid), (model.st_uid, -1)) if model else ():
                with suppress(OSError):
                    os.fchown(file.fileno(), owner, group)
            with suppress(PermissionError):  # Some network filesystems have no modes.
                os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    # Windows and some network filesystems cannot sync a folder, and need not.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def check_writable(path: Path) -> None:
    """Raise the error that replacing `path` would, without changing anything."""
    target = path.resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    if not os.access(folder, os.W_OK | os.X_OK, effective_ids=os.access in os.supports_effective_ids):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
