"""Keeping one `Sitemap:` line current in a robots.txt."""

from __future__ import annotations

import re

_SITEMAP_LINE = re.compile(rb"(?i)((?:\xef\xbb\xbf)?)([ \t]*sitemap[ \t]*:[ \t]*)([^\s#]*)(.*)", re.S)


def with_sitemap_line(robots: bytes, url: str, earlier_url: str | None) -> bytes:
    """Lines for other sitemaps, and all other bytes, stay as they are."""
    ours = {_essence(each.encode()) for each in (url, earlier_url or url)}
    lines = robots.splitlines(keepends=True)
    found = False
    for at, line in enumerate(lines):
        if (parts := _SITEMAP_LINE.match(line)) and _essence(parts[3]) in ours:
            lines[at] = b"" if found else parts[1] + parts[2] + url.encode() + parts[4]
            found = True
    if not found:
        newline = line_end[0] if (line_end := re.search(rb"\r\n?|\n", robots)) else b"\n"
        lines += [newline] if robots and not robots.endswith((b"\r", b"\n")) else []
        lines.append(b"Sitemap: " + url.encode() + newline)
    return b"".join(lines)


def _essence(url: bytes) -> bytes:
    return re.sub(rb"^https?://|\.gz$", b"", url)
