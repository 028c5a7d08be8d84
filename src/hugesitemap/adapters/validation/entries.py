"""The entries of a sitemap, an index or a feed, wherever it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from typing import IO

from ...application.validate.listing import SetReader
from ...domain.errors import SourceError
from ...domain.locations import is_local
from ...domain.validation.places import Place
from ...domain.validation.raw import RawBatch, ReaderWarnings, RefusedFileError
from ..sitemap_lxml.reader.any_format import OpenSitemap, open_sitemap
from .session import ReadingSession, no_room


def listed_entries(
    target: str,
    warn: Callable[[str], None],
    *,
    stream: IO[bytes] | None = None,
    headers: Mapping[str, str] | None = None,
    user_agent: str | None = None,
) -> Generator[RawBatch]:
    """`stream` is the target, if that is open already. `warn` hears of what was mended or passed over."""
    warnings = ReaderWarnings(warn)
    with ReadingSession(target, headers, user_agent) as session:
        files = session.files_at(target)

        @contextmanager
        def open_place(place: Place) -> Generator[OpenSitemap]:
            if stream and not place.parent:
                sitemap = open_sitemap(stream, place.name)
                if sitemap.is_index and is_local(target) and not os.path.isfile(place.name):
                    raise SourceError(f"{target} holds a sitemap index. Give its path or URL, to find its children by.")
                yield sitemap
                return
            path, _ = files.fetch(place)
            try:
                with open_file(path, place.name) as sitemap:
                    yield sitemap
            finally:
                files.release(path)

        try:
            yield from map(warnings.watch, SetReader(files, open_place).batches())
        except OSError as error:
            raise no_room(error) from error


@contextmanager
def open_file(path: str, name: str) -> Generator[OpenSitemap]:
    try:
        stream = open(path, "rb")  # noqa: SIM115 - only a failure to open is a finding
    except OSError as error:
        raise RefusedFileError(name, "unreadable", error.strerror or str(error)) from error
    with stream:
        yield open_sitemap(stream, name)
