"""A live site as a source."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....application.crawl.findings import batches
from ....application.ports import Workspace
from ....domain.crawl.settings import CrawlSettings
from ....domain.sitemap.batch import Batch
from ....domain.urls import host_of
from .session import Session, Surroundings


class CrawlSource:
    def __init__(self, url: str, **settings: Any) -> None:
        """Takes the keys of `[[site.crawl]]`."""
        self.settings = CrawlSettings(url, **settings)
        self.hosts = (host_of(self.settings.url),)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        with Session(self.settings).crawled(Surroundings.of(workspace)) as frontier:
            yield from batches(frontier)
