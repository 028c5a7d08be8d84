"""`lastmod = "content"`: a date moves only when the content does.

A run that stored its dates may yet fail, so the published set decides which of them count.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...application.ports import Workspace
from ...application.request import DirectoryRequest
from ...domain.built_sites import UrlStyle
from ...domain.sitemap.dates import seconds_of, utc_text
from ..state.pages import DateLookup, TreeTable


class _Dated(NamedTuple):
    digest: str
    lastmod: str
    earlier_digest: str = ""
    earlier_lastmod: str = ""
    """The last version known to have been published, in case this one never is."""


class ContentDates:
    def __init__(self, workspace: Workspace, directory: DirectoryRequest, style: UrlStyle) -> None:
        self._workspace = workspace
        self._style = style
        self._table = TreeTable(workspace, directory, "pages_dates", _Dated._fields)
        self._had_no_state = self._table.is_empty()
        self._recovered = False
        self._lookup = DateLookup(self._published_dates)

    def dates(self, locs: list[str], mtimes: list[str], digests: list[str]) -> list[str]:
        """Of the walk's next entries. One with no digest gets no date."""
        known = self._table.advance(locs, keep=self._is_published)
        dates: list[str] = []
        updates: list[tuple[str, _Dated]] = []
        for loc, mtime, digest in zip(locs, mtimes, digests, strict=True):
            row = known.get(loc)
            if digest and not (row and row[0] == digest):
                row = self._changed(loc, digest, mtime, _Dated._make(row)) if row else self._new(loc, digest, mtime)
                updates.append((loc, row))
            dates.append(row[1] if row and digest else "")
        self._table.store(updates)
        return dates

    def finish(self) -> None:
        self._table.advance(None, keep=self._is_published)
        if self._had_no_state and self._recovered:
            self._workspace.tally.warnings.append(
                f'lastmod = "content" has no record of {self._style.url_prefix}, so its published dates stay, even '
                "where a page has changed since. If this recurs, set state_dir to a folder that lasts."
            )

    def close(self) -> None:
        self._lookup.close()

    def _new(self, loc: str, digest: str, mtime: str) -> _Dated:
        published = self._published(loc)
        self._recovered |= bool(published)
        return _Dated(digest, published or mtime)

    def _changed(self, loc: str, digest: str, mtime: str, last: _Dated) -> _Dated:
        published = self._published(loc)
        live = last[:2] if published == last.lastmod else last[2:]
        if live == (digest, published):
            return _Dated(*live)
        before = seconds_of(published or last.lastmod)
        # A copy or a reproducible build may give new content an old mtime.
        lastmod = mtime if seconds_of(mtime) > before else utc_text(max(self._workspace.now, before + 1))
        return _Dated(digest, lastmod, *live)

    def _published(self, loc: str) -> str | None:
        return self._lookup.get(self._style.listed_url(loc))

    def _is_published(self, loc: str) -> bool:
        """Its file is gone, but this run may be refused for that very reason, and the file may come back."""
        return self._published(loc) is not None

    def _published_dates(self) -> Iterator[tuple[str, str]]:
        prefix = self._style.url_prefix
        for batch in self._workspace.published_entries():
            yield from (pair for pair in zip(batch.locs, batch.lastmods, strict=True) if pair[0].startswith(prefix))
