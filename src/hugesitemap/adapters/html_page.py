"""Reading a page as a browser would, for crawls, built sites and samples."""

from __future__ import annotations

import codecs
import hashlib
import re
import zlib
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..domain.page import ROBOT_NAMES, Page
from ..domain.urls import spell

_MOST_TITLE_CHARACTERS = 1_000
_MOST_REFRESH_SECONDS = 30
"""A page that stays longer is there to be read: its refresh is a session timeout or a slide show."""
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MODIFIED_NAMES = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified")
_JSON_MODIFIED = re.compile(r'"dateModified"\s*:\s*"([^"]{8,40})"')
_NOT_CONTENT = ["script", "style", "noscript", "nav", "aside", "footer"]
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def parse_page(body: bytes, url: str, *, charset: str | None = None, images: bool = False) -> Page:
    """`url` is spelled, and `charset` is that of the Content-Type header."""
    if charset and not body.startswith(_BYTE_ORDER_MARKS):
        # The header outranks the page's own declaration, and of declarations the first one counts.
        body = f'<meta charset="{charset}">'.encode() + body if charset.lower() != "utf-8" else codecs.BOM_UTF8 + body
    # With scripting, a tracking pixel in <noscript> does not end the head.
    tree = LexborHTMLParser(body, encoding=True, scripting=True)
    page = Page(url)
    declared_base = next(filter(None, _values(tree.tags("base"), "href")), None)
    base = (declared_base and spell(declared_base, url)) or url
    _read_metadata(tree, page, base)
    _read_links(tree, page, base)
    if images:
        page.images = _resolved(
            [each.attrs.get("data-src") or each.attrs.get("src") or "" for each in tree.tags("img")], base
        )
    content = _main_content(tree, page.title)
    page.digest = hashlib.sha256(content).hexdigest()[:24]
    page.pattern = f"{zlib.crc32(content.translate(None, b'0123456789')):x}"
    return page


def _read_metadata(tree: LexborHTMLParser, page: Page, base: str) -> None:
    for title in tree.tags("title"):
        if title.parent and title.parent.tag != "svg":
            page.title = " ".join(title.text()[:_MOST_TITLE_CHARACTERS].split())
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
    if not page.modified and b"dateModified" in tree.raw_html:
        page.modified = _structured_date(tree)


def _structured_date(tree: LexborHTMLParser) -> str:
    for script in tree.css('script[type="application/ld+json"]'):
        if found := _JSON_MODIFIED.search(script.text()):
            return found[1]
    return next(iter(_values(tree.css('time[itemprop~="dateModified"]'), "datetime")), "")


def _read_links(tree: LexborHTMLParser, page: Page, base: str) -> None:
    anchors = tree.tags("a") + tree.tags("area")
    for fallback in tree.tags("noscript"):
        if "<a" in (markup := fallback.text()):
            anchors += LexborHTMLParser(markup).tags("a")
    followed, not_followed = _values(tree.tags("frame"), "src"), list[str]()
    for anchor in anchors:
        values = anchor.attributes
        if href := values.get("href"):
            nofollow = "rel" in values and "nofollow" in (values["rel"] or "").lower()
            (not_followed if nofollow else followed).append(href)
    page.links, page.nofollow_links = _resolved(followed, base), _resolved(not_followed, base)


def _values(nodes: Iterable[LexborNode], attribute: str) -> list[str]:
    return [value for node in nodes if (value := node.attributes.get(attribute))]


_spell = lru_cache(maxsize=16_384)(spell)


def _resolved(references: list[str], base: str) -> list[str]:
    """Most links recur from page to page, so each is resolved against the least of `base` that it depends on."""
    root = base[: base.index("/", len("https://")) + 1]
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    urls = [
        _spell(text, root if text[0] == "/" or "://" in text[:8] else folder if text[0] > "?" else base)
        for text in references
        if text
    ]
    return list(filter(None, dict.fromkeys(urls)))


def _main_content(tree: LexborHTMLParser, title: str) -> bytes:
    """Takes the tree apart. Menus, footers and white space change without the page changing."""
    main = next(iter(tree.tags("main")), None) or tree.body
    if main is None:
        return title.encode()
    main.strip_tags(_NOT_CONTENT, recursive=True)
    text = "\0".join([title, main.text(), *_values(main.css("a"), "href")])
    return text.encode().translate(None, b" \t\r\n")
