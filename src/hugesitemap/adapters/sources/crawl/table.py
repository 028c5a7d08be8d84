"""A crawl's pages as CSV."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator

from ....domain.crawl.records import ListedPage

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA_STARTS = tuple("=+-@")


class _Echo:
    def write(self, line: str) -> bytes:
        return line.encode()


def csv_lines(pages: Iterable[ListedPage]) -> Iterator[bytes]:
    line = csv.writer(_Echo()).writerow
    yield line(["URL", "Title", "Canonical URL", "Type"])
    for page in pages:
        title = _CONTROLS.sub("", page.title).strip()
        as_text = f"'{title}" if title.startswith(_FORMULA_STARTS) else title
        yield line([page.loc, as_text, page.canonical or page.loc, page.kind])
