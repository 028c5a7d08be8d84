"""A live site as a source."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....application.crawl.findings import batches
from ....application.crawl.session import Session
from ....application.ports import Workspace
from ....application.sources import SourceFacts
from ....domain.crawl.settings import CrawlSettings
from ....domain.secrets import mask
from ....domain.settings import zone_named
from ....domain.sitemap.batch import Batch
from ....domain.urls import host_of
from ...state.database import SqliteState
from .side_files import SideFiles


class CrawlSource:
    def __init__(self, url: str, **settings: Any) -> None:
        """Takes the keys of `[[site.crawl]]`."""
        self.settings = CrawlSettings(url, **settings)
        self.hosts = (host_of(self.settings.url),)

    @property
    def facts(self) -> SourceFacts:
        url = self.settings.url
        return SourceFacts(f"crawl {url}", f"the crawl of {mask(url)}", self.settings.may_be_empty, self.hosts)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        return self._batches(workspace, Session(self.settings), None)

    def _batches(self, workspace: Workspace, session: Session, side_files: SideFiles | None) -> Iterator[Batch]:
        from .running import crawled

        state, zone = SqliteState.of(workspace.state), zone_named(workspace.request.timezone)
        with crawled(
            session, state, workspace.tally, workspace.now, zone, workspace.published_entries, side_files
        ) as frontier:
            yield from batches(frontier)


class SessionSource(CrawlSource):
    """For one run that a person steers: it can be paused, has a budget, and keeps a log."""

    def __init__(self, session: Session, side_files: SideFiles | None) -> None:
        super().__init__(**vars(session.settings))
        self._session = session
        self._side_files = side_files

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        self._session.has_output |= any(workspace.published_entries())
        return self._batches(workspace, self._session, self._side_files)
