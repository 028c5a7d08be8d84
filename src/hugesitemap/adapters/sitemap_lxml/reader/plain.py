"""A shortcut for the stretches that make up most large sitemaps, several times faster than building their tree.

It accepts only ASCII entries with bare tags in schema order, which are well-formed and valid by their very shape.
On anything else it declines, and lxml reads the stretch.
"""

from __future__ import annotations

import re
from itertools import accumulate, repeat
from typing import Any

from ....domain.validation.raw import RawBatch

_PLAIN_BYTES = bytes(range(0x20, 0x7F)).replace(b"]", b"") + b"\t\n"
"""Without `]`, because `]]>` may not stand in XML text."""
_VALUE = r"([^<\s][^<]*)(?<!\s)"
_LASTMOD, _CHANGEFREQ, _PRIORITY = (
    rf"(?:<{tag}>{_VALUE}</{tag}>\s*|)" for tag in ("lastmod", "changefreq", "priority")
)
_DIGEST = r"(?:<!--c:\w+-->|)"
"""Where our own files keep a page's content digest."""
# Most entries end early, and trying that first saves a fifth of the time.
_ENTRY = re.compile(
    rf"<url>\s*<loc>{_VALUE}</loc>(?:</url>|{_DIGEST}\s*{_LASTMOD}(?:</url>|{_CHANGEFREQ}{_PRIORITY}</url>))", re.ASCII
)


def plain_entries(stretch: bytes, first_line: int) -> RawBatch | None:
    """`stretch` starts between two entries, on `first_line`."""
    if b"\r" in stretch:
        stretch = stretch.replace(b"\r\n", b"\n")
    if stretch.translate(None, _PLAIN_BYTES):
        return None
    text = stretch.decode("ascii")
    if "&" in text:
        if text.count("&") != text.count("&amp;"):
            return None
        text = text.replace("&amp;", "&")
    if not _ENTRY.match(text.lstrip()):
        return None
    parts: list[Any] = _ENTRY.split(text)
    if "".join(parts[0::5]).strip():
        return None
    locs, count = parts[1::5], len(parts) // 5
    if text.count("\n") == count == parts[0:-1:5].count("\n"):
        lines = list(range(first_line + 1, first_line + 1 + count))
    else:
        lines = list(accumulate(map(str.count, text.split("<url>"), repeat("\n")), initial=first_line))[1:-1]
    return RawBatch(locs, _filled(parts[2::5]), _filled(parts[3::5]), _filled(parts[4::5]), [()] * count, lines)


def _filled(column: list[Any]) -> list[str]:
    if all(column):
        return column
    return [text or "" for text in column] if any(column) else [""] * len(column)
