"""The part of a page that its author wrote, without what a rebuild or another page's edit changes.

Digests of it are published: see `content_dates.DIGEST_LENGTH` before changing what it covers.
"""

from __future__ import annotations

import hashlib
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...domain.web.stamps import without_stamps

_FURNITURE_TAGS = ("script", "style", "noscript", "nav", "aside", "footer")
_FURNITURE = ", ".join(_FURNITURE_TAGS)
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search"}
_FURNITURE_NAMES = ("nav", "navbar", "navigation", "menu", "sidebar", "footer", "breadcrumbs")

_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_HEX_RUN = re.compile(rb"[0-9a-f]{8,}(?=(\.(?!html?|php|aspx?)\w)?)")
_CACHE_BUSTER = re.compile(rb"\?(?:(?<=\.\w{3}\?)|(?<=\.\w{4}\?))(?<!\.php\?)(?<!\.aspx\?)(?:v|ver|t|h)=[\w.-]*")
_WHITE_SPACE = b" \t\r\n"


def main_content(tree: LexborHTMLParser, title: str) -> bytes:
    """The title, text and links. Takes the tree apart."""
    main = _without_furniture(tree)
    if main is None:
        return title.encode()
    links: list[str] = []
    for anchor in main.css("a"):
        values = anchor.attributes
        if values.get("rel") in ("prev", "next"):
            anchor.decompose(recursive=False)
        elif (href := values.get("href")) and href[0] != "#":
            links.append(href)
    text = f"{title}\0{main.text()}".encode().translate(None, _WHITE_SPACE)
    return b"%b\0%b" % (without_stamps(text), _without_versions("\0".join(links).encode()))


def _without_furniture(tree: LexborHTMLParser) -> LexborNode | None:
    marked = next(iter(tree.tags("main")), None)
    main = marked or tree.body
    if main is None:
        return None
    for node in main.css(f"{_FURNITURE}, [role]"):
        role = node.attrs.get("role")
        if role == "main" and marked is None:
            main = marked = node
        elif node.mem_id != main.mem_id and (role in _FURNITURE_ROLES or node.tag in _FURNITURE_TAGS):
            node.decompose(recursive=False)
    # Each selector costs a pass over the tree.
    if marked is None and (names := [name for name in _FURNITURE_NAMES if name.encode() in tree.raw_html]):
        for node in main.css(", ".join(f".{name}, #{name}" for name in names)):
            # A layout's wrapper may be named after the sidebar that it makes room for.
            if node.mem_id != main.mem_id and node.css_first("h1, article") is None:
                node.decompose(recursive=False)
    return main


def _without_versions(links: bytes) -> bytes:
    """A hash in an address is that of an asset or a commit. A plain number counts unless it names such a file."""
    if b"?" in links:
        links = _CACHE_BUSTER.sub(b"", links)
    if b"00000000" in links.translate(_HEX_TO_ZERO):
        links = _HEX_RUN.sub(lambda run: run[0] if run[0].isdigit() and not run[1] else b"", links)
    return links


def format_1_digest(tree: LexborHTMLParser, title: str) -> str:
    """What a state of format 1 holds for the page, which shows an edit made across the upgrade."""
    main = next(iter(tree.tags("main")), None) or tree.body
    content = title.encode()
    if main is not None:
        for node in main.css(_FURNITURE):
            node.decompose(recursive=False)
        links = filter(None, (anchor.attributes.get("href") for anchor in main.css("a")))
        content = "\0".join([title, main.text(), *links]).encode().translate(None, _WHITE_SPACE)
    return hashlib.sha256(content).hexdigest()[:24]
