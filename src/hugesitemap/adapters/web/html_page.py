"""Reading a page as a browser would, for crawls, built sites and samples."""

from __future__ import annotations

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import webencodings
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from ...domain.sitemap.limits import MAX_URL_LENGTH
from ...domain.urls import folder_of, origin_of, spell
from ...domain.web.page import ROBOT_NAMES, Page

_MOST_TITLE_CHARACTERS = 1_000
_MOST_REFRESH_SECONDS = 30
"""A page that stays longer is there to be read: its refresh is a session timeout or a slide show."""
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MODIFIED_NAMES = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified")
_JSON_MODIFIED = re.compile(r'"dateModified"\s*:\s*"([^"]{8,40})"')
_NOT_CONTENT = "script, style, noscript, nav, aside, footer"
_REMEMBERED_LINKS = 16_384
_RELATIVE_PATH = re.compile(r"[\w.%~-][^:]*$")
_MOST_OPEN_ELEMENTS = 10_000
# Left out: elements that are empty, or that the next of their kind closes.
_NESTING_TAG = re.compile(
    rb"<(/?)(?!(?:a|p|li|d[dt]|t[dhr]|option|[bh]r|wbr|img|input|meta|link|area|col|source)[\s/>])"
    rb"([a-z][\w:-]*)(?=[\s>])(?![^<>]*/>)",
    re.IGNORECASE,
)
_AS_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
"""Browsers read pages labelled Latin-1 so, and those pages rely on it for quotation marks and the euro sign."""


def parse_page(body: bytes, url: str, *, charset: str | None = None, links: bool = True, images: bool = False) -> Page:
    """`url` is spelled, and `charset` is that of the Content-Type header."""
    readable = _within_nesting_limit(body)
    tree, page = _tree(readable, charset), Page(url, is_cut=len(readable) < len(body))
    declared_base = next(filter(None, _values(tree.tags("base"), "href")), None)
    base = (declared_base and spell(declared_base, url)) or url
    _read_metadata(tree, page, base)
    if links:
        _read_links(tree, page, base)
    if images:
        page.images = _resolved(
            [each.attrs.get("data-src") or each.attrs.get("src") or "" for each in tree.tags("img")], base
        )
    content = _main_content(tree, page.title)
    page.digest = hashlib.sha256(content).hexdigest()[:24]
    page.pattern = f"{zlib.crc32(content.translate(None, b'0123456789')):x}"
    return page


def _tree(body: bytes, charset: str | None) -> LexborHTMLParser:
    # The header outranks the page's own declaration, if it names an encoding that browsers know.
    labelled = webencodings.lookup(charset or "")
    html = webencodings.decode(body, labelled)[0] if labelled else body
    try:
        # With scripting, a tracking pixel in <noscript> does not end the head.
        return LexborHTMLParser(html, encoding=True, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    except UnicodeError:  # It declares one of Python's codecs that is no character set, such as punycode.
        return LexborHTMLParser(body, scripting=True)


def _read_metadata(tree: LexborHTMLParser, page: Page, base: str) -> None:
    for title in tree.tags("title"):
        if title.parent and title.parent.tag != "svg":
            page.title = " ".join(title.text()[:_MOST_TITLE_CHARACTERS].translate(_AS_WINDOWS_1252).split())
            break
    for link in tree.tags("link"):
        if link.parent and link.parent.tag == "head":
            page.add_link(link.attributes, base)
    for meta in tree.tags("meta"):
        values = meta.attributes
        name = values.get("name") or values.get("property") or values.get("http-equiv") or values.get("itemprop") or ""
        name, content = name.strip().lower(), values.get("content") or ""
        if name in ROBOT_NAMES:
            page.add_directives(content)
        elif name in _MODIFIED_NAMES:
            page.modified = page.modified or content.strip()
        elif name == "refresh" and (found := _REFRESH.match(content)) and int(found[1]) <= _MOST_REFRESH_SECONDS:
            page.refresh = page.refresh or spell(found[2], base)
    page.modified = page.modified or _structured_date(tree)


def _structured_date(tree: LexborHTMLParser) -> str:
    for script in tree.tags("script"):
        if script.attrs.get("type") == "application/ld+json" and (found := _JSON_MODIFIED.search(script.text())):
            return found[1]
    dated = (each for each in tree.tags("time") if "dateModified" in (each.attrs.get("itemprop") or ""))
    return next(iter(_values(dated, "datetime")), "")


def _read_links(tree: LexborHTMLParser, page: Page, base: str) -> None:
    anchors = tree.tags("a") + tree.tags("area")
    for fallback in tree.tags("noscript"):
        if "<a" in (markup := fallback.text()):
            anchors += LexborHTMLParser(_within_nesting_limit(markup.encode())).tags("a")
    followed, not_followed = _values(tree.tags("frame"), "src"), list[str]()
    for anchor in anchors:
        values = anchor.attributes
        if href := values.get("href"):
            nofollow = "rel" in values and "nofollow" in (values["rel"] or "").lower()
            (not_followed if nofollow else followed).append(href)
    page.links, page.nofollow_links = _resolved(followed, base), _resolved(not_followed, base)


def _values(nodes: Iterable[LexborNode], attribute: str) -> list[str]:
    return [value for node in nodes if (value := node.attributes.get(attribute))]


@lru_cache(maxsize=4)
def _spellings_at(_origin: str) -> dict[str, str | None]:
    """Of references that mean the same on every page there. Most links recur from page to page."""
    return {}


def _resolved(references: list[str], base: str) -> list[str]:
    if not references:
        return []
    spellings, folder = _spellings_at(origin_of(base)), folder_of(base)
    if len(spellings) > _REMEMBERED_LINKS:
        spellings.clear()
    known = spellings.get

    def resolve(reference: str) -> str | None:
        if reference.startswith("#"):
            return base
        if not reference.startswith(("/", "http://", "https://")):
            if not _RELATIVE_PATH.match(reference):
                return spell(reference, base) if reference else None
            reference = folder + reference
        url = known(reference) or spell(reference, base)
        if len(reference) <= MAX_URL_LENGTH:
            spellings[reference] = url
        return url

    return list(filter(None, {known(each) or resolve(each): None for each in references}))


def _within_nesting_limit(body: bytes) -> bytes:
    """The parser's time grows with the square of the number of open elements: hours, for a few megabytes of them."""
    if len(body) < 3 * _MOST_OPEN_ELEMENTS or body.count(b"<") < 2 * _MOST_OPEN_ELEMENTS:
        return body
    open_elements, depth = Counter[bytes](), 0
    for tag in _NESTING_TAG.finditer(body):
        step = (-1 if open_elements[tag[2].lower()] else 0) if tag[1] else 1
        open_elements[tag[2].lower()] += step
        if (depth := depth + step) > _MOST_OPEN_ELEMENTS:
            return body[: tag.start()]
    return body


def _main_content(tree: LexborHTMLParser, title: str) -> bytes:
    """Takes the tree apart. Menus, footers and white space change without the page changing.

    Digests of this are stored, so a change to what it covers moves the date of every page once.
    """
    main = next(iter(tree.tags("main")), None) or tree.body
    if main is None:
        return title.encode()
    for furniture in main.css(_NOT_CONTENT):
        furniture.decompose(recursive=False)
    text = "\0".join([title, main.text(), *_values(main.css("a"), "href")])
    return text.encode().translate(None, b" \t\r\n")
