"""Opens a sitemap of any format: XML, a feed, or text with one URL a line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, count
from typing import IO

from ....domain.sitemap.limits import MAX_ENTRY_BYTES
from ....domain.sitemap.mark import MARK
from ....domain.validation.raw import Flaw, RawBatch, SitemapFormat
from ...decoding import NotTextError, decoded, start_of_text
from . import SitemapReader
from .sitemap_bytes import SitemapBytes

_URL_LINE = re.compile(r"(?:^|[\r\n])[ \t]*https?://", re.IGNORECASE)
_ROOT = re.compile(r"<(?:urlset|sitemapindex|rss|feed)\b")


@dataclass(frozen=True)
class OpenSitemap:
    kind: SitemapFormat
    source: SitemapBytes
    batches: Callable[[], Iterator[RawBatch]]

    @property
    def is_index(self) -> bool:
        return self.kind == "sitemapindex"

    @property
    def is_ours(self) -> bool:
        return MARK.search(self.source.head) is not None


def open_sitemap(stream: IO[bytes], name: str) -> OpenSitemap:
    """Raises `UnreadableSitemapError`, at once or from `batches`."""
    source = SitemapBytes(stream, name)
    start, encoding = start_of_text(source.head)
    if not start or start.startswith("<") or _ROOT.search(start, 0, 4096):
        reader = SitemapReader(source, name)
        return OpenSitemap(reader.kind, source, reader.batches)
    if not _URL_LINE.search(start):
        cause = "it is not XML, and no line starts with http:// or https://"
        raise source.html_or(source.refusal("not-a-sitemap", cause))
    return OpenSitemap("text", source, partial(_lines, source, encoding))


def _text(source: SitemapBytes) -> Iterator[str]:
    try:
        yield from decoded(source.chunks())
    except NotTextError as error:
        raise source.refusal("encoding", f"it holds bytes that are not {error.encoding}", error.line) from None


def _lines(source: SitemapBytes, encoding: str) -> Iterator[RawBatch]:
    if encoding != "UTF-8":
        yield RawBatch(flaws=[Flaw("encoding", 1, f"it is {encoding}")], file=source.name)
    rest, first_line, entries = "", 1, 0
    for piece in chain(_text(source), ["\n"]):
        text, newline, rest = (rest + piece).rpartition("\n")
        if len(rest) > MAX_ENTRY_BYTES:
            raise source.refusal("oversized", f"a line is over {MAX_ENTRY_BYTES:,} bytes long", first_line)
        texts = list(map(str.strip, text.split("\n"))) if text.strip() else []
        if locs := list(filter(None, texts)):
            entries += len(locs)
            source.admit(entries)
            absent = [""] * len(locs)
            lines = list(compress(count(first_line), texts))
            yield RawBatch(locs, absent, absent[:], absent[:], [()] * len(locs), lines, file=source.name)
        first_line += text.count("\n") + len(newline)
