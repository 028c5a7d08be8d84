"""Under which URL a file of a built site is listed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .errors import ConfigurationError

HTML_ENDINGS = (".html", ".htm", ".xhtml")
PAGE_ENDINGS = (*HTML_ENDINGS, ".pdf")
INDEX_NAMES = ("index.html", "index.htm")


class UrlStyle:
    def __init__(self, url_prefix: str, *, pages: bool, strip_extensions: Sequence[str]) -> None:
        self.url_prefix = url_prefix
        self.pages = pages
        given = [strip_extensions] if isinstance(strip_extensions, str) else strip_extensions
        self._endings = tuple(sorted(map(_ending, given), key=len, reverse=True))
        folded = [f"index{ending}" for ending in self._endings] + list(INDEX_NAMES if pages else ())
        self._index_endings = tuple(f"/{name}" for name in folded)

    def __repr__(self) -> str:
        return f"UrlStyle({self.url_prefix!r}, pages={self.pages}, strip_extensions={self._endings})"

    @property
    def renames(self) -> bool:
        return bool(self._index_endings)

    def listed_url(self, loc: str) -> str:
        if loc.endswith(self._index_endings):
            return loc[: loc.rindex("/") + 1]
        return self._stripped(loc)

    def spellings(self, loc: str) -> tuple[str, ...]:
        """Every URL by which a file may mean itself."""
        url = self.listed_url(loc)
        return loc, self._stripped(loc), url, url.removesuffix("/")

    def _stripped(self, loc: str) -> str:
        for ending in self._endings:
            # Without its ending, a name such as "..html" would mean a folder.
            if loc.endswith(ending) and not (stem := loc[: -len(ending)]).endswith(("/", "/.", "/..")):
                return stem
        return loc


def is_html(loc: str) -> bool:
    return loc[-6:].lower().endswith(HTML_ENDINGS)


def is_page(loc: str) -> bool:
    return loc[-6:].lower().endswith(PAGE_ENDINGS)


def _ending(extension: str) -> str:
    found = re.fullmatch(r"\*?\.?([A-Za-z0-9_-]+(?:\.[A-Za-z0-9_-]+)*)", extension.strip())
    if not found:
        raise ConfigurationError(f'strip_extensions holds {extension!r}. Give file extensions, such as [".html"].')
    return f".{found[1]}"
