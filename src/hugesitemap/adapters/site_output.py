"""Assembling a store, the state and workers for one run."""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from ..application.ports import Workers, Workspace
from ..application.publishing.commit_copies import KeptCopy
from ..application.publishing.output import Output
from ..application.publishing.previous import Previous
from ..application.publishing.store import FileMemory, ReadableStore, last_segment
from ..application.publishing.survey import Codec, Survey
from ..application.request import GenerateRequest, absolute
from ..domain.errors import PublishError
from ..domain.locations import is_local, is_web_address
from ..domain.publishing.changes import ChangeBatch
from ..domain.publishing.naming import Naming
from ..domain.publishing.published import PublishedSet
from ..domain.secrets import mask
from ..domain.tally import Tally
from .notify.last_run import record_run
from .state.database import SqliteState, state_path
from .state.file_cache import FileCache
from .state.robots_line import remember_url, remembered_url
from .stores import folder_of, name_of, site_identity, store_holding
from .stores.folder import FolderStore
from .stores.robots_txt import keep_sitemap_line
from .stores.staging import check_writable
from .workers.disk_sort import DiskSorter
from .workers.pool import open_workers


def naming_of(request: GenerateRequest) -> Naming:
    return Naming.of(name_of(request.output_path), request.gzip)


def state_path_of(request: GenerateRequest) -> Path:
    return state_path(site_identity(request.output_path), request.state_dir)


@contextmanager
def open_output(request: GenerateRequest, codec: Codec) -> Generator[Output]:
    for setting, path in (("robots_txt", request.robots_txt), ("--changes", request.changes_path)):
        if path is not None and is_local(path):
            _check_side_file(absolute(path), setting)
    store = store_holding(request.output_path, cache_control=request.cache_control, silence=request.max_silence)
    with ExitStack() as cleanup:
        # The workers end first, so that none can stage a file once the others have been cleared away.
        staging = cleanup.enter_context(store.lock(naming_of(request), wait=request.lock_wait, dry_run=request.dry_run))
        state = cleanup.enter_context(closing(SqliteState(state_path_of(request), dry_run=request.dry_run)))
        workers = cleanup.enter_context(open_workers(request.jobs, request.scheduler, request.max_silence))
        workspace = Workspace(
            request,
            now=int(time.time()),
            workers=workers,
            tally=Tally(),
            state=state,
            new_sorter=lambda: cleanup.enter_context(closing(DiskSorter())),
            published_entries=lambda: output.published_entries(),
        )
        output = Output(
            workspace,
            store,
            staging,
            _survey(request, store, codec, workers, FileCache(state, request.cache_control)),
            previous=_previous(request, codec, workers, cleanup),
            kept_copy=_kept_copy(request, codec, workers, state),
            name_in_robots_txt=partial(_name_in_robots_txt, request, state),
            record_changes=lambda changes: _record_changes(request, output.published, changes),
            record_run=partial(record_run, request, store, naming_of(request), state),
        )
        yield output


def look_at_output(request: GenerateRequest, codec: Codec) -> PublishedSet:
    with open_workers(jobs=1) as workers:
        return _survey(request, store_holding(request.output_path), codec, workers, None).published


def _survey(
    request: GenerateRequest, store: ReadableStore, codec: Codec, workers: Workers, memory: FileMemory | None
) -> Survey:
    folder = folder_of(request.output_path)
    neighbours = [name_of(other) for other in request.other_outputs if folder_of(other) == folder]
    return Survey(store, naming_of(request), codec, workers, memory, neighbours)


def _previous(request: GenerateRequest, codec: Codec, workers: Workers, cleanup: ExitStack) -> Previous | None:
    if request.previous is None:
        return None
    location = os.fspath(request.previous)
    is_host_alone = not is_local(location) and location.count("/") == 2
    if is_host_alone or location.endswith("/") or os.path.isdir(os.path.expanduser(location)):
        location = f"{location.rstrip('/')}/{name_of(request.output_path)}"
    is_on_web = is_web_address(location)
    naming = Naming.of((last_segment(location.partition("?")[0]) or "") if is_on_web else name_of(location))

    def stores() -> Iterator[ReadableStore]:
        if not is_on_web:
            yield store_holding(location, silence=request.max_silence)
            return
        from .stores.web import web_stores

        yield from web_stores(location, codec.compress, cleanup)

    return Previous(mask(location), lambda: (Survey(store, naming, codec, workers) for store in stores()), is_on_web)


def _kept_copy(request: GenerateRequest, codec: Codec, workers: Workers, state: SqliteState) -> KeptCopy | None:
    if request.previous is not None or state.fault or not is_local(request.output_path):
        return None
    store = FolderStore(state.path.with_suffix(".published"))
    is_for_built_site = any(directory.pages or directory.dating == "content" for directory in request.directories)
    return KeptCopy(store, Survey(store, naming_of(request), codec, workers), is_for_built_site)


def _name_in_robots_txt(request: GenerateRequest, state: SqliteState, url: str) -> None:
    if request.robots_txt is not None:
        keep_sitemap_line(request.robots_txt, url, remembered_url(state), request.cache_control)
        remember_url(state, url)


def _check_side_file(path: Path, setting: str) -> None:
    try:
        if not (path.exists() and not path.is_file() and not path.is_dir()):
            check_writable(path)
            path.resolve().parent.stat()
    except OSError as error:
        raise PublishError(f"cannot write {path}: {error.strerror}. Correct {setting}.") from error


def _record_changes(request: GenerateRequest, published: PublishedSet, changes: Iterable[ChangeBatch]) -> None:
    assert request.changes_path is not None
    path, site = absolute(request.changes_path), request.name if request.other_outputs else None
    try:
        with path.open("a", encoding="ascii", newline="\n") as file:
            for batch in changes:
                file.writelines(batch.json_lines(site=site, may_announce=published.is_adopted and not request.dry_run))
    except OSError as error:
        raise PublishError(f"the sitemap is done, but its changes did not fit in {path}: {error}.") from error
