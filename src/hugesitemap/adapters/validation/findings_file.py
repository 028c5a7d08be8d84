"""Every finding, as a row of CSV."""

from __future__ import annotations

import csv
import shutil
from pathlib import Path

from ...domain.secrets import mask
from ...domain.validation.codes import CODES
from ...domain.validation.findings import Example
from .listing_formats import cells

COLUMNS = ("code", "severity", "url", "source", "detail")


class FindingsFile:
    def __init__(self, path: Path, *, header: bool) -> None:
        self.path = path
        self._file = path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        self._rows = csv.writer(self._file, lineterminator="\n")
        if header:
            self._rows.writerow(COLUMNS)

    def write(self, code: str, example: Example) -> None:
        texts = [mask(text) for text in (example.url, example.place, example.detail)]
        self._rows.writerow([code, CODES[code].severity, *cells(texts)])

    def take_rows_of(self, other: Path) -> None:
        with other.open(encoding="utf-8", newline="") as rows:
            shutil.copyfileobj(rows, self._file)
        other.unlink()

    def close(self) -> None:
        self._file.close()
