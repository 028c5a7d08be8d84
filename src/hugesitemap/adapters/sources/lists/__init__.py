"""Lists of URLs: text, tables, JSON, workbooks, sitemaps and feeds, from a file, an address or a program."""

from __future__ import annotations

import io
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Any

from ....application.ports import Workspace
from ....application.request import absolute
from ....application.rows import changed_rows, sorted_rows
from ....application.sources import RowChanges, SourceFacts
from ....domain.errors import SourceError
from ....domain.locations import is_local, is_web_address
from ....domain.rows.fetching import pending_records
from ....domain.rows.settings import FORMATS, ListSettings
from ....domain.rows.table import PendingRows
from ....domain.secrets import mask
from ....domain.settings import StrPath
from ....domain.sitemap.batch import Batch
from ....domain.tally import Tally
from ...decoding import start_of_text
from ...unpacking import DamagedGzipError, Unpacked
from .opening import open_command, open_location
from .text import text_blocks, text_pieces

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""Of a zip file, and of the older container that an xls file or a workbook with a password is."""


class ListSource:
    def __init__(
        self,
        path: StrPath | None = None,
        format: str | None = None,
        encoding: str | None = None,
        date_format: str | None = None,
        columns: Mapping[str, str] | Sequence[str] | None = None,
        **keys: Any,
    ) -> None:
        """Takes the keys of `[[site.list]]`."""
        self.settings = settings = ListSettings(path, format, encoding, date_format, columns, **keys)
        given = os.fspath(path or "")
        self._location = str(absolute(given)) if is_local(given) and given not in ("", "-") else given
        # A query string or an argument may be a secret, and a folder may move.
        shown = mask(given.partition("?")[0] if is_web_address(given) else given)
        self._file_name = PurePath(shown).name.lower().removesuffix(".gz")
        if settings.command:
            self._name = f"the command {PurePath(settings.command[0]).name}"
            identity = " ".join(PurePath(word).name for word in settings.command[:2] if not word.startswith("-"))
        else:
            self._name, identity = "standard input" if given == "-" else shown, self._file_name
        self.facts = SourceFacts(f"list:{identity}:{settings.sheet or ''}", self._name, settings.may_be_empty)

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        pending = self.pending_rows(workspace.tally, workspace.request.max_silence)
        return sorted_rows(pending, workspace, self.settings.date_format)

    def row_changes(self, workspace: Workspace) -> RowChanges:
        pending = self.pending_rows(workspace.tally, workspace.request.max_silence)
        return changed_rows(pending, workspace, self.settings.date_format)

    def pending_rows(self, tally: Tally, silence: float) -> Generator[PendingRows]:
        name, command = self._name, self.settings.command
        try:
            with (
                open_command(command, name, silence)
                if command
                else open_location(self._location, name, silence) as file
            ):
                yield from self._read(Unpacked(file), tally)
        except DamagedGzipError as error:
            raise SourceError(f"cannot read {name}: {error}. Export it again.") from None
        except OSError as error:
            raise SourceError(
                f"cannot read {name}: {error.strerror or error}. Correct the path, or the file's permissions."
            ) from error

    def _read(self, stream: Unpacked, tally: Tally) -> Iterator[PendingRows]:
        name, settings = self._name, self.settings
        kind = FORMATS[settings.format.lower()] if settings.format else self._format_of(stream.start)
        if kind == "xlsx":
            from .workbook import workbook_rows

            return workbook_rows(stream, name, settings, tally)
        if kind == "xml":
            from .sitemap import sitemap_rows

            return sitemap_rows(
                name if self._location in ("", "-") else self._location, io.BufferedReader(stream), tally
            )
        return self._read_text(text_pieces(stream, name, settings.encoding or "utf-8"), kind, tally)

    def _format_of(self, start: bytes) -> str | None:
        """None leaves it to the text. So does `.txt`, which spreadsheets give to tables with tabs."""
        if start.startswith(_WORKBOOK_STARTS):
            return "xlsx"
        if start_of_text(start)[0].startswith("<"):
            return "xml"
        kind = FORMATS.get(PurePath(self._file_name).suffix[1:])
        return None if kind == "txt" else kind

    def _read_text(self, pieces: Iterator[str], kind: str | None, tally: Tally) -> Iterator[PendingRows]:
        name, renamed = self._name, self.settings.renamed
        first = next((piece for piece in pieces if piece.strip()), "")
        if not first:
            if not self.settings.may_be_empty:
                tally.warnings.append(f"{name} is empty. If it should hold URLs, check what writes it.")
            return iter(())
        pieces, sign = chain([first], pieces), first.lstrip()[0]
        if kind == "json" or (kind is None and sign in "{["):
            from .json_rows import array_items, json_lines

            if sign == "[":
                return pending_records(array_items(pieces, name), f"{name}, item", renamed)
            return json_lines(text_blocks(pieces, name), name, renamed)
        from .table import text_rows

        return text_rows(text_blocks(pieces, name), name, kind, self.settings, tally)
