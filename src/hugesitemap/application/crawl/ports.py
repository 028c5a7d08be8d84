"""What a crawl needs from the outside."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Protocol

from ...domain.crawl.health import Symptom
from ...domain.crawl.records import Earlier, Entry, Link, ListedPage, Settled, Visit
from ...domain.validation.raw import RawBatch
from ...domain.web.page import Page
from ...domain.web.response import Response


class Client(Protocol):
    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        max_bytes: int = ...,
        wanted: Callable[[Response], bool] | None = None,
        file: IO[bytes] | None = None,
    ) -> Response:
        """Raises `FetchError`, and follows no redirect."""
        ...


class FoundSitemap(Protocol):
    @property
    def is_index(self) -> bool: ...

    @property
    def is_ours(self) -> bool: ...

    def batches(self) -> Iterator[RawBatch]: ...


class Readers(Protocol):
    user_agent: str
    backlog: int
    """Pages that another process is reading. Their connections are free meanwhile."""
    on_backlog: Callable[[], object]

    async def page(self, response: Response, url: str) -> Page: ...

    def format_1_digest(self, response: Response, title: str) -> str:
        """What a state of format 1 would hold for the page."""
        ...

    def scratch_file(self) -> IO[bytes]: ...

    def sitemap(self, file: IO[bytes], url: str) -> FoundSitemap:
        """Raises `UnreadableSitemapError`, also from `batches`."""
        ...


class Frontier(Protocol):
    """The URLs of this run, once each by key, and the records of all runs. Nothing lasts until `save`."""

    origin: str | None
    """Where the start page was served. None until it and the sitemaps have been read."""

    fingerprint: str
    """Of the settings of the last run; empty if there was none."""
    ended: bool
    fetched_at: int
    """When the last page was."""

    def begin(self, fingerprint: str, *, refetch: bool) -> None:
        """Forget the last run's URLs. With `refetch`, no request of this run is conditional."""

    def compare_with(self, published: Iterable[tuple[str, Entry]]) -> None:
        """Call first in each run, with each entry's key. With none, what the last crawl listed stands in for them."""

    def end(self) -> None:
        """The next run starts anew."""

    def save(self) -> None: ...

    def add(self, links: Iterable[Link]) -> None: ...

    def queued(self, most: int) -> list[Link]:
        """The shallowest first. A link stays queued until it is settled."""
        ...

    def settle(self, key: str, visit: Visit, target_key: str) -> None: ...

    def earlier(self, key: str) -> Earlier: ...

    def published_urls(self) -> Iterator[str]: ...

    def count_published(self) -> int: ...

    def has_met_a_page_as_published(self) -> bool: ...

    def commonest_symptom(self) -> Symptom | None:
        """Among published pages. Being gone is no symptom, nor is a failure through which a page keeps its entry."""
        ...

    def doubtful(self, *, requeue: bool = False) -> int:
        """Counts the published pages that are now broken, or share a new content or target with another."""
        ...

    def requeue_suspects(self, digest: str, target_key: str) -> None:
        """All that failed, redirected or changed, or have this digest. The page they were sent to is forgotten."""

    def count_details(self, detail: str) -> int: ...

    def wake_dormant(self) -> bool: ...

    def count_queued(self) -> int: ...

    def count_met(self) -> int: ...

    def counts(self) -> dict[str, int]:
        """By outcome."""
        ...

    def find(self, key: str) -> Settled | None: ...

    def settled_as(self, outcome: str) -> Iterator[Settled]: ...

    def met(self) -> Iterator[Settled]:
        """Every URL of this run, by key."""
        ...

    def never_fetched(self) -> Iterator[Settled]: ...

    def pages(self) -> Iterator[Page]:
        """Those that this run has read."""
        ...

    def overrule(self, key: str, outcome: str, *, problem: str = "", dropped: str = "") -> None: ...

    def excuse(self, key: str) -> None:
        """Its failure is no broken link, if only a view of it led there."""

    def examples(self, outcome: str, most: int) -> list[Link]: ...

    def problems(self, most: int) -> list[tuple[str, str, str]]:
        """The URL, what went wrong, and a page that links to it."""
        ...

    def dropped(self) -> Iterator[tuple[str, Sequence[str]]]:
        """A URL, and the reasons for which values were left out of its entry."""
        ...

    def warn(self, warning: str) -> None: ...

    def warnings(self) -> list[str]: ...

    def listed(self) -> Iterator[ListedPage]:
        """Sorted by URL."""
        ...


@dataclass
class Monitor:
    """Shared with another thread, which may set the two switches and read the figures at any time."""

    paused: bool = False
    stopping: bool = False
    counts: dict[str, int] = field(default_factory=dict[str, int])
    queued: int | None = None
    """Counted only while it is not None, as counting takes time."""
    latest: str = ""
    """The last line of the log."""
    write_log: Callable[[str], object] | None = None

    def stop(self) -> None:
        self.stopping = True

    def log(self, line: str) -> None:
        self.latest = line
        if self.write_log:
            self.write_log(line)
