"""The one reader of XML sitemaps and feeds: streaming, in flat memory, and safe on hostile input.

It reads on past a fault whose meaning is plain, and notes it as a flaw. It never gives out part of an entry.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from lxml import etree

from ....domain.sitemap.limits import MAX_ENTRY_BYTES, SITEMAP_NAMESPACE
from ....domain.validation.raw import Flaw, RawBatch, RefusedFileError, SitemapFormat
from .entries import EntryColumns
from .feeds import FeedColumns
from .mending import Ampersands, without_preamble
from .plain import plain_entries
from .sitemap_bytes import SitemapBytes

_SAFE: dict[str, Any] = {
    # With False, lxml passes over an undefined entity and loses its place. Declared ones are refused at the root.
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
_FORMATS: dict[str, SitemapFormat] = {"urlset": "urlset", "sitemapindex": "sitemapindex", "rss": "feed", "feed": "feed"}
_DECLARED_ENCODING = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_URL_END = b"</url>"
_PROBE_BYTES = 512


class SitemapReader:
    """Reads as far as the root element at once. Raises `UnreadableSitemapError`, then or from `batches`."""

    def __init__(self, stream: IO[bytes] | SitemapBytes, name: str) -> None:
        self.source = stream if isinstance(stream, SitemapBytes) else SitemapBytes(stream, name)
        chunks = self.source.chunks()
        head, flaws = without_preamble(next(chunks, b""))
        self._chunks: Iterator[bytes] = chain([head], chunks)
        root = self._find_root()
        braced, _, self._root_name = root.tag.rpartition("}")
        if self._root_name not in _FORMATS:
            cause = f"its root element is <{self._root_name}>"
            raise self.source.html_or(self.source.refusal("not-a-sitemap", cause))
        doctype = root.getroottree().docinfo.internalDTD
        if doctype is not None and (doctype.entities() or doctype.system_url):
            raise self.source.refusal("xml-entities", "its DOCTYPE declares entities or names another file")
        self.kind: SitemapFormat = _FORMATS[self._root_name]
        namespace, encoding = braced[1:], _encoding_of(head)
        if encoding not in ("UTF-8", "US-ASCII", "ASCII"):
            flaws.append(Flaw("encoding", 1, f"it is {encoding}"))
        if namespace != SITEMAP_NAMESPACE and self.kind != "feed":
            detail = f'<{self.kind}> has {namespace or "none"}, and needs xmlns="{SITEMAP_NAMESPACE}"'
            flaws.append(Flaw("namespace", root.sourceline, detail))
        self._may_be_plain = self.kind == "urlset" and encoding == "UTF-8" and not root.prefix and doctype is None
        self._ampersands = None if encoding == "UTF-16" else Ampersands()
        self._columns = (FeedColumns if self.kind == "feed" else EntryColumns)(self._root_name, namespace)
        self._columns.batch.flaws += flaws
        self._parser: Any = etree.XMLPullParser(("end",), tag="{*}" + self._columns.entry_name, **_SAFE)
        self._unfinished_bytes = 0

    def batches(self) -> Iterator[RawBatch]:
        """No batch is empty, unless it carries flaws."""
        entries = 0
        for batch in self._batches():
            entries += max(len(batch), len(batch.flaws))
            self.source.admit(entries)
            if batch or batch.flaws:
                batch.file = self.source.name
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
                    raise self.source.html_or(self._malformed(failure.code, failure.msg, failure.lineno))
            if self.source.size > MAX_ENTRY_BYTES:
                raise self.source.refusal("oversized", f"no element starts in its first {MAX_ENTRY_BYTES:,} bytes")
        if not self.source.head.strip():
            raise self.source.refusal("empty-file", "it is empty")
        raise self.source.html_or(self.source.refusal("xml-malformed", "it ends before any element"))

    def _batches(self) -> Iterator[RawBatch]:
        between_entries, line, stretch = False, 1, b""
        stretches = self._stretches()
        try:
            for stretch in stretches:
                newlines = stretch.count(b"\n")
                if between_entries and self._may_be_plain and (batch := plain_entries(stretch, line)):
                    self._parser.feed(b"<!--%b-->" % (b"\n" * newlines))  # Keeps lxml's line numbers right.
                    self._columns.last_plain_line = batch.lines[-1]
                    yield batch
                else:
                    between_entries = self._parse(stretch, line)
                    yield self._take()
                line += newlines
            root = self._parser.close()
            self._columns.read(self._finished())
            self._columns.finish(root)
        except etree.XMLSyntaxError as error:
            yield from self._after(error, stretch, stretches)
        yield self._take()

    def _after(self, error: etree.XMLSyntaxError, stretch: bytes, unread: Iterator[bytes]) -> Iterator[RawBatch]:
        """Raises, unless every entry was read all the same."""
        log = list(self._parser.feed_error_log.filter_from_errors())
        # lxml reads on past an undeclared prefix, and raises it only at the very end.
        fatal = next((each for each in log if each.domain != etree.ErrorDomains.NAMESPACE), None)
        if fatal:
            is_whole = fatal.type == etree.ErrorTypes.ERR_DOCUMENT_END and self._is_only_junk_left(stretch, unread)
        else:
            is_whole = (
                bool(log) and next(unread, None) is None and etree.ErrorLevels.FATAL not in {e.level for e in log}
            )
        # The parser closes the entry that it failed in, whose last value is cut short. No sibling follows that one.
        self._columns.read([each for each in self._finished() if is_whole or each.getnext() is not None])
        if is_whole:
            first_lines = {each.message.strip(): each.line for each in reversed(log)}
            self._columns.batch.flaws += [Flaw("xml-malformed", line, text) for text, line in first_lines.items()]
            return
        yield self._take()
        cause = (fatal.type, fatal.message, fatal.line) if fatal else (error.code, error.msg, error.lineno)
        raise self._malformed(*cause) from None

    def _is_only_junk_left(self, stretch: bytes, unread: Iterator[bytes]) -> bool:
        """Such as a script that the host appends, and not a second sitemap."""
        _, end, after = stretch.partition(f"</{self._root_name}>".encode())
        entry_end = f"{self._columns.entry_name}>".encode()
        return bool(end) and not any(entry_end in text for text in chain([after], unread))

    def _stretches(self) -> Iterator[bytes]:
        """The file in pieces that end with `</url>` where they can, else with a tag. The first holds one entry."""
        rest, find = b"", bytes.find
        for chunk in self._chunks:
            rest += chunk
            for finder in (find, bytes.rfind):
                if (start := finder(rest, _URL_END)) >= 0:
                    yield rest[: start + len(_URL_END)]
                    rest, find = rest[start + len(_URL_END) :], bytes.rfind
            if len(rest) > len(chunk):
                end = rest.rfind(b">") + 1 if len(rest) <= MAX_ENTRY_BYTES else len(rest)
                yield rest[:end]
                rest = rest[end:]
        yield rest

    def _parse(self, stretch: bytes, line: int) -> bool:
        """Whether it ends between two entries. Only lxml knows if its last tag stands in a comment or CDATA."""
        if self._ampersands:
            stretch = self._ampersands.mended(stretch, line, self._columns.batch.flaws)
        self._feed(stretch[: -len(_URL_END)])
        return self._feed(stretch[-len(_URL_END) :]) and stretch.endswith(_URL_END)

    def _feed(self, data: bytes) -> bool:
        """Whether an entry ended."""
        self._parser.feed(data)
        if self._columns.read(self._finished()):
            self._unfinished_bytes = 0
            return True
        self._unfinished_bytes += len(data)
        if self._unfinished_bytes > MAX_ENTRY_BYTES:
            raise self.source.refusal("oversized", f"no entry ends within {MAX_ENTRY_BYTES:,} bytes")
        return False

    def _finished(self) -> list[Any]:
        return [element for _, element in self._parser.read_events()]

    def _take(self) -> RawBatch:
        batch, self._columns.batch = self._columns.batch, RawBatch()
        return batch

    def _malformed(self, number: int, message: str | None, line: int | None) -> RefusedFileError:
        cause = re.sub(r",? line \d+, column \d+$", "", message or "").strip()
        if number == etree.ErrorTypes.ERR_INVALID_ENCODING:
            return self.source.refusal("encoding", "it holds bytes that are not UTF-8", line or 0)
        if b"<!ENTITY" in self.source.head and "entity" in cause.lower():
            return self.source.refusal("xml-entities", "its DOCTYPE declares entities")
        return self.source.refusal("xml-malformed", cause, line or 0)


def _encoding_of(head: bytes) -> str:
    if b"\0" in head[:4]:
        return "UTF-16"
    declared = _DECLARED_ENCODING.match(head)
    return declared[1].decode().upper().replace("UTF8", "UTF-8") if declared else "UTF-8"
