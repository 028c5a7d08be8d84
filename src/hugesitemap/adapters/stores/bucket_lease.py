"""A bucket's lock: an object that its holder keeps rewriting, and that anyone may take over once that stops."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from itertools import count

from ...domain.errors import SitemapError, TryAgainError
from .bucket_client import Bucket, ChangedError
from .bucket_failures import no_conditional_writes

LEASE_SECONDS = 30.0
_HEADERS = {"Content-Type": "text/plain", "Cache-Control": "no-store"}


class Lease:
    def __init__(self, bucket: Bucket, key: str) -> None:
        # A request that hangs for longer is of no use to a lease.
        self._bucket, self._key = Bucket(bucket.root, min(bucket.silence, LEASE_SECONDS / 2)), key
        self._holder = os.urandom(16).hex().encode()
        self._writes = count()
        self._tag: str | None = None
        self._written_at = 0.0
        self._is_lost = False
        self._writing = threading.Lock()
        self._ended = threading.Event()

    def is_free(self) -> bool:
        """Only looks, and so must trust this machine's clock."""
        version = self._bucket.version(self._key)
        return version is None or time.time() - version.modified > LEASE_SECONDS

    def take(self) -> bool:
        """Call `release` afterwards, whatever comes of this."""
        if not self._write(None):
            held = self._bucket.version(self._key)
            if held and self._service_time() - held.modified <= LEASE_SECONDS:
                return False
            if not self._write(held and held.tag):
                return False
        # Some services take the condition and ignore it.
        if not self._bucket.refuses_to_create(self._key, self._holder):
            raise no_conditional_writes(self._bucket.root)
        threading.Thread(target=self._keep, daemon=True).start()
        return True

    def check(self, *, ask_the_service: bool = False) -> None:
        """Raise unless the lease is ours, with half of its time to go."""
        self._renew_after(LEASE_SECONDS / 2)
        if self._is_lost or (ask_the_service and not self._is_ours()):
            self._is_lost = True
            raise TryAgainError(
                f"this run lost its lock, {self._bucket.place(self._key)}, and stopped: it was held up for so long "
                "that another took over, or the lock was deleted. Run it again."
            )

    def release(self) -> None:
        self._ended.set()
        # If it cannot be deleted, it expires.
        with suppress(SitemapError), self._writing:
            if self._tag is not None and self._is_ours():
                self._bucket.delete(self._key)
            self._is_lost = True

    def _keep(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 12):
            with suppress(SitemapError):
                self._renew_after(LEASE_SECONDS / 4)

    def _renew_after(self, seconds: float) -> None:
        with self._writing:
            if not self._is_lost and time.monotonic() - self._written_at > seconds and not self._write(self._tag):
                # A renewal may have arrived although it seemed to fail.
                found = self._bucket.version(self._key)
                self._is_lost = not (found and self._is_ours() and self._write(found.tag))

    def _write(self, over: str | None) -> bool:
        started = time.monotonic()
        with suppress(ChangedError):
            # A tag may be a digest, so no two writes have the same content.
            content = b"%s %d\n" % (self._holder, next(self._writes))
            self._tag, self._written_at = self._bucket.replace(self._key, over, content, _HEADERS), started
            return True
        return False

    def _is_ours(self) -> bool:
        return (self._bucket.read(self._key) or b"").startswith(self._holder)

    def _service_time(self) -> float:
        """The clock that dated the lease. Ours may be minutes away from it."""
        key = f"{self._key}-clock"
        self._bucket.put(key, b"", _HEADERS)
        version = self._bucket.version(key)
        self._bucket.delete(key)
        return version.modified if version else 0
