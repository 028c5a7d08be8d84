"""The one XML writer. Each file is parsed again, against our schema, before it is staged."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from lxml import etree

from ...application.publishing.store import Stage
from ...domain.errors import PublishError
from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.batch import EXTENSIONS, LASTMODS, Batch, PackedBatch, is_constant
from ...domain.sitemap.dates import newest
from ...domain.sitemap.digests import DIGEST_PREFIX
from ...domain.sitemap.extensions import NAMESPACES, Node, shape_and_values, unpack, uses_prefix
from ...domain.sitemap.limits import MAX_BYTES, MAX_ENTRIES, SITEMAP_NAMESPACE
from ...domain.sitemap.mark import BLANK_CHECKSUM, Mark
from ...domain.urls import spell_all
from .libdeflate import crc32, gzip_compress

_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_COMMENT = "<!---->"
_FIELDS = ("loc", _COMMENT, "lastmod", "changefreq", "priority")
_MOST_TEMPLATES = 64

_Slot = Callable[[str], None]
"""Sets one text or attribute of a template."""


def write_file(name: str, stage: Stage | None, mark: Mark, entries: PackedBatch) -> SitemapFile:
    """A task. With nowhere to stage, as on a dry run, it only encodes and validates."""
    if entries.count > MAX_ENTRIES:
        raise _invalid(name, f"it has {entries.count:,} entries, over the limit of {MAX_ENTRIES:,}")
    dates = [newest(text.split("\n")) for text in entries.texts(LASTMODS)]
    mark = replace(mark, newest=newest(dates))
    used = {prefix for text in entries.texts(EXTENSIONS) for prefix in NAMESPACES if uses_prefix(text, prefix)}
    ends: list[str] = []

    def checked_batches() -> Iterator[Batch]:
        for batch in entries.batches():
            # Stricter than a schema's anyURI, which takes relative URLs and raw spaces, and several times as fast.
            if (spelled := spell_all(batch.locs)) != batch.locs:
                loc = next(loc for loc, right in zip(batch.locs, spelled, strict=True) if loc != right)
                raise _invalid(name, f"{loc!r} is not an absolute, percent-encoded URL")
            ends.extend((batch.locs[0], batch.locs[-1]))
            yield batch

    xml = encode(mark, checked_batches(), sorted(used))
    file = SitemapFile(name, "intact", mark, bool(mark.children), len(xml), ends[0], ends[-1])
    validate(name, xml)
    if stage:
        stage(gzip_compress(xml, mark.level) if name.endswith(".gz") else xml, file)
    return file


def encode(mark: Mark, batches: Iterable[Batch], prefixes: Sequence[str]) -> bytes:
    root, entry, schema = ("sitemapindex", "sitemap", "siteindex") if mark.children else ("urlset", "url", "sitemap")
    namespaces: Any = {None: SITEMAP_NAMESPACE, "xsi": _XSI} | {prefix: NAMESPACES[prefix] for prefix in prefixes}
    location = {f"{{{_XSI}}}schemaLocation": f"{SITEMAP_NAMESPACE} {SITEMAP_NAMESPACE}/{schema}.xsd"}
    comment = etree.Comment(mark.comment())
    stream = io.BytesIO()
    with etree.xmlfile(stream, encoding="UTF-8") as xml:
        xml.write_declaration()
        xml.write(comment, pretty_print=True)
        with xml.element(f"{{{SITEMAP_NAMESPACE}}}{root}", location, nsmap=namespaces):
            xml.write("\n")
            for batch in batches:
                _write_entries(xml.write, entry, batch)
    stream.write(b"\n")
    checksum = b"%08x" % crc32(stream.getvalue(), 0)
    stream.seek(stream.getvalue().index(b"crc32=" + BLANK_CHECKSUM) + len(b"crc32="))
    stream.write(checksum)
    return stream.getvalue()


def _write_entries(write: Callable[[Any], None], tag: str, batch: Batch) -> None:
    # Refilling one element is three times as fast as nesting xmlfile's contexts.
    comments = [digest and DIGEST_PREFIX + digest for digest in batch.digests] if any(batch.digests) else batch.digests
    fields = (batch.locs, comments, batch.lastmods, batch.changefreqs, batch.priorities)
    if all(map(is_constant, batch.columns[2:])) and not batch.extensions[0] and not any(comments):
        entry, _ = _template(tag, [column[0] for column in fields], "")
        loc = entry[0]
        if all(batch.lastmods):
            lastmod = entry[1]
            for loc.text, lastmod.text in zip(batch.locs, batch.lastmods, strict=True):
                write(entry)
            return
        if not any(batch.lastmods):
            for loc.text in batch.locs:
                write(entry)
            return
    templates: dict[tuple[object, ...], tuple[Any, list[_Slot], list[str]]] = {}
    for *texts, extensions in zip(*fields, batch.extensions, strict=True):
        shape, values = shape_and_values(extensions) if extensions else ("", ())
        key = (not texts[1], not texts[2], not texts[3], not texts[4], shape)
        if key not in templates:
            templates = {} if len(templates) > _MOST_TEMPLATES else templates
            templates[key] = (*_template(tag, texts, extensions), [*filter(None, texts), *values])
        entry, slots, held = templates[key]
        wanted = [*filter(None, texts), *values]
        for fill, text, before in zip(slots, wanted, held, strict=True):
            if text != before:
                fill(text)
        held[:] = wanted
        write(entry)


def _template(tag: str, texts: Sequence[str], extensions: str) -> tuple[Any, list[_Slot]]:
    """An entry's element, and where each of its values goes."""
    # lxml would declare a namespace anew on every entry that it writes. So these elements have none, and take
    # theirs from the root: only an HTML document allows the colon in such a name.
    entry = etree.HTMLParser().makeelement(tag)
    entry.tail = "\n"
    slots: list[_Slot] = []

    def add(parent: Any, nodes: Sequence[Node]) -> None:
        for name, attributes, content in nodes:
            element: Any
            if name == _COMMENT:
                parent.append(element := etree.Comment())
            else:
                element = etree.SubElement(parent, name, attributes)
            slots.extend(partial(element.set, attribute) for attribute in attributes)
            if not isinstance(content, str):
                add(element, content)
            elif content:
                element.text = content
                slots.append(partial(setattr, element, "text"))

    add(entry, [*((field, {}, text) for field, text in zip(_FIELDS, texts, strict=True) if text), *unpack(extensions)])
    return entry, slots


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
