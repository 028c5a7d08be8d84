"""Reading a page as a browser would, for crawls, built sites and samples."""

from __future__ import annotations

import codecs
import re
import zlib
from collections.abc import Iterable, Mapping
from urllib.parse import quote

import webencodings
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from ...domain.content_dates import digest_of
from ...domain.urls import host_of, spell
from ...domain.web.links import spell_links
from ...domain.web.page import ROBOT_NAMES, Page
from ...domain.web.response import Response, charset_in
from .html_limits import within_limits
from .html_shell import SHORT_CONTENT, is_empty, runs
from .main_content import main_content

_MOST_TITLE_CHARACTERS = 1_000
_MODIFIED_NAMES = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified")
_JSON_MODIFIED = re.compile(r'"dateModified"\s*:\s*"([^"]{8,40})"')
_AS_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
"""Browsers read pages labelled Latin-1 so, and those pages rely on it for quotation marks and the euro sign."""
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")

_METHOD_ATTRIBUTES = frozenset(["data-method", "data-turbo-method", "data-ajax-method", "up-method"])
_ACTING_ATTRIBUTES = frozenset(
    ["data-confirm", "data-turbo-confirm", "data-ajax-confirm", "up-confirm", "data-request", "ic-post-to"]
    + [f"{prefix}hx-{verb}" for prefix in ("", "data-") for verb in ("post", "put", "patch", "delete", "confirm")]
)
_TELLING_ATTRIBUTES = _METHOD_ATTRIBUTES | _ACTING_ATTRIBUTES | {"rel", "onclick"}
_ACTING_HANDLER = re.compile(r"\bconfirm\s*\(|\.(?:submit|requestSubmit)\s*\(")

_EMPTY_XML_ELEMENT = re.compile(rb"<(script|style|title|textarea|iframe|noscript|template)((?:\s[^<>]*)?)/>")
"""Those that an HTML parser would let swallow the rest of the page."""
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,99}encoding=["']([\w.:-]+)""")


def read_page(response: Response, url: str | None = None, *, images: bool = False) -> Page:
    """Of the body alone: `Page.add_headers` takes in the rest."""
    page = parse_page(
        response.body, url or response.url, charset=response.charset, xhtml=response.is_xhtml, images=images
    )
    page.is_cut |= response.truncated
    return page


def parse_page(
    body: bytes, url: str, *, charset: str | None = None, xhtml: bool = False, links: bool = True, images: bool = False
) -> Page:
    """`url` is spelled, and `charset` is that of the Content-Type header."""
    if xhtml:
        body = _EMPTY_XML_ELEMENT.sub(rb"<\1\2></\1>", body)
        if not charset and (declared := _XML_ENCODING.match(body)):
            charset = declared[1].decode()
    readable = within_limits(body)
    tree, page = _tree(readable, charset), Page(url, is_cut=len(readable) < len(body))
    references = _References(tree, url, "utf-8" if body.startswith(codecs.BOM_UTF8) else charset)
    scripts = tree.tags("script")
    _read_metadata(tree, page, references)
    page.modified = page.modified or _structured_date(tree, scripts)
    frames = _values(tree.tags("iframe"), "src") if links else []
    if links:
        _read_links(tree, page, references)
    if images:
        sources = [each.attrs.get("data-src") or each.attrs.get("src") or "" for each in tree.tags("img")]
        page.images = references.spelled(sources)
    content = main_content(tree, page.title)
    page.digest = digest_of(content)
    if links:
        page.pattern = f"{zlib.crc32(content.translate(None, b'0123456789')):x}"
    if links and len(content) < SHORT_CONTENT:
        page.is_shell = any(map(runs, scripts)) and is_empty(tree, has_links=bool(page.links))
        # Beside text of the page's own, an iframe is a widget rather than a page.
        wrapped = [frame for frame in references.spelled(frames) if host_of(frame) == host_of(url)]
        page.links = list(dict.fromkeys([*page.links, *wrapped]))
    return page


def parse_html(body: bytes, charset: str | None = None) -> LexborHTMLParser:
    return _tree(within_limits(body), charset)


def _tree(body: bytes, charset: str | None) -> LexborHTMLParser:
    # The header outranks the page's own declaration, if it names an encoding that browsers know.
    labelled = webencodings.lookup(charset or "")
    html = webencodings.decode(body, labelled)[0] if labelled else body
    try:
        # With scripting, a tracking pixel in <noscript> does not end the head.
        return LexborHTMLParser(html, encoding=True, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    except UnicodeError:  # It declares one of Python's codecs that is no character set, such as punycode.
        return LexborHTMLParser(body, scripting=True)


class _References:
    """What the references of one page mean."""

    def __init__(self, tree: LexborHTMLParser, url: str, charset: str | None) -> None:
        declared = _values(tree.tags("base"), "href")
        self.base = (spell(declared[0], url) if declared else None) or url
        self._tree = tree
        self._charset = charset

    def spelled(self, references: list[str]) -> list[str]:
        return spell_links(self.as_sent(references), self.base) if references else []

    def as_sent(self, references: list[str]) -> list[str]:
        """A browser sends a path as UTF-8, but a query in the encoding of the page."""
        text = "".join(references)
        if text.isascii() or "?" not in text:
            return references
        declared = (each.attrs.get("charset") or charset_in(each.attrs.get("content") or "") for each in self._metas())
        encoding = webencodings.lookup(self._charset or "") or webencodings.lookup(next(filter(None, declared), ""))
        if encoding is None or encoding.name.startswith("utf-"):
            return references

        def escaped(run: re.Match[str]) -> str:
            return quote(encoding.codec_info.encode(run[0], "xmlcharrefreplace")[0], safe="")

        parts = (reference.partition("?") for reference in references)
        return [path + mark + _NOT_ASCII.sub(escaped, query) for path, mark, query in parts]

    def _metas(self) -> list[LexborNode]:
        return self._tree.css("meta[charset], meta[http-equiv]")


def _read_metadata(tree: LexborHTMLParser, page: Page, references: _References) -> None:
    for title in tree.tags("title"):
        if title.parent and title.parent.tag != "svg":
            page.title = " ".join(title.text()[:_MOST_TITLE_CHARACTERS].translate(_AS_WINDOWS_1252).split())
            break
    for link in tree.tags("link"):
        values = link.attributes
        if values.get("rel") != "stylesheet" and link.parent and link.parent.tag == "head":
            (values["href"],) = references.as_sent([values.get("href") or ""])
            page.add_link(values, references.base)
    for meta in tree.tags("meta"):
        values = meta.attributes
        name = values.get("name") or values.get("property") or values.get("http-equiv") or values.get("itemprop") or ""
        name, content = name.strip().lower(), values.get("content") or ""
        if (values.get("http-equiv") or "").strip().lower() == "refresh":
            page.add_refresh(content, references.base)
        elif name in ROBOT_NAMES:
            page.add_directives(content)
        elif name in _MODIFIED_NAMES:
            page.modified = page.modified or content.strip()


def _structured_date(tree: LexborHTMLParser, scripts: list[LexborNode]) -> str:
    for script in scripts:
        if script.attrs.get("type") == "application/ld+json" and (found := _JSON_MODIFIED.search(script.text())):
            return found[1]
    dated = (each for each in tree.tags("time") if "dateModified" in (each.attrs.get("itemprop") or ""))
    return next(iter(_values(dated, "datetime")), "")


def _read_links(tree: LexborHTMLParser, page: Page, references: _References) -> None:
    anchors = tree.tags("a") + tree.tags("area")
    for fallback in tree.tags("noscript"):
        if "<a" in (markup := fallback.text()):
            anchors += parse_html(markup.encode(), "utf-8").tags("a")
    followed, not_followed, acting = _values(tree.tags("frame"), "src"), list[str](), list[str]()
    for anchor in anchors:
        values = anchor.attributes
        if href := values.get("href"):
            if len(values) == 1 or _TELLING_ATTRIBUTES.isdisjoint(values):
                followed.append(href)
            elif not _acts(values):
                (not_followed if "nofollow" in (values.get("rel") or "").lower() else followed).append(href)
            elif not href.startswith("#"):
                acting.append(href)
    page.links, page.nofollow_links = references.spelled(followed), references.spelled(not_followed)
    # A URL that the page also links plainly is a page, as with the "show" and "delete" links of a Rails record.
    if acting:
        plain = {*page.links, *page.nofollow_links, page.url}
        page.acting_links = [url for url in references.spelled(acting) if url not in plain]


def _acts(values: Mapping[str, str | None]) -> bool:
    if any((values[name] or "get").strip().lower() != "get" for name in _METHOD_ATTRIBUTES.intersection(values)):
        return True
    return not _ACTING_ATTRIBUTES.isdisjoint(values) or _ACTING_HANDLER.search(values.get("onclick") or "") is not None


def _values(nodes: Iterable[LexborNode], attribute: str) -> list[str]:
    return [value for node in nodes if (value := node.attributes.get(attribute))]
