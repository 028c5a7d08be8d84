"""A folder in a bucket as the home of a published set.

Files are staged on the local disk. So nothing that the guard refuses is ever in a public bucket, and each file goes
live by one upload, which every service makes atomic. Each carries its description, so that a run need not download it.
"""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import tempfile
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO, TypeVar

from ...application.publishing.store import Stage, Staging, Store, Version
from ...domain.errors import PublishError, TryAgainError
from ...domain.locations import BucketPlace
from .bucket_client import Bucket, ChangedError, OddKeyError
from .bucket_lease import Lease
from .description import described, description_of
from .folder import LocalFile
from .lock import wait_for_lock

if TYPE_CHECKING:
    from ...domain.publishing.commit import Step
    from ...domain.publishing.naming import Naming
    from ...domain.publishing.published import SitemapFile

T = TypeVar("T")
R = TypeVar("R")

_CONTENT_TYPES = {".gz": "application/gzip", ".txt": "text/plain; charset=utf-8", ".json": "application/json"}
_METADATA = "hugesitemap"
_MOST_METADATA = 1_900
"""S3 allows 2 KB. A file with a longer description is downloaded instead."""
_MOST_REQUESTS = 16
_UPLOAD_BYTES = 48 << 20
"""In memory at once, unless two files are more."""
_SMALL_BYTES = 1 << 20


@dataclass(frozen=True)
class BucketFile:
    place: BucketPlace
    silence: float

    @property
    def name(self) -> str:
        return self.place.key.rpartition("/")[2]

    def __str__(self) -> str:
        return str(self.place)

    def open(self) -> BinaryIO:
        download = Bucket(self.place, self.silence).get(self.place.key)
        with ExitStack() as on_failure:
            try:
                is_large = download.version.size > _SMALL_BYTES
                file = on_failure.enter_context(tempfile.TemporaryFile()) if is_large else io.BytesIO()
                file.writelines(download.chunks)
                file.seek(0)
            except OSError as error:
                raise _no_room(self.name, error) from error
            on_failure.pop_all()
            return file


class BucketStore(Store):
    def __init__(self, folder: BucketPlace, cache_control: str | None, silence: float) -> None:
        """The key of `folder` is empty, or ends in a slash."""
        self.bucket, self.prefix = Bucket(folder, silence), folder.key
        self._cache_control = cache_control
        self._lease: Lease | None = None
        self.seen: dict[str, Version] = {}
        """A run replaces only the versions that it knows of."""
        self.wrongly_cached: set[str] = set()

    def file(self, name: str) -> BucketFile:
        return BucketFile(self.bucket.place(self.prefix + name), self.bucket.silence)

    def version(self, name: str) -> Version | None:
        return self.bucket.version(self.prefix + name)

    def list(self, naming: Naming) -> dict[str, Version | None]:
        start = self.prefix + naming.stem
        try:
            keys = dict(self._keys_through_obstore(start))
        except OddKeyError:
            keys = dict(self._keys(start))
        self.seen = {name: version for key, version in keys.items() if naming.fits(name := key[len(self.prefix) :])}
        return dict(self.seen)

    def names_ending(self, ending: str) -> Iterator[str]:
        return (key[len(self.prefix) :] for key, _ in self._keys(self.prefix) if key.endswith(ending))

    def recall(self, names: Sequence[str]) -> Mapping[str, SitemapFile]:
        return {file.name: file for file in _in_parallel(self._recalled, names, _MOST_REQUESTS) if file}

    def read(self, name: str) -> bytes | None:
        return self.bucket.read(self.prefix + name)

    def write(self, name: str, content: bytes) -> None:
        self.check_lease()
        self.bucket.put(self.prefix + name, content, self.headers_for(name))

    def delete(self, name: str) -> None:
        self.check_lease()
        self.bucket.delete(self.prefix + name)

    @contextmanager
    def lock(self, naming: Naming, *, wait: float = 0, dry_run: bool = False) -> Generator[Staging]:
        lease = Lease(self.bucket, self.prefix + naming.side_file("lock"))
        with ExitStack() as cleanup:
            cleanup.callback(lease.release)
            wait_for_lock(lease.is_free if dry_run else lease.take, str(self.file(naming.entry_point)), wait, pause=1)
            self._lease = None if dry_run else lease
            cleanup.callback(setattr, self, "_lease", None)
            yield _BucketStaging(self, naming, cleanup)

    def check_lease(self, *, ask_the_service: bool = False) -> None:
        if self._lease:
            self._lease.check(ask_the_service=ask_the_service)

    def headers_for(self, name: str) -> dict[str, str]:
        # A .gz file is served as it is: with Content-Encoding, some clients would unpack it and others not.
        headers = {"Content-Type": _CONTENT_TYPES.get(os.path.splitext(name)[1], "application/xml")}
        if name.startswith("."):
            return {"Content-Type": "application/octet-stream", "Cache-Control": "no-store"}
        return headers | ({"Cache-Control": self._cache_control} if self._cache_control else {})

    def _recalled(self, name: str) -> SitemapFile | None:
        with suppress(FileNotFoundError, ValueError, zlib.error):
            version, attributes, _ = self.bucket.get(self.prefix + name, head=True)
            if self._cache_control not in (None, attributes.get("Cache-Control")):
                self.wrongly_cached.add(name)
            size, _, description = zlib.decompress(b64decode(attributes.get(_METADATA, ""))).decode().partition(" ")
            file = described(description)
            # Metadata can follow a copy to another name, or outlast an edit.
            return file if file and (file.name, int(size)) == (name, version.size) else None
        return None

    def _keys_through_obstore(self, start: str) -> Iterator[tuple[str, Version]]:
        """Spares a run the import of a second HTTP client."""
        for page in self.bucket.pages(self.prefix, start[:-1]):
            yield from ((key, version) for key, version in page if key.startswith(start))
            if page and page[-1][0][: len(start)] > start:
                return

    def _keys(self, start: str) -> Iterator[tuple[str, Version]]:
        from .bucket_listing import Lister

        with Lister(self.bucket) as lister:
            for page in lister.pages(start, recursive=False):
                yield from page


class _BucketStaging:
    def __init__(self, store: BucketStore, naming: Naming, cleanup: ExitStack) -> None:
        self._store, self._cleanup = store, cleanup
        account = [store.bucket.access.config.get(setting) for setting in ("endpoint", "account_name")]
        site = os.fsencode(f"{account} {store.file(naming.stem + naming.suffix)}")
        self._folder_prefix = f"hugesitemap-{hashlib.sha256(site).hexdigest()[:16]}-"
        self._folder: Path | None = None
        self._staged: dict[str, Path] = {}

    def stage(self, name: str, staged_as: str) -> Stage:
        try:
            self._folder = self._folder or self._new_folder()
        except OSError as error:
            raise _no_room(name, error) from error
        self._staged[staged_as] = self._folder / os.urandom(8).hex()
        return partial(_stage_file, self._staged[staged_as], name)

    def staged(self, staged_as: str) -> LocalFile:
        return LocalFile(self._staged[staged_as])

    def check(self, staged: Sequence[str]) -> None:
        self._store.check_lease(ask_the_service=bool(staged))
        if not all(self._staged[each].exists() for each in staged):
            raise PublishError(
                f"staged files are missing from {self._folder}, so the published sitemap was left as it is. "
                "Set TMPDIR to a folder that nothing else cleans, and that every worker shares."
            )

    def apply(self, steps: Sequence[Step]) -> Mapping[str, Version]:
        largest = max((self._staged[step.staged_as].stat().st_size for step in steps if step.staged_as), default=1)
        _in_parallel(self._take_step, steps, min(_MOST_REQUESTS, max(2, _UPLOAD_BYTES // largest)))
        return self._store.seen

    def refresh(self, files: Sequence[SitemapFile]) -> Mapping[str, Version]:
        for file in files:
            if file.name in self._store.wrongly_cached and (content := self._store.read(file.name)):
                self._upload(file.name, content, _metadata(len(content), file))
        return self._store.seen

    def _take_step(self, step: Step) -> None:
        if step.staged_as is None:
            self._store.delete(step.name)
            self._store.seen.pop(step.name, None)
        else:
            path = self._staged[step.staged_as]
            self._upload(step.name, path.read_bytes(), path.with_suffix(".metadata").read_text())

    def _upload(self, name: str, content: bytes, metadata: str) -> None:
        store = self._store
        store.check_lease()
        before = store.seen.get(name)
        attributes = store.headers_for(name) | ({_METADATA: metadata} if metadata else {})
        try:
            # The condition stops a run that stalls, and loses its lease, between that check and this write.
            tag = store.bucket.replace(store.prefix + name, before and before.tag, content, attributes)
        except ChangedError:
            raise TryAgainError(f"something else wrote {store.file(name)} during this run. Run it again.") from None
        store.seen[name] = Version(tag, len(content), 0)
        store.wrongly_cached.discard(name)

    def _new_folder(self) -> Path:
        for left_by_a_killed_run in Path(tempfile.gettempdir()).glob(f"{self._folder_prefix}*"):
            shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix=self._folder_prefix))
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder


def _stage_file(path: Path, name: str, content: IO[bytes], file: SitemapFile | None) -> None:
    try:
        with path.open("wb") as staged:
            shutil.copyfileobj(content, staged)
            path.with_suffix(".metadata").write_text(_metadata(staged.tell(), file))
    except OSError as error:
        raise _no_room(name, error) from error


def _metadata(size: int, file: SitemapFile | None) -> str:
    text = b64encode(zlib.compress(f"{size} {description_of(file)}".encode())).decode() if file else ""
    return text if len(text) <= _MOST_METADATA else ""


def _no_room(name: str, error: OSError) -> PublishError:
    return PublishError(
        f"cannot keep {name} in {tempfile.gettempdir()}: {error.strerror}. The published sitemap was left as it is. "
        "Set TMPDIR to a folder that has room, and that every worker shares."
    )


def _in_parallel(function: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
