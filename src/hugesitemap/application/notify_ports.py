"""What notification needs from the outside."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from ..domain.notify import Answer
from ..domain.publishing.changes import ChangeBatch
from ..domain.sitemap.batch import Batch
from ..domain.wording import counted


class Backlog(NamedTuple):
    urls: int = 0
    since: int = 0
    """When the oldest was queued."""


class Pending(NamedTuple):
    urls: int = 0
    """For IndexNow."""
    recipients: tuple[str, ...] = ()
    """The names of those that have yet to get the sitemap's address."""
    since: int = 0
    """When the oldest of all these was queued."""
    unsettled: bool = False
    """A run has staged more, and did not live to queue it."""

    def phrases(self) -> list[str]:
        urls = [f"{counted(self.urls, 'URL')} for IndexNow"] if self.urls else []
        unsettled = ["the changes of a run that could not queue them yet"] if self.unsettled else []
        return [*urls, *(f"the sitemap for {name}" for name in self.recipients), *unsettled]


class Outbox(Protocol):
    """Each method is one transaction, and raises `PublishError` when it cannot be stored."""

    @property
    def durable(self) -> bool: ...

    @property
    def loss(self) -> str:
        """A sentence, if an earlier queue was found damaged. It stays until `forget_loss`."""
        ...

    def forget_loss(self) -> None: ...

    def stage(self, changes: Iterable[ChangeBatch]) -> None: ...

    def is_staged(self) -> bool: ...

    def release(self, due: Sequence[str], *, queue_urls: bool, live: Iterable[Batch] | None = None) -> None:
        """Queue what is staged, or only what `live` confirms of it. If anything went live, set the `due` marks."""

    def enqueue(self, locs: Iterable[str]) -> None: ...

    def backlog(self) -> Backlog: ...

    def queued(self, after: str) -> Iterator[str]:
        """In order."""
        ...

    def remove(self, locs: Iterable[str]) -> None: ...

    def clear(self) -> None: ...

    def mark(self, name: str) -> int:
        """A time, or 0 when unset. The name may hold secrets."""
        ...

    def set_mark(self, name: str, value: int) -> None: ...

    def save(self) -> None:
        """Make all this outlast the machine, if the outbox is one that travels."""


class Recipient(Protocol):
    """A service that is told the sitemap's address."""

    name: str
    identity: str
    """The same from run to run. May hold secrets."""

    def submit(self, sitemap_url: str) -> Answer: ...


class KeyFiles(Protocol):
    """The files by which IndexNow checks that a host is ours."""

    @property
    def urls(self) -> Sequence[str]: ...

    def place(self) -> dict[str, str]:
        """Returns advice on each one that is left to the user, by URL."""
        ...

    def remove_others(self, was_ours: Callable[[str], object]) -> list[str]:
        """Delete those of earlier settings, and return their URLs."""
        ...
