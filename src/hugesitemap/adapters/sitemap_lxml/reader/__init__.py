"""The one reader of XML sitemaps: streaming, in flat memory, and safe on hostile input."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO, Literal

from lxml import etree

from ....domain.sitemap.limits import MAX_ENTRY_BYTES
from ....domain.validation.raw import RawBatch, RefusedFileError
from .entries import EntryColumns
from .plain import plain_entries
from .unpacking import SitemapBytes

__all__ = ["RawBatch", "SitemapReader"]

_SAFE: dict[str, Any] = {
    # With False, lxml passes over an undefined entity and loses its place. Declared ones are refused at the root.
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
_DECLARED_ENCODING = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_URL_END = b"</url>"
_PROBE_BYTES = 512


class SitemapReader:
    """Reads as far as the root element at once. Raises `UnreadableSitemapError`, then or from `batches`."""

    kind: Literal["urlset", "sitemapindex"]

    def __init__(self, stream: BinaryIO | SitemapBytes, name: str) -> None:
        self.source = stream if isinstance(stream, SitemapBytes) else SitemapBytes(stream, name)
        self._chunks = self.source.chunks()
        root = self._find_root()
        namespace, _, local_name = root.tag.rpartition("}")
        if local_name not in ("urlset", "sitemapindex"):
            raise self.source.html_or(self.source.refusal("not-a-sitemap", f"its root element is <{local_name}>"))
        doctype = root.getroottree().docinfo.internalDTD
        if doctype is not None and (doctype.entities() or doctype.system_url):
            raise self.source.refusal("xml-entities", "its DOCTYPE declares entities or names another file")
        self.kind = local_name
        self.namespace: str = namespace[1:]
        """Entries are read in the root's namespace, be it the right one or not."""
        self.root_line: int = root.sourceline
        self.encoding = _encoding_of(self.source.head)
        self._may_be_plain = self.kind == "urlset" and self.encoding == "UTF-8" and not root.prefix and doctype is None
        self._columns = EntryColumns(self.kind, self.namespace)
        self._parser: Any = etree.XMLPullParser(("end",), tag=self._columns.entry_tag, **_SAFE)
        self._last_read: Any = None
        self._last_plain_line = 0
        self._unfinished_bytes = 0

    def batches(self) -> Iterator[RawBatch]:
        """No batch is empty, unless it carries flaws."""
        entries = 0
        for batch in self._batches():
            entries += max(len(batch), len(batch.flaws))
            self.source.admit(entries)
            if batch or batch.flaws:
                yield batch

    def _find_root(self) -> Any:
        probe: Any = etree.XMLPullParser(("start",), **_SAFE)
        taken: list[bytes] = []
        for chunk in self._chunks:
            taken.append(chunk)
            for start in range(0, len(chunk), _PROBE_BYTES):
                failure = None
                try:
                    probe.feed(chunk[start : start + _PROBE_BYTES])
                except etree.XMLSyntaxError as error:
                    failure = error
                for _, root in probe.read_events():
                    self._chunks = chain(taken, self._chunks)
                    return root
                if failure:
                    raise self.source.html_or(self._malformed(failure))
            if self.source.size > MAX_ENTRY_BYTES:
                raise self.source.refusal("oversized", f"no element starts in its first {MAX_ENTRY_BYTES:,} bytes")
        if not self.source.head.strip():
            raise self.source.refusal("empty-file", "it is empty")
        raise self.source.html_or(self.source.refusal("xml-malformed", "it ends before any element"))

    def _batches(self) -> Iterator[RawBatch]:
        between_entries, line = False, 1
        try:
            for stretch in self._stretches():
                newlines = stretch.count(b"\n")
                if between_entries and self._may_be_plain and (batch := plain_entries(stretch, line)):
                    self._parser.feed(b"<!--%b-->" % (b"\n" * newlines))  # Keeps lxml's line numbers right.
                    self._last_plain_line = batch.lines[-1]
                    yield batch
                else:
                    # Only lxml knows whether the last tag ends an entry, or stands in a comment or CDATA.
                    self._feed(stretch[: -len(_URL_END)])
                    between_entries = self._feed(stretch[-len(_URL_END) :]) and stretch.endswith(_URL_END)
                    yield self._columns.take()
                line += newlines
            self._read_children(self._parser.close(), None)
        except etree.XMLSyntaxError as error:
            self._read_finished()
            yield self._columns.take()
            raise self._malformed(error) from None
        yield self._columns.take()

    def _stretches(self) -> Iterator[bytes]:
        """The file in pieces that end with `</url>` where they can. The first holds one entry."""
        rest, find = b"", bytes.find
        for chunk in self._chunks:
            rest += chunk
            for finder in (find, bytes.rfind):
                if (start := finder(rest, _URL_END)) >= 0:
                    yield rest[: start + len(_URL_END)]
                    rest, find = rest[start + len(_URL_END) :], bytes.rfind
            if len(rest) > len(chunk):
                yield rest
                rest = b""
        yield rest

    def _feed(self, data: bytes) -> bool:
        """Whether an entry ended."""
        self._parser.feed(data)
        if self._read_finished():
            self._unfinished_bytes = 0
            return True
        self._unfinished_bytes += len(data)
        if self._unfinished_bytes > MAX_ENTRY_BYTES:
            raise self.source.refusal("oversized", f"no entry ends within {MAX_ENTRY_BYTES:,} bytes")
        return False

    def _read_finished(self) -> bool:
        for _, entry in reversed(list(self._parser.read_events())):
            root = entry.getparent()
            if root is not None and root.getparent() is None:
                self._read_children(root, entry)
                return True
        return False

    def _read_children(self, root: Any, last: Any) -> None:
        """Read up to `last`, which stays in the tree because the parser still appends to its tail."""
        columns = self._columns
        if self._last_read is None:
            columns.add_loose_text(root.text, root.sourceline)
        done = 0
        for child in root:
            if child is not self._last_read:
                columns.add(child)
            if child is last:
                break
            columns.add_loose_text(child.tail, max(child.sourceline, self._last_plain_line))
            done += 1
        self._last_read = last
        del root[:done]

    def _malformed(self, error: etree.XMLSyntaxError) -> RefusedFileError:
        cause = re.sub(r",? line \d+, column \d+$", "", error.msg or "").strip()
        if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
            return self.source.refusal("encoding", "it holds bytes that are not UTF-8", error.lineno or 0)
        if b"<!ENTITY" in self.source.head and "entity" in cause.lower():
            return self.source.refusal("xml-entities", "its DOCTYPE declares entities")
        if error.code == etree.ErrorTypes.ERR_RESERVED_XML_NAME:
            cause = "something, perhaps a blank line, stands before <?xml"
        return self.source.refusal("xml-malformed", cause, error.lineno or 0)


def _encoding_of(head: bytes) -> str:
    if b"\0" in head[:4]:
        return "UTF-16"
    declared = _DECLARED_ENCODING.match(head)
    return declared[1].decode().upper().replace("UTF8", "UTF-8") if declared else "UTF-8"
