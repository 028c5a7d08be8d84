"""What sources, and the use cases that read them, need from the outside."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar, runtime_checkable

if TYPE_CHECKING:
    from concurrent.futures import Future
    from pathlib import Path

    from ..domain.publishing.changes import ChangeBatch
    from ..domain.sitemap.batch import Batch
    from ..domain.tally import Tally
    from .request import GenerateRequest
    from .result import NotifyOutcome

T = TypeVar("T")


class Workers(Protocol):
    jobs: int

    def submit(self, function: Callable[..., T], *arguments: object, urls: int) -> Future[T]:
        """Run a module-level function on picklable arguments.

        `urls` is the rough size of the task. Tasks run inline until enough work has come to repay starting processes.
        """
        ...


class LineSorter(Protocol):
    """Sorts any number of ASCII lines in flat memory."""

    def add(self, lines: list[str]) -> None: ...

    def add_run(self, run: bytes) -> None:
        """Lines that are sorted already, each ending in a newline."""

    def sorted_chunks(self) -> Iterator[list[str]]:
        """Call after the last `add`, as often as needed. No chunk is empty."""
        ...

    def close(self) -> None:
        """Free its memory and its file now, rather than when the run ends."""


class StateFile(Protocol):
    """The site's SQLite file. On a dry run, or with no writable folder, it is a throwaway copy."""

    path: Path
    durable: bool


@dataclass(frozen=True)
class Workspace:
    """What a run lends to its sources."""

    request: GenerateRequest
    now: int
    workers: Workers
    tally: Tally
    state: StateFile
    new_sorter: Callable[[], LineSorter]
    published_entries: Callable[[], Iterator[Batch]]
    """The live set in no particular order, for recovering dates when the state is lost."""
    published_format: int = 0
    """Of the live set; 0 if there is none, or another program wrote it."""


@runtime_checkable
class Source(Protocol):
    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        """Yield entries sorted by URL, once each. Raise `SourceError` rather than end early."""
        ...


class Announcer(Protocol):
    """Tells search engines, through an outbox. Called in this order, under the lock."""

    def settle(self, live: Callable[[], Iterator[Batch]]) -> None:
        """Queue what an interrupted run staged, as far as the live set confirms it, and forget the rest."""

    def stage(self, changes: Iterable[ChangeBatch]) -> None:
        """Record durably, before publishing. Called only when files change; a first run passes no changes.

        Changes of the kinds `UNLISTED` and `WITHHELD` must not be announced, even if an earlier run queued the URL.
        """

    def confirm(self) -> None:
        """Queue what was staged: it is live now."""

    def deliver(self, sitemap_url: str) -> NotifyOutcome:
        """Send what is queued, unless the request is a dry run or holds notifications back."""
        ...
