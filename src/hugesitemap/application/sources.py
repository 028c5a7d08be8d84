"""What the pipeline asks of a source. Only `Source` is required; the other roles are for those that can play them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

if TYPE_CHECKING:
    from ..domain.sitemap.batch import Batch
    from .ports import Workspace


class SourceFacts(NamedTuple):
    identity: str
    """The same on every machine and from run to run. Only its hash is published, so it may hold private text."""
    label: str
    """For messages, with no secret: "the query on shop"."""
    may_be_empty: bool = False
    hosts: tuple[str, ...] = ()
    """Those that its own settings name."""
    section: str = ""
    """The section that takes all its entries, whatever the sections' expressions say."""


@runtime_checkable
class Described(Protocol):
    @property
    def facts(self) -> SourceFacts: ...


class Fate(Enum):
    """Why a published URL is no longer listed."""

    GONE = "gone"
    """It counts for the guard, and is announced."""
    UNLISTED = "unlisted"
    """It is still there, and a filter leaves it out. It counts for the guard, and is not announced."""
    WITHHELD = "withheld"
    """It should never have been public. It neither counts for the guard nor is announced."""


@runtime_checkable
class Witness(Protocol):
    """A source that can tell what became of URLs under it. Asked after its batches have ended."""

    def fates(self, locs: Sequence[str], workspace: Workspace) -> list[Fate]:
        """Of sorted URLs. `GONE` for those that it knows nothing about."""
        ...

    def standing_folder(self, url: str) -> str | None:
        """The path of the folder that is served at `url`, if that still exists."""
        ...


class RowChanges(NamedTuple):
    """Each is sorted by URL. Read `saved` first."""

    saved: Iterator[Batch]
    deleted: Iterator[list[str]]
    named: Iterable[list[str]] = ()
    """URLs that must be listed, by rows that say nothing of their values, as lines of `--changes` do."""


@runtime_checkable
class ChangeFeed(Protocol):
    """A source that can also list only what changed."""

    read_up_to: str | None
    """Its own clock, as W3C text in UTC, from just before it last began to read. None without `changes_sql`."""

    def changes(self, workspace: Workspace, since: str) -> RowChanges | None:
        """`since` is an earlier `read_up_to`. None without `changes_sql`."""
        ...
