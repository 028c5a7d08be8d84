"""One run per output. The lock lives at the output, so it binds every user, and dies with its process."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...domain.errors import PublishError, TryAgainError
from .staging import check_writable

LOCK_SUFFIX = ".hugesitemap-lock"

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise BlockingIOError from None

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def output_lock(output: Path, *, wait: float = 0, dry_run: bool = False) -> Generator[None]:
    """Creates missing folders, and takes them away again if they stay empty. A dry run only looks."""
    with ExitStack() as cleanup:

        def is_taken() -> bool:
            check_writable(output)
            path = _lock_path(output)
            with suppress(BlockingIOError):
                if dry_run:
                    with suppress(FileNotFoundError), path.open("rb") as file:
                        _lock(file.fileno())
                else:
                    _make_folders(path.parent, cleanup)
                    cleanup.callback(_release, path, _acquire(path))
                return True
            return False

        try:
            wait_for_lock(is_taken, str(output), wait, pause=0.05)
        except (OSError, RuntimeError) as error:  # Before Python 3.13, a link loop is a RuntimeError.
            raise PublishError(
                f"cannot write {output}: {error}. Correct the output path, or run as a user who may write there."
            ) from error
        yield


def wait_for_lock(is_taken: Callable[[], bool], place: str, wait: float, pause: float) -> None:
    deadline = time.monotonic() + wait
    while not is_taken():
        if time.monotonic() >= deadline:
            raise TryAgainError(f"another run is writing {place}. Try again when it has finished.")
        time.sleep(pause)


def _lock_path(file: Path) -> Path:
    target = file.resolve()
    return target.with_name(f".{target.name.removesuffix('.gz')}{LOCK_SUFFIX}")


def _make_folders(folder: Path, cleanup: ExitStack) -> None:
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(exist_ok=True)
        cleanup.callback(_remove_if_empty, missing)
        missing.chmod(missing.stat().st_mode | 0o755)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _acquire(path: Path) -> int:
    while True:
        descriptor = _open_for_everyone(path)
        try:
            _lock(descriptor)
            # The last holder may have unlinked the file between our open and our lock.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _open_for_everyone(path: Path) -> int:
    while True:
        with suppress(FileExistsError):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
            with suppress(AttributeError, OSError):
                os.fchmod(descriptor, 0o666)
            return descriptor
        with suppress(FileNotFoundError):
            return os.open(path, os.O_RDWR | getattr(os, "O_NOFOLLOW", 0))


def _release(path: Path, descriptor: int) -> None:
    # Windows cannot unlink an open file; elsewhere, unlinking after closing could take the next run's lock away.
    if sys.platform == "win32":
        os.close(descriptor)
    try:
        with suppress(OSError):
            path.unlink()
    finally:
        if sys.platform != "win32":
            os.close(descriptor)
