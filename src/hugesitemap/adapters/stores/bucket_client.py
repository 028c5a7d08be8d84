"""The requests that we make of a bucket, through obstore, which also retries them."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from ...application.publishing.store import Version
from ...domain.errors import ConfigurationError
from ...domain.locations import BucketPlace
from ...domain.secrets import mask
from .bucket_access import CREDENTIALS_REMEDY, VARIABLE_PREFIXES, Access, access_to, is_on, library
from .bucket_failures import BucketError, failure, is_missing_bucket, no_conditional_writes

T = TypeVar("T")

DEFAULT_SILENCE = 600.0
RETRIES = 8
FIRST_PAUSE = timedelta(milliseconds=100)
_STORES = {"s3": "S3Store", "gs": "GCSStore", "az": "AzureStore"}
_CHUNK_BYTES = 1 << 20
_PAGE_KEYS = 1_000


class ChangedError(Exception):
    """The object is not the version that a conditional write named."""


class OddKeyError(Exception):
    """obstore fails a whole page of a listing for one key with `//`, `..` or a control character in it."""


class Download(NamedTuple):
    version: Version
    attributes: Mapping[str, str]
    chunks: Iterator[bytes]


class Bucket:
    """Threads may share it. Every failure is a `BucketError`, but for those that a method names."""

    def __init__(self, place: BucketPlace, silence: float = DEFAULT_SILENCE) -> None:
        self.root = place._replace(key="")
        self.silence = silence
        variables = tuple(pair for pair in os.environ.items() if pair[0].startswith((*VARIABLE_PREFIXES, "HOME")))
        self.access = _access(place.scheme, variables)
        self._store = _connected(self.root, silence, variables)
        self._errors = library("obstore.exceptions")

    def place(self, key: str) -> BucketPlace:
        return self.root._replace(key=key)

    def get(self, key: str, *, head: bool = False) -> Download:
        """Raises `FileNotFoundError`."""
        result = self._ask("read", key, lambda: self._store.get(key, options={"head": head}))
        return Download(_version(result.meta), result.attributes, self._each("read", key, result, _chunks))

    def version(self, key: str) -> Version | None:
        with suppress(FileNotFoundError):
            return self.get(key, head=True).version
        return None

    def read(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return b"".join(self.get(key).chunks)
        return None

    def put(self, key: str, content: bytes, attributes: Mapping[str, str] | None = None) -> str:
        """Returns the new tag."""
        return self._put(key, content, attributes, "overwrite")

    def replace(self, key: str, tag: str | None, content: bytes, attributes: Mapping[str, str] | None = None) -> str:
        """Write only over the version `tag`, or with None only where nothing is. Raises `ChangedError`."""
        try:
            return self._put(key, content, attributes, "create" if tag is None else self._condition(key, tag))
        except (ChangedError, FileNotFoundError):
            with suppress(FileNotFoundError):
                found = self.get(key)
                # A write whose answer was lost is sent again, and then fails against itself.
                if found.version.size == len(content) and b"".join(found.chunks) == content:
                    return found.version.tag
                if found.version.tag == tag:
                    raise no_conditional_writes(self.root) from None
            raise ChangedError from None

    def refuses_to_create(self, key: str, content: bytes) -> bool:
        try:
            self._put(key, content, None, "create")
        except ChangedError:
            return True
        return False

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._ask("delete", key, lambda: self._store.delete(key))

    def pages(self, folder: str, after: str) -> Iterator[list[tuple[str, Version]]]:
        """Keys lose a slash at either end, and some services ignore `after`. Raises `OddKeyError`."""

        def stream(store: Any) -> Any:
            return store.list(folder or None, offset=after or None, chunk_size=_PAGE_KEYS)

        for page in self._each("list", folder, self._store, stream):
            yield [(each["path"], _version(each)) for each in page]

    def _condition(self, key: str, tag: str) -> dict[str, str]:
        if self.root.scheme != "gs":
            return {"e_tag": f'"{tag}"'}
        # Google compares generations, which its listings leave out.
        meta = self._ask("read", key, lambda: self._store.head(key))
        if _version(meta).tag != tag:
            raise ChangedError
        return {"e_tag": meta["e_tag"], "version": meta["version"]}

    def _put(self, key: str, content: bytes, attributes: Mapping[str, str] | None, mode: object) -> str:
        def put() -> Any:
            return self._store.put(key, content, attributes=attributes, mode=mode, use_multipart=False)

        return _tag(self._ask("write", key, put))

    def _each(self, action: str, key: str, source: Any, start: Callable[[Any], Iterator[T]]) -> Iterator[T]:
        stream = self._ask(action, key, lambda: start(source))
        while (item := self._ask(action, key, lambda: next(stream, None))) is not None:
            yield item

    def _ask(self, action: str, key: str, request: Callable[[], T]) -> T:
        errors = self._errors
        try:
            return _interruptibly(request)
        except (errors.AlreadyExistsError, errors.PreconditionError):
            raise ChangedError from None
        except (errors.InvalidPathError, ValueError):
            if action == "list":
                raise OddKeyError from None
            raise BucketError(
                f"cannot {action} {str(self.place(key))!r}: a key may hold no '//', '..' or control character. "
                "Correct it."
            ) from None
        except (errors.BaseError, OSError, NotImplementedError) as error:
            answer = str(error).partition("\n\nDebug source")[0]
            if isinstance(error, FileNotFoundError) and action in ("read", "delete") and not is_missing_bucket(answer):
                raise FileNotFoundError(str(self.place(key))) from None
            if action == "write" and ("status code: 501" in answer or isinstance(error, NotImplementedError)):
                raise no_conditional_writes(self.root) from None
            raise failure(action, self.place(key), answer) from None


@lru_cache(maxsize=8)
def _access(scheme: str, _variables: object) -> Access:
    return access_to(scheme)


@lru_cache(maxsize=32)
def _connected(root: BucketPlace, silence: float, variables: object) -> Any:
    """One pool of connections for each bucket, for as long as the environment stays the same."""
    store_class, access = getattr(library("obstore.store"), _STORES[root.scheme]), _access(root.scheme, variables)
    is_plain = any(value.startswith("http://") for value in access.config.values())
    try:
        return store_class(
            root.bucket,
            config=access.config,
            credential_provider=access.aws_credentials and access.fresh_aws_keys,
            client_options={
                "allow_http": is_plain or is_on("AZURE_STORAGE_USE_EMULATOR"),
                "read_timeout": timedelta(seconds=silence),
                "timeout": timedelta(days=1),
            },
            retry_config={
                "max_retries": RETRIES,
                "retry_timeout": timedelta(seconds=min(silence, 60)),
                "backoff": {"init_backoff": FIRST_PAUSE, "max_backoff": 40 * FIRST_PAUSE, "base": 3},
            },
        )
    except (library("obstore.exceptions").BaseError, ValueError, OSError) as error:
        cause = mask(str(error).partition("\n")[0].rpartition(" error: ")[2])
        raise ConfigurationError(f"cannot use {root}: {cause}. {CREDENTIALS_REMEDY[root.scheme]}") from None


def _interruptibly(request: Callable[[], T]) -> T:
    """obstore waits where Python cannot act on a signal."""
    if threading.current_thread() is not threading.main_thread():
        return request()
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(request())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer.result()


def _chunks(result: Any) -> Iterator[bytes]:
    return map(bytes, result.stream(min_chunk_size=_CHUNK_BYTES))


def _tag(answer: Any) -> str:
    # Azure quotes a tag in a header, and not in a listing.
    return (answer["e_tag"] or "").strip('"')


def _version(meta: Any) -> Version:
    return Version(_tag(meta), meta["size"], meta["last_modified"].timestamp())
