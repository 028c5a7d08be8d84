"""Sitemap files on disk, read and written with lxml."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from ...application.publishing.output import Output
    from ...application.request import GenerateRequest


def write_sitemap(*, request: GenerateRequest) -> AbstractContextManager[Output]:
    """The `write_sitemap` port: opens the request's output for one run."""
    from ..stores.output import open_output

    return open_output(request)
