"""From the items of an RSS or Atom feed to columns. Search engines take each item's link and date."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import urljoin

from ....domain.validation.raw import RawBatch

_ITEMS = {"rss": "item", "feed": "entry"}
_DUBLIN_CORE_DATE = "{http://purl.org/dc/elements/1.1/}date"


class FeedColumns:
    def __init__(self, root_name: str, namespace: str) -> None:
        self.entry_name = _ITEMS[root_name]
        self._braced = f"{{{namespace}}}" if namespace else ""
        self.batch = RawBatch()
        self.last_plain_line = 0

    def read(self, finished: list[Any]) -> bool:
        """Whether an item was among the elements."""
        items = [each for each in finished if each.tag == self._braced + self.entry_name]
        for item in items:
            loc, lastmod = self._of_rss(item) if self.entry_name == "item" else self._of_atom(item)
            self.batch.append(loc, lastmod, "", "", (), item.sourceline)
            item.clear(keep_tail=True)
        if items:
            parent = items[-1].getparent()
            del parent[: parent.index(items[-1])]
        return bool(items)

    def finish(self, root: Any) -> None:
        """Whatever else a feed holds is no business of a sitemap's reader."""

    def _of_rss(self, item: Any) -> tuple[str, str]:
        guid = item.find(self._braced + "guid")
        is_permalink = guid is not None and guid.get("isPermaLink", "true").lower() == "true"
        loc = self._text(item, "link") or (self._text(item, "guid") if is_permalink else "")
        return loc, _w3c_date(self._text(item, "pubDate")) or (item.findtext(_DUBLIN_CORE_DATE) or "").strip()

    def _of_atom(self, entry: Any) -> tuple[str, str]:
        links = [each for each in entry.iterfind(self._braced + "link") if each.get("rel", "alternate") == "alternate"]
        link = min(links, key=lambda each: "html" not in each.get("type", "text/html"), default=None)
        loc = "" if link is None else _resolved(link.get("href", "").strip(), link.base)
        return loc, self._text(entry, "updated") or self._text(entry, "modified") or self._text(entry, "published")

    def _text(self, item: Any, name: str) -> str:
        """Markup inside a value would cut it short."""
        element = item.find(self._braced + name)
        return "" if element is None or len(element) else (element.text or "").strip()


def _resolved(href: str, base: str | None) -> str:
    try:
        return urljoin(base, href) if href and base and "://" in base and "://" not in href else href
    except ValueError:
        return href


def _w3c_date(text: str) -> str:
    """RSS writes dates as e-mail does, where no zone means UTC. Any other text is left for the rules to judge."""
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return text
    if moment.tzinfo is None and re.search(r"\d:\d\d +[A-Z]+$", text, re.IGNORECASE):
        return moment.date().isoformat()  # A zone that e-mail does not know, such as CET or IST, leaves only the day.
    return moment.isoformat() if moment.utcoffset() else moment.replace(tzinfo=None).isoformat() + "Z"
