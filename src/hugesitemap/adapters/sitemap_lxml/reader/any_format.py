"""Opens a sitemap of any format: XML, a feed, or text with one URL a line."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, count
from typing import IO, Any

import webencodings

from ....domain.sitemap.limits import MAX_ENTRY_BYTES
from ....domain.sitemap.mark import MARK
from ....domain.validation.raw import Flaw, RawBatch, SitemapFormat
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
    start: str = webencodings.decode(source.head, "utf-8")[0].lstrip()
    if not start or "<" in start[:2] or _ROOT.search(start, 0, 4096):
        reader = SitemapReader(source, name)
        return OpenSitemap(reader.kind, source, reader.batches)
    if not _URL_LINE.search(start):
        cause = "it is not XML, and no line starts with http:// or https://"
        raise source.html_or(source.refusal("not-a-sitemap", cause))
    return OpenSitemap("text", source, partial(_lines, source))


def _lines(source: SitemapBytes) -> Iterator[RawBatch]:
    if source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield RawBatch(flaws=[Flaw("encoding", 1, "it is UTF-16")], file=source.name)
    decoder: Any = webencodings.IncrementalDecoder("utf-8", errors="strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest, first_line, entries = "", 1, 0
    for chunk in chain(source.chunks(), [b""]):
        try:
            decoded = decoder.decode(chunk, final=not chunk).replace("\ufeff", "") + ("" if chunk else "\n")
        except UnicodeDecodeError as error:
            line = first_line + error.object.count(b"\n", 0, error.start)
            raise source.refusal("encoding", "it holds bytes that are not UTF-8", line) from None
        text, newline, rest = (rest + newlines.decode(decoded)).rpartition("\n")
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
