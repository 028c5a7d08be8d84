"""Every finding, as a row of CSV."""

from __future__ import annotations

import shutil
from pathlib import Path

from ...domain.secrets import mask
from ...domain.validation.codes import CODES
from ...domain.validation.findings import Example
from .listing_formats import csv_rows

_COLUMNS = ("code", "severity", "url", "source", "detail")
_ROWS_AT_ONCE = 500


class FindingsFile:
    def __init__(self, path: Path, *, header: bool) -> None:
        self.path = path
        self._file = path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        self._held: list[tuple[str, ...]] = [_COLUMNS] if header else []

    def write(self, code: str, example: Example) -> None:
        self._held.append((code, CODES[code].severity, mask(example.url), mask(example.place), mask(example.detail)))
        if len(self._held) >= _ROWS_AT_ONCE:
            self._flush()

    def take_rows_of(self, other: Path) -> None:
        self._flush()
        with other.open(encoding="utf-8", newline="") as rows:
            shutil.copyfileobj(rows, self._file)
        other.unlink()

    def close(self) -> None:
        self._flush()
        self._file.close()

    def _flush(self) -> None:
        if self._held:
            rows, self._held = self._held, []
            self._file.write(csv_rows([list(column) for column in zip(*rows, strict=True)]))
