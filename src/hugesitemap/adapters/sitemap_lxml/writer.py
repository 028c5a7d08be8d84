"""The one XML writer. Each file is parsed again, against our schema, before it is staged."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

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

    xml = encode(mark, checked_batches(), used)
    file = SitemapFile(name, "intact", mark, bool(mark.children), len(xml), ends[0], ends[-1])
    validate(name, xml)
    if stage:
        stage(gzip_compress(xml, mark.level) if name.endswith(".gz") else xml, file)
    return file


def encode(mark: Mark, batches: Iterable[Batch], prefixes: Sequence[str]) -> bytes:
    root, entry, schema = ("sitemapindex", "sitemap", "siteindex") if mark.children else ("urlset", "url", "sitemap")
    namespaces = "".join(f' xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in sorted(prefixes))
    head = (
        f"<?xml version='1.0' encoding='UTF-8'?>\n<!--{mark.comment()}-->\n"
        f'<{root} xmlns="{SITEMAP_NAMESPACE}"{namespaces} xmlns:xsi="{_XSI}" '
        f'xsi:schemaLocation="{SITEMAP_NAMESPACE} {SITEMAP_NAMESPACE}/{schema}.xsd">\n'
    ).encode()
    stream, checksum = io.BytesIO(), 0
    for piece in chain([head], (_entries(entry, batch).encode() for batch in batches), [f"</{root}>\n".encode()]):
        stream.write(piece)
        checksum = crc32(piece, checksum)
    stream.seek(head.rindex(b"crc32=" + BLANK_CHECKSUM) + len(b"crc32="))
    stream.write(b"%08x" % checksum)
    return stream.getvalue()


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
    if "&" not in text and "<" not in text and ">" not in text:
        return values
    return escaped_text("\n".join(values)).split("\n")


class _KeepNothing:
    def close(self) -> None:
        pass


@cache
def _schema() -> etree.XMLSchema:
    return etree.XMLSchema(file=str(Path(__file__).with_name("schema") / "sitemap.xsd"))


def validate(name: str, xml: bytes) -> None:
    target: Any = _KeepNothing()
    parser = etree.XMLParser(target=target, schema=_schema())
    try:
        etree.fromstring(xml, parser)
        # With a target, lxml logs what breaks the schema and does not raise.
        problem = next((error.message for error in parser.error_log.filter_from_errors()), None)
    except etree.XMLSyntaxError as error:
        problem = error.msg
    if len(xml) > MAX_BYTES:
        problem = f"it has {len(xml):,} bytes, over the limit of {MAX_BYTES:,}"
    if problem:
        raise _invalid(name, problem)


def _invalid(name: str, problem: str) -> PublishError:
    return PublishError(
        f"{name} would be invalid: {problem}. The published sitemap was left as it is. Correct that entry."
    )
