"""A folder as the home of a published set. Files are staged beside their final names, and renamed."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO

from ...application.publishing.store import Stage, Staging, Store, Version
from ...domain.errors import PublishError
from .lock import output_lock
from .staging import STAGING_SUFFIX, is_in_use, replace_file, sync_folder, while_in_use, write_atomically, write_synced

if TYPE_CHECKING:
    from ...domain.publishing.commit import Step
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import SitemapFile


@dataclass(frozen=True)
class LocalFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def __str__(self) -> str:
        return str(self.path)

    def open(self) -> BinaryIO:
        try:
            if self.path.is_file():
                return self.path.open("rb")
        except FileNotFoundError:
            raise
        except OSError as error:
            raise PublishError(f"cannot read the published {self}: {error.strerror}. Make it readable.") from error
        raise FileNotFoundError


class FolderStore(Store):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._staging: _FolderStaging | None = None

    def file(self, name: str) -> LocalFile:
        return LocalFile(self._folder / name)

    def version(self, name: str) -> Version | None:
        try:
            status = (self._folder / name).stat()
        except OSError:
            return None
        # An edit can restore the size and the mtime, but not the ctime.
        tag = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return Version(tag, status.st_size, status.st_mtime) if stat.S_ISREG(status.st_mode) else None

    def list(self, naming: Naming) -> dict[str, Version | None]:
        # The folder may hold a million pages, so one pass over it also finds what a killed run left.
        names = _names_in(self._folder, (naming.stem, _staging_prefix(naming)))
        if self._staging:
            self._staging.remove_leftovers(names)
        return {name: self.version(name) for name in names if naming.fits(name)}

    def recall(self, names: Sequence[str]) -> Mapping[str, SitemapFile]:
        return {}

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self.file(name).open() as file:
            return file.read()
        return None

    def names_ending(self, ending: str) -> Iterator[str]:
        return (name for name in _names_in(self._folder, ("",)) if name.endswith(ending))

    def write(self, name: str, content: bytes) -> None:
        with _changing(self._folder / name):
            write_atomically(self._folder / name, [content])

    def delete(self, name: str) -> None:
        with _changing(self._folder / name):
            while_in_use(partial((self._folder / name).unlink, missing_ok=True))

    @contextmanager
    def lock(self, naming: Naming, *, wait: float = 0, dry_run: bool = False) -> Generator[Staging]:
        with output_lock(self._folder / naming.entry_point, wait=wait, dry_run=dry_run):
            staging = _FolderStaging(self, self._folder, naming)
            self._staging = None if dry_run else staging
            try:
                yield staging
            finally:
                self._staging = None
                _remove_all(staging.paths)


class _FolderStaging:
    def __init__(self, store: FolderStore, folder: Path, naming: Naming) -> None:
        self._store, self._folder, self._naming = store, folder, naming
        self._prefix = _staging_prefix(naming)
        self._run_prefix = f"{self._prefix}{os.urandom(4).hex()}."
        self._staged: dict[str, Path] = {}
        self.paths: list[Path] = []

    def stage(self, name: str, staged_as: str) -> Stage:
        # Beside the file itself, should the name be a link: a rename cannot cross filesystems.
        folder = (self._folder / name).resolve().parent
        path = self._staged[staged_as] = folder / f"{self._run_prefix}{len(self.paths)}{STAGING_SUFFIX}"
        self.paths.append(path)
        return partial(_stage_file, path, self._model_for(name), name)

    def staged(self, staged_as: str) -> LocalFile:
        return LocalFile(self._staged[staged_as])

    def check(self, staged: Sequence[str]) -> None:
        if not all(self._staged[each].exists() for each in staged):
            raise PublishError(
                f"staged files are missing from {self._folder}, so the published sitemap was left as it is. "
                "Keep other programs from cleaning that folder, and share it with every worker."
            )

    def apply(self, steps: Sequence[Step]) -> Mapping[str, Version]:
        folders = {self._folder}
        for name, staged_as in steps:
            if staged_as is None:
                self._store.delete(name)
            else:
                with _changing(self._folder / name):
                    path = (self._folder / name).resolve()
                    replace_file(self._staged[staged_as], path)
                folders.add(path.parent)
        for folder in {folder.resolve() for folder in folders}:
            sync_folder(folder)
        return {name: version for name, _ in steps if (version := self._store.version(name))}

    def refresh(self, files: Sequence[SitemapFile]) -> Mapping[str, Version]:
        return {}

    def remove_leftovers(self, names: Iterable[str]) -> None:
        paths = [self._folder / name for name in names]
        linked = (self._folder / self._naming.entry_point).resolve().parent
        if linked != self._folder.resolve():
            paths += [linked / name for name in _names_in(linked, (self._prefix,))]
        _remove_all(path for path in paths if self._is_leftover(path.name))

    def _is_leftover(self, name: str) -> bool:
        return name.startswith(self._prefix) and name.endswith(STAGING_SUFFIX) and not name.startswith(self._run_prefix)

    def _model_for(self, name: str) -> Path:
        """A new file takes after the entry point, whose mode and owner the web server is known to accept."""
        candidates = (self._folder / each for each in (name, self._naming.entry_point, self._naming.twin))
        return next((path for path in candidates if path.exists()), self._folder / name)


def _stage_file(staged: Path, like: Path, name: str, content: IO[bytes], _: SitemapFile | None) -> None:
    try:
        write_synced(staged, iter(partial(content.read, 1 << 20), b""), like=like)
    except OSError as error:
        raise PublishError(
            f"cannot write {name} in {staged.parent}: {error.strerror}. The published sitemap was left as it is. "
            "Free some space, or make the folder writable."
        ) from error


def _staging_prefix(naming: Naming) -> str:
    """Sites can share a folder, and each clears away only its own leftovers."""
    return f".{hashlib.sha256(os.fsencode(naming.stem + naming.suffix)).hexdigest()[:8]}."


def _names_in(folder: Path, starts: tuple[str, ...]) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.name.startswith(starts)]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise PublishError(f"cannot list {folder}: {error.strerror}. Make it readable.") from error


def _remove_all(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


@contextmanager
def _changing(path: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Close the program that has it open" if is_in_use(error) else "Free some space"
        raise PublishError(f"cannot write {path}: {error.strerror}. {remedy}, or make the folder writable.") from error
