"""The one XML writer. Each file is parsed again, against our schema, before it is staged."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any

from lxml import etree

from ...application.publishing.store import Stage
from ...domain.errors import PublishError
from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.batch import EXTENSIONS, LASTMODS, Batch, PackedBatch, is_constant
from ...domain.sitemap.dates import newest
from ...domain.sitemap.digests import DIGEST_PREFIX
from ...domain.sitemap.extensions import NAMESPACES, escaped_text, packed_as_xml, uses_prefix
from ...domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES, SITEMAP_NAMESPACE
from ...domain.sitemap.mark import BLANK_CHECKSUM, Mark
from ...domain.urls import spell_all
from .libdeflate import crc32, gzip_compress

_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_MOST_BYTES_IN_MEMORY = 8 << 20
_MOST_BYTES_FED = 1 << 20
"""libxml2 refuses over 10 MB at once."""
_AROUND_FIELDS = (
    ("<loc>", "</loc>"),
    (f"<!--{DIGEST_PREFIX}", "-->"),
    *((f"<{name}>", f"</{name}>") for name in ("lastmod", "changefreq", "priority")),
)


def write_file(name: str, stage: Stage | None, mark: Mark, entries: PackedBatch) -> SitemapFile:
    """A task. With nowhere to stage, as on a dry run, it only encodes and validates."""
    if entries.count > MAX_ENTRIES:
        raise _invalid(name, f"it has {entries.count:,} entries, over the limit of {MAX_ENTRIES:,}")
    dates = [newest(text.split("\n")) for text in entries.texts(LASTMODS)]
    mark = replace(mark, newest=newest(dates))
    used: list[str] = []
    for text in entries.texts(EXTENSIONS):
        used += [prefix for prefix in NAMESPACES if prefix not in used and uses_prefix(text, prefix)]
    ends: list[str] = []

    def checked_batches() -> Iterator[Batch]:
        for batch in entries.batches():
            # Stricter than a schema's anyURI, which takes relative URLs and raw spaces, and several times as fast.
            if (spelled := spell_all(batch.locs)) != batch.locs:
                loc = next(loc for loc, right in zip(batch.locs, spelled, strict=True) if loc != right)
                raise _invalid(name, f"{loc!r} is not an absolute, percent-encoded URL")
            ends.extend((batch.locs[0], batch.locs[-1]))
            yield batch

    # A file with images and alternates can weigh 50 MB, which no worker should hold.
    with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as xml:
        size = _spool(name, _validated(name, encode(mark, checked_batches(), used)), xml)
        if size > MAX_BYTES:
            raise _invalid(name, f"it has {size:,} bytes, over the limit of {MAX_BYTES:,}")
        file = SitemapFile(name, "intact", mark, bool(mark.children), size, ends[0], ends[-1])
        if stage:
            stage(io.BytesIO(gzip_compress(xml.read(), mark.level)) if name.endswith(".gz") else xml, file)
    return file


def encode(mark: Mark, batches: Iterable[Batch], prefixes: Sequence[str]) -> Iterator[bytes]:
    """In pieces. The first holds the mark, with its checksum still blank."""
    root, entry, schema = ("sitemapindex", "sitemap", "siteindex") if mark.children else ("urlset", "url", "sitemap")
    namespaces = "".join(f' xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in sorted(prefixes))
    yield (
        f"<?xml version='1.0' encoding='UTF-8'?>\n<!--{mark.comment()}-->\n"
        f'<{root} xmlns="{SITEMAP_NAMESPACE}"{namespaces} xmlns:xsi="{_XSI}" '
        f'xsi:schemaLocation="{SITEMAP_NAMESPACE} {SITEMAP_NAMESPACE}/{schema}.xsd">\n'
    ).encode()
    for batch in batches:
        yield _entries(entry, batch).encode()
    yield f"</{root}>\n".encode()


def _spool(name: str, pieces: Iterator[bytes], file: IO[bytes]) -> int:
    """Fills in the checksum, rewinds the file, and returns its size."""
    head, checksum, size = next(pieces), 0, 0
    try:
        for piece in chain([head], pieces):
            size += file.write(piece)
            checksum = crc32(piece, checksum)
        file.seek(head.rindex(b"crc32=" + BLANK_CHECKSUM) + len(b"crc32="))
        file.write(b"%08x" % checksum)
        file.seek(0)
    except OSError as error:
        raise PublishError(
            f"cannot keep {name} in {gettempdir()}: {error.strerror}. The published sitemap was left as it is. "
            "Free some space, or set TMPDIR."
        ) from error
    return size


def _entries(tag: str, batch: Batch) -> str:
    """One a line. Joining whole columns with their tags is several times as fast as serialising elements."""
    fields = (batch.locs, batch.digests, batch.lastmods, batch.changefreqs, batch.priorities)
    columns: list[list[str]] = []
    markup = f"<{tag}>"
    for (opening, closing), values in zip(_AROUND_FIELDS, fields, strict=True):
        if is_constant(values):
            markup += values[0] and opening + escaped_text(values[0]) + closing
        elif all(values):
            columns += [[markup + opening] * len(values), _escaped(values)]
            markup = closing
        else:
            columns += [[markup] * len(values), [value and opening + value + closing for value in _escaped(values)]]
            markup = ""
    if any(batch.extensions):
        columns += [[markup] * len(batch), list(map(packed_as_xml, batch.extensions))]
        markup = ""
    columns.append([f"{markup}</{tag}>\n"] * len(batch))
    pieces = [""] * (len(columns) * len(batch))
    for position, column in enumerate(columns):
        pieces[position :: len(columns)] = column
    return "".join(pieces)


def _escaped(values: list[str]) -> list[str]:
    text = "".join(values)
    if "<" in text or ">" in text:
        return list(map(escaped_text, values))
    return [value.replace("&", "&amp;") for value in values] if "&" in text else values


class _KeepNothing:
    def close(self) -> None:
        pass


@cache
def _schema() -> etree.XMLSchema:
    return etree.XMLSchema(file=str(Path(__file__).with_name("schema") / "sitemap.xsd"))


def _validated(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
    target: Any = _KeepNothing()
    parser = etree.XMLParser(target=target, schema=_schema())
    try:
        for piece in pieces:
            for start in range(0, len(piece), _MOST_BYTES_FED):
                parser.feed(piece[start : start + _MOST_BYTES_FED])
            yield piece
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _invalid(name, error.msg) from None
    # With a target, lxml logs what breaks the schema and does not raise.
    for error in parser.feed_error_log.filter_from_errors():
        raise _invalid(name, error.message)


def _invalid(name: str, problem: str) -> PublishError:
    return PublishError(
        f"{name} would be invalid: {problem}. The published sitemap was left as it is. Correct that entry."
    )
