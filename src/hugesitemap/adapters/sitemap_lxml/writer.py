"""The one XML writer. Each file is parsed again, against our schema, before it is staged."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from lxml import etree

from ...domain.batch import Batch, PackedBatch, is_constant
from ...domain.errors import PublishError
from ...domain.extensions import NAMESPACES, Node, unpack, uses_prefix
from ...domain.lastmod import newest
from ...domain.limits import MAX_BYTES, SITEMAP_NAMESPACE
from ...domain.mark import BLANK_CHECKSUM, Mark
from ...domain.published import SitemapFile
from ...domain.urls import spell_all
from ..filesystem.staging import write_synced
from .libdeflate import crc32, gzip_compress

_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_FIELDS = ("loc", "lastmod", "changefreq", "priority")


def write_file(name: str, staged: Path | None, like: Path, mark: Mark, entries: PackedBatch) -> SitemapFile:
    """A task. With nowhere to stage, as on a dry run, it only encodes and validates."""
    batch = entries.unpacked()
    # Stricter than a schema's anyURI, which takes relative URLs and raw spaces, and several times as fast.
    if (spelled := spell_all(batch.locs)) != batch.locs:
        loc = next(loc for loc, right in zip(batch.locs, spelled, strict=True) if loc != right)
        raise _invalid(name, f"{loc!r} is not an absolute, percent-encoded URL")
    mark = replace(mark, newest=newest(batch.lastmods))
    xml = encode(mark, batch, [prefix for prefix in NAMESPACES if uses_prefix(entries.columns[-1], prefix)])
    file = SitemapFile(name, "intact", mark, bool(mark.children), len(xml), batch.locs[0], batch.locs[-1])
    del batch, spelled
    validate(name, xml)
    if staged:
        try:
            write_synced(staged, [gzip_compress(xml, mark.level) if name.endswith(".gz") else xml], like=like)
        except OSError as error:
            raise PublishError(
                f"cannot write {name} in {staged.parent}: {error.strerror}. The published sitemap was left as it is. "
                "Free some space, or make the folder writable."
            ) from error
    return file


def encode(mark: Mark, batch: Batch, prefixes: Sequence[str]) -> bytes:
    root, entry, schema = ("sitemapindex", "sitemap", "siteindex") if mark.children else ("urlset", "url", "sitemap")
    if mark.children:
        batch = Batch(batch.locs, batch.lastmods)
    namespaces: Any = {None: SITEMAP_NAMESPACE, "xsi": _XSI} | {prefix: NAMESPACES[prefix] for prefix in prefixes}
    location = {f"{{{_XSI}}}schemaLocation": f"{SITEMAP_NAMESPACE} {SITEMAP_NAMESPACE}/{schema}.xsd"}
    comment = etree.Comment(mark.comment())
    stream = io.BytesIO()
    with etree.xmlfile(stream, encoding="UTF-8") as xml:
        xml.write_declaration()
        xml.write(comment, pretty_print=True)
        with xml.element(f"{{{SITEMAP_NAMESPACE}}}{root}", location, nsmap=namespaces):
            xml.write("\n")
            _write_entries(xml, entry, batch)
    stream.write(b"\n")
    checksum = b"%08x" % crc32(stream.getvalue(), 0)
    stream.seek(stream.getvalue().index(b"crc32=" + BLANK_CHECKSUM) + len(b"crc32="))
    stream.write(checksum)
    return stream.getvalue()


def _write_entries(xml: Any, tag: str, batch: Batch) -> None:
    # Refilling one element is three times as fast as nesting contexts. It has no namespace, and so takes the root's.
    write = xml.write
    if all(map(is_constant, batch.columns[2:])) and not batch.extensions[0]:
        entry, fields = _template(tag, [column[0] for column in batch.columns[:4]])
        if all(batch.lastmods):
            for fields[0].text, fields[1].text in zip(batch.locs, batch.lastmods, strict=True):
                write(entry)
            return
        if not any(batch.lastmods):
            for fields[0].text in batch.locs:
                write(entry)
            return
    templates: dict[tuple[bool, ...], tuple[Any, list[Any]]] = {}
    for *texts, extensions in zip(*batch.columns, strict=True):
        shape = (not texts[1], not texts[2], not texts[3])
        entry, fields = templates.get(shape) or templates.setdefault(shape, _template(tag, texts))
        for field, text in zip(fields, filter(None, texts), strict=True):
            field.text = text
        if extensions:
            with xml.element(tag):
                write(*fields)
                _write_nodes(xml, unpack(extensions))
            write("\n")
        else:
            write(entry)


def _template(tag: str, texts: Sequence[str]) -> tuple[Any, list[Any]]:
    entry = etree.Element(tag)
    entry.tail = "\n"
    for field, text in zip(_FIELDS, texts, strict=True):
        if text:
            etree.SubElement(entry, field).text = text
    return entry, list(entry)


def _write_nodes(xml: Any, nodes: Sequence[Node]) -> None:
    for tag, attributes, content in nodes:
        with xml.element(_qualified(tag), attributes):
            if not isinstance(content, str):
                _write_nodes(xml, content)
            elif content:
                xml.write(content)


@cache
def _qualified(tag: str) -> str:
    prefix, name = tag.split(":")
    return f"{{{NAMESPACES[prefix]}}}{name}"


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
