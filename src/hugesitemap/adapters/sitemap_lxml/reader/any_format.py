"""Opens a sitemap of any format: XML, or text with one URL a line."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, compress, count
from typing import BinaryIO

from ....domain.sitemap.limits import MAX_ENTRY_BYTES
from ....domain.validation.raw import RawBatch
from . import SitemapReader
from .unpacking import SitemapBytes

_URL_LINE = re.compile(rb"^[ \t]*https?://", re.IGNORECASE | re.MULTILINE)


class TextSitemapReader:
    kind = "text"

    def __init__(self, source: SitemapBytes) -> None:
        self.source = source

    def batches(self) -> Iterator[RawBatch]:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
        rest, first_line, entries = "", 1, 0
        for chunk in chain(self.source.chunks(), [b"\n"]):
            try:
                text, newline, rest = (rest + decoder.decode(chunk)).rpartition("\n")
            except UnicodeDecodeError as error:
                line = first_line + error.object.count(b"\n", 0, error.start)
                raise self.source.refusal("encoding", "it holds bytes that are not UTF-8", line) from None
            if len(rest) > MAX_ENTRY_BYTES:
                raise self.source.refusal("oversized", f"a line is over {MAX_ENTRY_BYTES:,} bytes long", first_line)
            texts = list(map(str.strip, text.split("\n"))) if text.strip() else []
            if locs := list(filter(None, texts)):
                entries += len(locs)
                self.source.admit(entries)
                absent = [""] * len(locs)
                lines = list(compress(count(first_line), texts))
                yield RawBatch(locs, absent, absent[:], absent[:], [()] * len(locs), lines)
            first_line += text.count("\n") + len(newline)


def open_sitemap(stream: BinaryIO, name: str) -> SitemapReader | TextSitemapReader:
    source = SitemapBytes(stream, name)
    start = source.head.removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"<" not in start[:4]:
        raise source.refusal("encoding", "it is UTF-16")
    if not start or b"<" in start[:4] or b"<urlset" in start[:4096] or b"<sitemapindex" in start[:4096]:
        return SitemapReader(source, name)
    if not _URL_LINE.search(start):
        cause = "it is not XML, and no line starts with http:// or https://"
        raise source.html_or(source.refusal("not-a-sitemap", cause))
    return TextSitemapReader(source)
