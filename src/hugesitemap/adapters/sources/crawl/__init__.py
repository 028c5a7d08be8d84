"""A live site as a source."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from ....application.crawl.findings import batches, fates
from ....application.crawl.session import Session
from ....application.ports import Workspace
from ....application.request import GenerateRequest
from ....application.sources import Fate, SourceFacts
from ....domain.crawl.addresses import Addresses
from ....domain.crawl.settings import CrawlSettings
from ....domain.errors import ConfigurationError
from ....domain.secrets import mask
from ....domain.settings import zone_named
from ....domain.sitemap.batch import Batch
from ....domain.urls import folder_url, host_of
from ...state.database import SqliteState
from ...state.frontier import SqliteFrontier
from .side_files import SideFiles


class CrawlSource:
    def __init__(self, url: str, **settings: Any) -> None:
        """Takes the keys of `[[site.crawl]]`."""
        self.settings = CrawlSettings(url, **settings)

    @property
    def facts(self) -> SourceFacts:
        url = self.settings.url
        listed_as = Addresses(self.settings).to_publish(url)
        return SourceFacts(f"crawl {listed_as}", f"the crawl of {mask(url)}", self.settings.may_be_empty)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        state, crawl = workspace.state.path, zlib.crc32(self.settings.url.encode())
        side_files = SideFiles(state.with_stem(f"{state.stem}-{crawl:08x}"), "")
        return self._batches(workspace, Session(self.settings, jobs=workspace.request.jobs), side_files)

    def fates(self, locs: Sequence[str], workspace: Workspace) -> list[Fate]:
        frontier = SqliteFrontier(SqliteState.of(workspace.state).connection, self.settings.url)
        return fates(self.settings, frontier, locs)

    def standing_folder(self, url: str) -> str | None:
        return None

    def _batches(self, workspace: Workspace, session: Session, side_files: SideFiles) -> Iterator[Batch]:
        from .running import crawled

        request = workspace.request
        self._check_host(request)
        session.max_shrink = None if request.allow_shrink else request.max_shrink
        session.max_silence = request.max_silence
        state, zone = SqliteState.of(workspace.state), zone_named(request.timezone)
        with crawled(
            session, state, workspace.tally, workspace.now, zone, side_files, workspace.published_entries()
        ) as frontier:
            yield from batches(frontier)

    def _check_host(self, request: GenerateRequest) -> None:
        host = host_of(self.settings.public_url)
        twins = (host.removeprefix("www."), f"www.{host}") if self.settings.strip_www else ()
        if not {host, *twins} & {*request.allowed_hosts}:
            base_host = host_of(folder_url(request.base_url, "base_url"))
            raise ConfigurationError(
                f"the crawl would list URLs of {host}, but base_url is on {base_host}. "
                "For a staging site, set list_as to the public address. To list both hosts, add it to allowed_hosts."
            )


class SessionSource(CrawlSource):
    """For one run that a person steers: it can be paused, has a budget, and keeps a log."""

    def __init__(self, session: Session, side_files: SideFiles) -> None:
        super().__init__(**vars(session.settings))
        self._session = session
        self._side_files = side_files

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        self._session.has_output |= any(workspace.published_entries())
        return self._batches(workspace, self._session, self._side_files)
