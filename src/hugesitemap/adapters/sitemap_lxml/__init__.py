"""Sitemap files: bytes to entries and back, with lxml."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from ...application.publishing.output import Output
    from ...application.publishing.store import Stage
    from ...application.publishing.survey import Codec
    from ...application.request import GenerateRequest
    from ...domain.publishing.published import PublishedSet, SitemapFile
    from ...domain.sitemap.batch import PackedBatch
    from ...domain.sitemap.mark import Mark


def write_sitemap(*, request: GenerateRequest) -> AbstractContextManager[Output]:
    """The `write_sitemap` port: opens the request's output for one run."""
    from ..site_output import open_output

    return open_output(request, _codec())


def read_published(request: GenerateRequest) -> PublishedSet:
    """What lies at the output now. It takes no lock, and changes nothing."""
    from ..site_output import look_at_output

    return look_at_output(request, _codec())


def _codec() -> Codec:
    from ...application.publishing.survey import Codec
    from .comparison import differing_stretches
    from .inspection import inspect, marked_part, read_entries
    from .libdeflate import gzip_compress

    return Codec(inspect, marked_part, read_entries, _write_file, gzip_compress, differing_stretches)


def _write_file(name: str, stage: Stage | None, mark: Mark, entries: PackedBatch) -> SitemapFile:
    """Imports lxml only in a process that has something to write."""
    from . import writer

    return writer.write_file(name, stage, mark, entries)
