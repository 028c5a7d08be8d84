"""Tasks that read one published file: what it is, and what it lists."""

from __future__ import annotations

import os
import re
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import timezone
from typing import BinaryIO

from ...application.publishing.store import StoredFile
from ...domain.errors import PublishError, UnreadableSitemapError
from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.dates import newest
from ...domain.sitemap.digests import DIGEST_COMMENT, entries_digest
from ...domain.sitemap.extensions import pack
from ...domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES
from ...domain.sitemap.mark import BLANK_CHECKSUM, FORMAT, MARK, Mark
from ...domain.tally import Tally
from ...domain.urls import origin_of, spell_all
from .libdeflate import crc32

_HEAD_BYTES = 4_096
_EXTENSION_NAMESPACE = re.compile(rb" xmlns:(?!xsi=)")


def inspect(stored: StoredFile) -> SitemapFile:
    xml, is_spelled_right = _contents(stored, MAX_BYTES + 1)
    found = MARK.search(xml, 0, xml.find(b"<loc>"))
    if found and int(found["format"]) > FORMAT:
        raise PublishError(
            f"{stored} has sitemap format {int(found['format'])}, from a newer hugesitemap; this one reads format "
            f"{FORMAT}. Upgrade, or delete the published files to start over."
        )
    mark = Mark.from_fields(found["fields"] or b"") if found else Mark()
    if found and found["checksum"] and is_spelled_right:
        start, end = found.span("checksum")
        checksum = crc32(memoryview(xml)[end:], crc32(xml[:start] + BLANK_CHECKSUM, 0))
        if found["checksum"] == b"%08x" % checksum:
            first, last = (loc_at(xml, at) for at in (xml.index(b"<loc>"), xml.rindex(b"<loc>")))
            file = SitemapFile(stored.name, "intact", mark, bool(mark.children), len(xml), first, last)
            # Format 1 digested the others just as we do.
            if found["format"] == b"1" and (file.is_index or _EXTENSION_NAMESPACE.search(xml, 0, _HEAD_BYTES)):
                del xml
                return _from_format_1(stored, file)
            return file
    del xml
    try:
        return _parsed(stored, SitemapFile(stored.name, "edited" if found else "unmarked", mark))
    except (UnreadableSitemapError, FileNotFoundError):
        return SitemapFile(stored.name, "unreadable", Mark(sources=mark.sources))


def marked_part(stored: StoredFile) -> str | None:
    """What a file's mark calls it; None if it has none that we can read."""
    try:
        found = MARK.search(_contents(stored, _HEAD_BYTES)[0])
    except PublishError:
        return None
    return found and Mark.from_fields(found["fields"] or b"").part


def read_entries(stored: StoredFile, file: SitemapFile) -> Iterator[Batch]:
    """Another tool's URLs and values come respelled, so that they compare with ours."""
    if file.condition == "unreadable":
        return
    digests = _content_digests(stored) if file.mark.contents else {}
    with stored.open() as stream:
        for found in entries_in(stream, str(stored)):
            if batch := found if file.condition == "intact" else _respelled(found):
                if digests:
                    batch.digests = [digests.get(loc, "") for loc in batch.locs]
                yield batch


def entries_in(stream: BinaryIO, name: str) -> Iterator[Batch]:
    from .reader import SitemapReader

    for raw in SitemapReader(stream, name).batches():
        extensions = [pack(nodes) for nodes in raw.extensions] if any(raw.extensions) else None
        yield Batch(raw.locs, raw.lastmods, raw.changefreqs, raw.priorities, extensions)


def _content_digests(stored: StoredFile) -> dict[str, str]:
    xml, _ = _contents(stored, MAX_BYTES)
    return {_unescaped(loc): digest.decode() for loc, digest in DIGEST_COMMENT.findall(xml)}


def _from_format_1(stored: StoredFile, file: SitemapFile) -> SitemapFile:
    digest = entries_digest(PackedBatch.joined([batch.packed() for batch in read_entries(stored, file)]))
    return replace(file, mark=replace(file.mark, digest=digest, format_1_digest=file.mark.digest))


def _respelled(batch: Batch) -> Batch:
    from ...domain.rows.date_column import OrderEvidence
    from ...domain.rows.normaliser import RowRules, normalise
    from ...domain.rows.table import RowTable

    locs = spell_all(batch.locs)
    batch = Batch(locs, *batch.columns[1:]).where(locs)
    if not batch:
        return batch
    # A date that could be read two ways counts as none.
    lastmods = [text if text[:4].isdigit() and text[4:5] == "-" else "" for text in batch.lastmods]
    columns = {"loc": batch.locs, "lastmod": lastmods, "changefreq": batch.changefreqs, "priority": batch.priorities}
    rules = RowRules(origin_of(batch.locs[0]), timezone.utc, int(time.time()), frozenset(), any_host=True)
    respelled = normalise(RowTable("entry", range(len(batch)), columns), rules, Tally(), OrderEvidence())
    respelled.extensions = batch.extensions
    return respelled


def _parsed(stored: StoredFile, file: SitemapFile) -> SitemapFile:
    from .reader import SitemapReader

    with stored.open() as stream:
        is_index = SitemapReader(stream, str(stored)).kind == "sitemapindex"
    count, firsts, lasts, dates = 0, list[str](), list[str](), list[str]()
    lines: list[str] = []
    for batch in read_entries(stored, file):
        count += len(batch)
        firsts.append(min(batch.locs))
        lasts.append(max(batch.locs))
        dates.append(newest(batch.lastmods))
        lines += batch.lines() if count <= MAX_ENTRIES else []
    digest = entries_digest(Batch.from_lines(sorted(lines)).packed())
    mark = replace(file.mark, count=count, digest=digest, newest=newest(dates), children=())
    return replace(file, mark=mark, is_index=is_index, first=min(firsts, default=""), last=max(lasts, default=""))


def _contents(stored: StoredFile, most: int) -> tuple[bytes, bool]:
    """The start of the XML, and whether the file is compressed just as its name says."""
    try:
        with stored.open() as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            data = file.read(min(most, size))
    except FileNotFoundError:
        return b"", False
    if not data.startswith(b"\x1f\x8b"):
        return data, not stored.name.endswith(".gz")
    gunzip = zlib.decompressobj(wbits=31)
    try:
        return gunzip.decompress(data, most), stored.name.endswith(".gz") and gunzip.eof and not gunzip.unused_data
    except zlib.error:
        return b"", False


def loc_at(xml: bytes, at: int) -> str:
    return _unescaped(xml[at + len(b"<loc>") : xml.index(b"</loc>", at)])


def _unescaped(loc: bytes) -> str:
    return loc.decode(errors="replace").replace("&amp;", "&")
