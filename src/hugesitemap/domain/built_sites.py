"""Which files of a built site are pages, and under which URL each is listed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .errors import ConfigurationError
from .leftovers import INDEX_SCRIPT, SCRIPT_ENDINGS

HTML_ENDINGS = (".html", ".htm", ".xhtml")
_PAGE_ENDINGS = (*HTML_ENDINGS, ".pdf", *(f".{ending}" for ending in SCRIPT_ENDINGS))
"""A script gets this far only if the user has taken it back from the built-in rules."""
INDEX_NAMES = ("index.html", "index.htm", INDEX_SCRIPT)

_SITE_ROOTS = ("", "[a-z][a-z]/", "[a-z][a-z][-_]*/", "latest/", "stable/", "dev/", "v[0-9]*/", "[0-9]*.[0-9x]/")
"""The tree's own, and those of its languages and versions. Deeper down, 404.html may be a page about that status."""
ERROR_PAGE_PATTERNS = (
    *(f"/{root}{name}" for root in _SITE_ROOTS for name in ("404.html", "404/index.html")),
    *("/404.htm", "/403.html", "/500.html", "/502.html", "/503.html", "/50x.html", "/500/index.html"),
    *("/404.[a-z][a-z].html", "/_not-found.html", "/_not-found/index.html", "/200.html"),
)
PAGE_FOLDER_PATTERNS = tuple(f"![!.]*.{ending}/" for ending in ("log", "dump", "key", "sql", "save"))
"""A manual has pages such as /console.log/. Where only pages are listed, a real dump in such a folder is not."""


class UrlStyle:
    """A `loc` is a file's URL as walked, with nothing stripped."""

    def __init__(self, url_prefix: str, *, pages: bool, strip_extensions: Sequence[str]) -> None:
        self.url_prefix = url_prefix
        self.pages = pages
        given = [strip_extensions] if isinstance(strip_extensions, str) else strip_extensions
        self.endings = tuple(sorted(map(_ending, given), key=len, reverse=True))
        folded = [f"index{ending}" for ending in self.endings] + list(INDEX_NAMES if pages else ())
        self._index_endings = tuple(f"/{name}" for name in folded)

    def __repr__(self) -> str:
        return f"UrlStyle({self.url_prefix!r}, pages={self.pages}, strip_extensions={self.endings})"

    def listed_url(self, loc: str) -> str:
        """Unless the page's canonical says otherwise."""
        if loc.endswith(self._index_endings):
            return loc[: loc.rindex("/") + 1]
        return _stripped(loc, self.endings)

    def spellings(self, loc: str) -> tuple[str, ...]:
        """Every URL by which a page may mean itself."""
        url, bare = self.listed_url(loc), _stripped(loc, (*self.endings, *HTML_ENDINGS))
        return url, loc, bare, url.removesuffix("/"), f"{bare}/"

    def locs_behind(self, url: str) -> list[str]:
        """Of the files that may be listed as `url`."""
        endings = (*self.endings, *(HTML_ENDINGS if self.pages else ()))
        stem = url.removesuffix("/")
        return [*(stem + ending for ending in (*self._index_endings, *endings)), url]

    def prefix_that_fits(self, loc: str, canonical: str) -> str:
        """The `url` under which the tree would have to be served for the canonical to be the page's own, or ""."""
        for spelling in self.spellings(loc):
            path = spelling[len(self.url_prefix) - 1 :]
            if path and canonical.endswith(path) and (prefix := canonical[: -len(path)]).count("/") >= 2:
                return f"{prefix}/"
        return ""


def is_html(loc: str) -> bool:
    return loc[-6:].lower().endswith(HTML_ENDINGS)


def is_page(loc: str) -> bool:
    return loc[-6:].lower().endswith(_PAGE_ENDINGS)


def _stripped(loc: str, endings: Sequence[str]) -> str:
    for ending in endings:
        # Without its ending, a name such as "..html" would mean a folder.
        if loc.endswith(ending) and not (stem := loc[: -len(ending)]).endswith(("/", "/.", "/..")):
            return stem
    return loc


def _ending(extension: str) -> str:
    found = re.fullmatch(r"\*?\.?([A-Za-z0-9_-]+(?:\.[A-Za-z0-9_-]+)*)", extension.strip())
    if not found:
        raise ConfigurationError(f'strip_extensions holds {extension!r}. Give file extensions, such as [".html"].')
    return f".{found[1]}"
