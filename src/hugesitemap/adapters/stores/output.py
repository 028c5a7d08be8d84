"""The output folder for the length of one run: locked, with files staged beside their final names."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from ...application.ports import StateFile, Workers, Workspace
from ...application.request import GenerateRequest, absolute
from ...domain.errors import PublishError
from ...domain.publishing.changes import ChangeBatch
from ...domain.publishing.commit import Phases
from ...domain.publishing.naming import Naming
from ...domain.publishing.published import PublishedSet, SitemapFile
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.mark import Mark
from ...domain.tally import Tally
from ...domain.urls import spell_path
from ..sitemap_lxml.inspection import read_entries
from ..state.database import SqliteState, state_path
from ..state.file_cache import FileCache
from ..workers.disk_sort import DiskSorter
from ..workers.pool import open_workers
from .folder import LocalFile, stage_file
from .lock import output_lock
from .robots_txt import keep_sitemap_line
from .staging import STAGING_SUFFIX, check_writable, sync_folder, write_synced
from .survey import Survey


@contextmanager
def open_output(request: GenerateRequest) -> Generator[FolderOutput]:
    path = absolute(request.output_path)
    naming = Naming.of(path.name, request.gzip)
    with ExitStack() as cleanup:
        for setting, other in (("robots_txt", request.robots_txt), ("--changes", request.changes_path)):
            if other is not None:
                _check_side_file(absolute(other), setting)
        cleanup.enter_context(output_lock(path, dry_run=request.dry_run))
        site = Path(str(path.resolve()).removesuffix(".gz"))
        state = cleanup.enter_context(
            closing(SqliteState(state_path(site, request.state_dir), dry_run=request.dry_run))
        )
        staged: list[Path] = []
        # Registered before the workers, so that it runs once none of them can stage any more.
        cleanup.callback(_remove_all, staged)
        workers = cleanup.enter_context(open_workers(request.jobs, request.scheduler))
        yield FolderOutput(request, naming, state, workers, staged, cleanup)


def _check_side_file(path: Path, setting: str) -> None:
    try:
        if not (path.exists() and not path.is_file() and not path.is_dir()):
            check_writable(path)
            path.resolve().parent.stat()
    except OSError as error:
        raise PublishError(f"cannot write {path}: {error.strerror}. Correct {setting}.") from error


def _remove_all(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


class FolderOutput:
    def __init__(
        self,
        request: GenerateRequest,
        naming: Naming,
        state: StateFile,
        workers: Workers,
        staged: list[Path],
        cleanup: ExitStack,
    ) -> None:
        self.naming = naming
        self.folder_url = request.output_folder_url()
        self.sitemap_url = self.folder_url + spell_path(naming.entry_point)
        self.workspace = Workspace(
            request,
            now=int(time.time()),
            workers=workers,
            tally=Tally(),
            state=state,
            new_sorter=lambda: cleanup.enter_context(closing(DiskSorter())),
            published_entries=self._published_entries,
        )
        self._request = request
        self._folder = absolute(request.output_path).parent
        self._cache = FileCache(state)
        self._published: PublishedSet | None = None
        self._all_staged = staged
        self._staged: dict[str, Path] = {}
        # Sites can share a folder, and each clears away only its own leftovers.
        self._staging_prefix = f".{hashlib.sha256(os.fsencode(naming.stem + naming.suffix)).hexdigest()[:8]}."
        self._run_token = os.urandom(4).hex()

    @property
    def published(self) -> PublishedSet:
        self._published = self._published or self._survey()
        return self._published

    def _survey(self) -> PublishedSet:
        present = self._names_in(self._folder, (self.naming.stem, self._staging_prefix))
        if not self._request.dry_run:
            _remove_all(self._folder / name for name in present if self._is_staging(name))
            linked = (self._folder / self.naming.entry_point).resolve().parent
            if linked != self._folder.resolve():
                _remove_all(linked / name for name in filter(self._is_staging, self._names_in(linked, (".",))))
        return Survey(self._request, self.naming, self._cache, self.workspace.workers).published(present)

    def reader(self, file: SitemapFile) -> Callable[[], Iterator[Batch]]:
        return partial(read_entries, LocalFile(self._folder / file.name), file)

    def writer(self, name: str, staged_as: str | None = None) -> Callable[[Mark, PackedBatch], SitemapFile]:
        from ..sitemap_lxml.writer import write_file

        if self._request.dry_run:
            return partial(write_file, name, None)
        stage = partial(stage_file, self._staging_path(name, staged_as or name), self._model_for(name))
        return partial(write_file, name, stage)

    def copy_staged(self, name: str, copy: str) -> None:
        if not self._request.dry_run:
            try:
                content = self._staged[name].read_bytes()
                write_synced(self._staging_path(copy, copy), [content], like=self._model_for(name))
            except OSError as error:
                raise self._failure(error, "The published sitemap was left as it is.") from error

    def commit(self, phases: Phases, files: Iterable[SitemapFile]) -> None:
        if not all(self._staged[step.staged_as].exists() for phase in phases for step in phase if step.staged_as):
            raise PublishError(
                f"staged files are missing from {self._folder}, so the published sitemap was left as it is. "
                "Keep other programs from cleaning that folder, and share it with every worker."
            )
        try:
            for phase in phases:
                folders: set[Path] = set()
                for name, staged_as in phase:
                    path = self._folder / name
                    if staged_as is None:
                        path.unlink(missing_ok=True)
                    else:
                        path = path.resolve()
                        os.replace(self._staged[staged_as], path)
                    folders.add(path.parent)
                for folder in folders:
                    sync_folder(folder)
        except OSError as error:
            raise self._failure(error, "The published sitemap is whole, and the next run will update it.") from error
        self._cache.replace_all(self._folder, files)
        if self._request.robots_txt is not None:
            keep_sitemap_line(absolute(self._request.robots_txt), self.sitemap_url, self.workspace.state)

    def record_changes(self, changes: Iterable[ChangeBatch]) -> None:
        assert self._request.changes_path is not None
        path = absolute(self._request.changes_path)
        try:
            with path.open("a", encoding="ascii", newline="\n") as file:
                for batch in changes:
                    pairs = zip(batch.kinds, map(json.dumps, batch.entries.locs), strict=True)
                    file.writelines(f'{{"change": "{kind}", "loc": {loc}}}\n' for kind, loc in pairs)
        except OSError as error:
            raise PublishError(f"the sitemap is done, but its changes did not fit in {path}: {error}.") from error

    def _published_entries(self) -> Iterator[Batch]:
        for child in self.published.children:
            if child.holds_site_urls:
                yield from self.reader(child.file)()

    def _model_for(self, name: str) -> Path:
        """A new file takes after the entry point, whose mode and owner the web server is known to accept."""
        candidates = (self._folder / each for each in (name, self.naming.entry_point, self.naming.twin))
        return next((path for path in candidates if path.exists()), self._folder / name)

    def _staging_path(self, name: str, staged_as: str) -> Path:
        """Beside the file itself, should the name be a link: a rename cannot cross filesystems."""
        folder = (self._folder / name).resolve().parent
        path = folder / f"{self._staging_prefix}{self._run_token}.{len(self._all_staged)}{STAGING_SUFFIX}"
        self._all_staged.append(path)
        self._staged[staged_as] = path
        return path

    def _is_staging(self, name: str) -> bool:
        return name.startswith(self._staging_prefix) and name.endswith(STAGING_SUFFIX)

    def _names_in(self, folder: Path, starts: tuple[str, ...]) -> list[str]:
        is_ours = re.compile(self.naming.any_name).fullmatch
        try:
            with os.scandir(folder) as entries:
                names = (entry.name for entry in entries if entry.name.startswith(starts))
                return [name for name in names if is_ours(name) or self._is_staging(name)]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise self._failure(error, "The published sitemap was left as it is.") from error

    def _failure(self, error: OSError, outcome: str) -> PublishError:
        return PublishError(
            f"cannot publish in {self._folder}: {error.strerror}. {outcome} "
            "Free some space, or make the folder writable."
        )
