"""Reading a page as a browser would, for crawls, built sites and samples."""

from __future__ import annotations

import codecs
import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..domain.crawl.addresses import folder_of, origin_of
from ..domain.limits import MAX_URL_LENGTH
from ..domain.page import ROBOT_NAMES, Page
from ..domain.urls import spell

_MOST_TITLE_CHARACTERS = 1_000
_MOST_REFRESH_SECONDS = 30
"""A page that stays longer is there to be read: its refresh is a session timeout or a slide show."""
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MODIFIED_NAMES = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified")
_JSON_MODIFIED = re.compile(r'"dateModified"\s*:\s*"([^"]{8,40})"')
_NOT_CONTENT = ["script", "style", "noscript", "nav", "aside", "footer"]
_REMEMBERED_LINKS = 16_384
_MOST_OPEN_ELEMENTS = 10_000
# Left out: elements that are empty, or that the next of their kind closes.
_NESTING_TAG = re.compile(
    rb"<(/?)(?!(?:a|p|li|d[dt]|t[dhr]|option|[bh]r|wbr|img|input|meta|link|area|col|source)[\s/>])"
    rb"([a-z][\w:-]*)(?=[\s>])(?![^<>]*/>)",
    re.IGNORECASE,
)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def parse_page(body: bytes, url: str, *, charset: str | None = None, images: bool = False) -> Page:
    """`url` is spelled, and `charset` is that of the Content-Type header."""
    if charset and not body.startswith(_BYTE_ORDER_MARKS):
        # The header outranks the page's own declaration, and of declarations the first one counts.
        body = f'<meta charset="{charset}">'.encode() + body if charset.lower() != "utf-8" else codecs.BOM_UTF8 + body
    # With scripting, a tracking pixel in <noscript> does not end the head.
    tree = LexborHTMLParser(_within_nesting_limit(body), encoding=True, scripting=True)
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


class _Spellings(dict[str, "str | None"]):
    """The references that mean the same on every page of one site. Most links recur from page to page."""

    def __init__(self, root: str) -> None:
        self._root = root

    def resolve(self, reference: str, base: str) -> str | None:
        if len(reference) > MAX_URL_LENGTH:
            return spell(reference, base)  # Mostly an inline image, and too large to remember.
        if not reference.startswith(("/", "http://", "https://")):
            is_path = reference[:1] not in "?#" and reference[0] > " " and ":" not in reference
            return _spell(reference, folder_of(base) if is_path else base) if reference else None
        if len(self) >= _REMEMBERED_LINKS:
            self.clear()
        url = self[reference] = spell(reference, self._root)
        return url


_spellings_for = lru_cache(maxsize=4)(_Spellings)
_spell = lru_cache(maxsize=_REMEMBERED_LINKS // 4)(spell)


def _resolved(references: list[str], base: str) -> list[str]:
    if not references:
        return []
    spellings = _spellings_for(f"{origin_of(base)}/")
    known = spellings.get
    return list(filter(None, {known(each) or spellings.resolve(each, base): None for each in references}))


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
    """Takes the tree apart. Menus, footers and white space change without the page changing."""
    main = next(iter(tree.tags("main")), None) or tree.body
    if main is None:
        return title.encode()
    main.strip_tags(_NOT_CONTENT, recursive=True)
    text = "\0".join([title, main.text(), *_values(main.css("a"), "href")])
    return text.encode().translate(None, b" \t\r\n")
