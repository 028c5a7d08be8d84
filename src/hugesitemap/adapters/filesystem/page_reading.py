"""Reading the files of a tree, on the workers, and only those that changed since the last run."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ...application.ports import Workspace
from ...application.request import DirectoryRequest
from ...application.tasks import results_in_order
from ...domain.built_sites import UrlStyle, is_html
from ...domain.errors import SourceError
from ...domain.sitemap.extensions import pack_flat
from ...domain.web.page import MAX_PAGE_BYTES, why_unlisted
from ..state.pages import TreeTable

_TASK_SIZE = 8_000
"""In the workers' unit, the cost of one walked URL."""
_FILE_COST = 15
_BYTES_PER_URL = 400

File: TypeAlias = tuple[str, str]
"""Its URL as walked, and its path."""


class Facts(NamedTuple):
    digest: str = ""
    reason: str = ""
    """For the tally, if the page is not to be listed."""
    clause: str = ""
    """The same for people."""
    extensions: str = ""
    invalid_alternates: str = ""
    """One a line."""


_VANISHED = Facts(reason="vanished", clause="it vanished during the run")


class FileReader:
    def __init__(self, workspace: Workspace, directory: DirectoryRequest, style: UrlStyle) -> None:
        self._workers = workspace.workers
        self._style = style
        self._settings = zlib.crc32(repr(style).encode())
        self._table = TreeTable(workspace, directory, "pages_files", ("stamp", *Facts._fields))

    def facts(self, files: list[File]) -> dict[str, Facts]:
        """Of the walk's next files, by URL."""
        known = self._table.advance([loc for loc, _ in files])
        facts: dict[str, Facts] = {}
        stale: list[tuple[File, int]] = []
        stamps: dict[str, int] = {}
        for loc, path in files:
            try:
                status = os.stat(path)
            except OSError as error:
                facts[loc] = _missing(path, error)
                continue
            # Reproducible builds give every file the same mtime, but they cannot choose its ctime.
            stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, self._settings))
            row = known.get(loc)
            if row and row[0] == stamp:
                facts[loc] = Facts._make(row[1:])
            else:
                stamps[loc] = stamp
                stale.append(((loc, path), status.st_size))
        for found in results_in_order(self._workers, read_files, self._tasks(stale)):
            facts.update(found)
        self._table.store((loc, (stamp, *facts[loc])) for loc, stamp in stamps.items() if facts[loc] != _VANISHED)
        return facts

    def finish(self) -> None:
        self._table.advance(None)

    def _tasks(self, stale: list[tuple[File, int]]) -> Iterator[tuple[tuple[object, ...], int]]:
        files: list[File] = []
        cost = 0
        for file, size in stale:
            files.append(file)
            cost += _FILE_COST + size // _BYTES_PER_URL
            if cost >= _TASK_SIZE or file is stale[-1][0]:
                yield (files, self._style), cost
                files, cost = [], 0


def read_files(files: list[File], style: UrlStyle) -> dict[str, Facts]:
    return {loc: read_file(loc, path, style) for loc, path in files}


def read_file(loc: str, path: str, style: UrlStyle) -> Facts:
    try:
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            if is_html(path):
                return _page_facts(file.read(min(size, MAX_PAGE_BYTES)), loc, style)
            digest = hashlib.sha256()
            while block := file.read(min(size + 1, 1 << 20)):
                digest.update(block)
            return Facts(digest.hexdigest()[:24])
    except OSError as error:
        return _missing(path, error)


def _page_facts(body: bytes, loc: str, style: UrlStyle) -> Facts:
    from ...domain.sitemap.extension_rules import valid_alternates
    from ..web.html_page import parse_page

    page = parse_page(body, style.listed_url(loc), links=False)
    if not style.pages:
        return Facts(page.digest)
    # A stub at /a/ may well redirect to /a, so only a canonical gets the benefit of every spelling.
    if unlisted := why_unlisted(page, style.spellings(loc) if page.refresh in (None, page.url) else [loc]):
        return Facts(page.digest, *unlisted)
    if not page.alternates:
        return Facts(page.digest)
    # Search engines pair alternates by their exact URLs, so those of this tree must be the ones we list.
    links, dropped = valid_alternates(
        (code, style.listed_url(url) if _is_file_of(url, style) else url) for code, url in page.alternates.items()
    )
    return Facts(page.digest, extensions=pack_flat([links]), invalid_alternates="\n".join(map(ascii, dropped)))


def _is_file_of(url: str, style: UrlStyle) -> bool:
    return url.startswith(style.url_prefix) and "?" not in url


def _missing(path: str, error: OSError) -> Facts:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return _VANISHED
    raise SourceError(
        f"cannot read {path}: {error.strerror}. The published sitemap was left as it is. "
        "Make the file readable, or leave it out with an ignore rule."
    ) from error
