"""Pages that nobody searches for: the site's machinery, such as its login and basket, and other views of a list."""

from __future__ import annotations

import re
from urllib.parse import unquote_plus

APPLICATION_PREFIX = (
    r"(?:/(?:[a-z]{2}(?:[-_][a-z]{2})?|(?:my-?)?accounts?|users?|auth|customer|members?|profile|sessions?|shop|store"
    r"|checkout|index\.php(?=/[^/?]+/[^/?])))*"
)
"""The folders under which applications keep their machinery. Elsewhere, as in /wiki/Basket, its words name content."""
PAGING_NAMES = r"p|pg|paged?|page[-_]?(?:nr|no|num|number|index)|[\w]+-page|seite|start|limitstart|offset"

_MACHINERY = (
    r"(?:wp-)?log[-_]?(?:in|on)|sign[-_]?(?:in|up)|register|(?:reset|forgot|lost)[-_]?password|password[-_/]?reset"
    r"|basket|(?:shopping[-_]?)?cart|checkout|wishlists?|(?:my-?)?account|search"
)
_UTILITY = re.compile(
    rf"^{APPLICATION_PREFIX}/(?:{_MACHINERY})(?:\.(?:php|aspx?|jsp|html?))?/?(?:\?|$)"
    rf"|^{APPLICATION_PREFIX}/(?:my-account|checkout|accounts?/(?:profile|orders|addresses|settings))/"
    r"|/(?:reviews?/(?:add|new|write|create)|(?:add|write)[-_](?:a[-_])?review)/?(?:\?|$)"
    r"|[?&](?:route=(?:account/|checkout/|product/search)|(?:action|do|controller)=(?:login|register|cart)(?:&|$))",
    re.IGNORECASE,
)
_PAGING = re.compile(rf"(?:{PAGING_NAMES})=\d+", re.IGNORECASE)
_ARRANGEMENT = re.compile(
    r"(?:sort(?:ing|ed)?(?:[-_]?(?:by|order|dir|direction|field|key))?|order[-_]?(?:by|way)|ordering"
    r"|(?:items?[-_]?)?per[-_]?page|page[-_]?size|limit|product_list_\w+"
    r"|filters?(?:[-_.\[][^=]*)?|(?:selected_)?facets?(?:[-_.\[][^=]*)?|f\[\d*\]|(?:min|max)[-_]?price|price[-_]?m(?:in|ax)"
    r"|replytocom)=.*|redirect=no|printable=yes"
    r"|(?:order|dir|direction)=(?:.*(?:asc|desc)|-?(?:price|name|title|date|newest|popular|rating).*)"
    r"|(?:view|layout|display|mode)=(?:grid|list|table|tiles?)",
    re.IGNORECASE,
)
_PERHAPS_A_VIEW = re.compile(
    r"(?:page|paged|pg|page[-_]?(?:nr|no|num|number))=[01]|(?:start|limitstart|offset)=0"
    r"|(?:colou?r|size|brand|material|price|rating|in[-_]?stock|availability)(?:\[\d*\])?=.*",
    re.IGNORECASE,
)
"""On some sites these say which page is meant, as in index.php?page=1."""
_WORD = re.compile(r"\w+")


def names_in(url: str) -> set[str]:
    return {unquote_plus(pair.partition("=")[0]) for pair in _pairs(url)}


def is_utility(path: str) -> bool:
    """`path` starts at the site's root, and may have a query."""
    return _UTILITY.search(path) is not None


def is_paging(pair: str) -> bool:
    return _PAGING.fullmatch(pair) is not None


def view_pairs(url: str) -> set[str]:
    """The parameters that only sort, filter or lay out what the URL would show without them."""
    return {
        pair
        for pair in _pairs(url)
        if _ARRANGEMENT.fullmatch(text := unquote_plus(pair)) or _PERHAPS_A_VIEW.fullmatch(text)
    }


def plain_url(url: str, unwanted: set[str]) -> str:
    """Of the first page of the list that `url` is a view of."""
    pairs = [pair for pair in _pairs(url) if not (pair in unwanted or is_paging(pair) or pair.endswith("="))]
    return url.partition("?")[0] + (f"?{'&'.join(pairs)}" if pairs else "")


def is_a_page_of_its_own(url: str, title: str, plain_title: str) -> bool:
    """Only a doubtful parameter makes it a view, and its title says more than a page's number."""
    if any(_ARRANGEMENT.fullmatch(unquote_plus(pair)) for pair in _pairs(url)):
        return False
    own_words = set(_WORD.findall(title.lower())) - set(_WORD.findall(plain_title.lower()))
    words = [word for word in own_words if not word.isdecimal()]
    return len(words) > (2 if len(words) < len(own_words) else 0)


def _pairs(url: str) -> list[str]:
    return list(filter(None, url.partition("?")[2].split("&")))
