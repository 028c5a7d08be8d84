"""What the values of the column `loc` stand for."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..urls import host_of, spell_all

URL_START = re.compile(r'[\s\u200b"]*(https?:/)?/', re.IGNORECASE)
"""A value that cannot be taken for a title or the name of a column."""

_PLACEHOLDERS = {"NULL", "null", "None", "N/A", "n/a", "NaN", "nan", "-", "\\N", "URL", "Total", "TOTAL", "undefined"}
_SCHEMES = ("https://", "http://")
_SURE_STARTS = ("/", *_SCHEMES)
_CONTROLS = "\t\r\n\0\1"
_BETWEEN_URLS = " ,;|"
_SEVERAL_URLS = re.compile(rf"[^?]*[{_BETWEEN_URLS}]https?://|.* https?://")
"""A query may well hold a list of URLs, though not with spaces."""
_SLUGS = re.compile(r"\w[\w-]*(?:/[^\s:]*)?")
_NO_PATH = r"(?i)(mailto|tel|javascript|data|urn|https?):|[a-z]:\\|sep=.?$"
"""Not every colon ends a scheme: wiki titles have them too."""
_NO_PAGE = "http://"
"""No URL parser accepts it."""


class Locs(NamedTuple):
    spelled: list[str]
    """"" for what is no URL."""
    absolute: int
    """How many were given with their scheme."""
    are_words: list[bool]
    """Which were given with no slash at all. Empty if none was."""


def read_locs(texts: list[str], base: str, hosts: Collection[str]) -> Locs:
    joined = "".join(texts)
    if any(map(joined.__contains__, _CONTROLS)):
        # A URL parser deletes some of these, and would so glue two cells or lines into one address.
        texts = [_NO_PAGE if re.search(f"[{_CONTROLS}]", each.strip()) else each for each in texts]
    if any(sign in joined and f"{sign}http" in joined for sign in _BETWEEN_URLS):
        texts = [_NO_PAGE if _SEVERAL_URLS.match(each.strip()) else each for each in texts]
    if "\u200b" in joined or ("#" in joined and " #" in joined):
        texts = [each.partition(" #")[0].strip("\u200b ") for each in texts]  # A remark, or what pasting leaves.
    least, greatest = min(texts, default=""), max(texts, default="")
    for start in _SURE_STARTS:
        if least.startswith(start) and greatest.startswith(start):
            return Locs(spell_all(texts, base), len(texts) if start in _SCHEMES else 0, [])
    references = [text if text.startswith(_SURE_STARTS) else _reference(text.strip(), base, hosts) for text in texts]
    are_words = ["/" not in text for text in texts]
    absolute = sum(["://" in text for text in texts])
    return Locs(spell_all(references, base), absolute, are_words if any(are_words) else [])


def _reference(text: str, base: str, hosts: Collection[str]) -> str:
    """What a value that starts with neither a slash nor a scheme stands for; `_NO_PAGE` if for none."""
    if _SLUGS.fullmatch(text) and text not in _PLACEHOLDERS:
        return base + text
    first = text.partition("/")[0].lower()
    if text.startswith("/") or first in ("http:", "https:"):
        return text if not first or text[len(first) :].startswith("//") else _NO_PAGE
    own_domain = "." + host_of(base).removeprefix("www.")
    if first in hosts or f".{first}".endswith(own_domain) or (first.startswith("www.") and first.count(".") > 1):
        return "//" + text
    is_prose = " " in text and not re.search(r"\.\w{2,5}$", text[-6:])
    if (
        is_prose
        or not text.strip("-+|*")
        or text in _PLACEHOLDERS
        or text[0] in "#<{[\"'=`"
        or "://" in text.partition("?")[0]
    ):
        return _NO_PAGE
    return _NO_PAGE if re.match(_NO_PATH, text) else base + text
