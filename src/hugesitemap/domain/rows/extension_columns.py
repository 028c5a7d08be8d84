"""The columns `images`, `videos`, `news` and `alternates`, or a sitemap's own elements, made valid and packed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from itertools import chain
from typing import Any, TypeVar, cast

from ..sitemap.extension_rules import linked_url, linked_urls, retired_tags, usable_alternates, usable_images
from ..sitemap.extensions import Flat, Node, flatten, pack_flat
from ..tally import Tally
from .columns import NODES
from .media import MalformedError, Mender, PlainCell, fields_of, items_of, news_element, video_element
from .table import RowTable

T = TypeVar("T")
_Links = tuple[tuple[str, ...], list[str]]
"""Codes and URLs."""

_NOTHING = flatten([])
_LINK_KEYS = frozenset(("lang", "hreflang", "url", "href"))
_BETWEEN_URLS = r"[\s,;|](?=https?://)|[\n|]|[,;](?=\s{0,20}/)"


@dataclass
class ExtensionColumns:
    table: RowTable
    base: str
    zone: tzinfo
    date_format: str | None
    tally: Tally

    def packed(self, locs: list[str]) -> list[str]:
        if NODES in self.table.columns:
            images, videos, news, links = self._from_elements()
        else:
            images = self._column("images", "invalid_image", self._image_urls, [])
            videos = self._column("videos", "invalid_video", self._videos, [])
            news = self._column("news", "invalid_news", lambda _, items: list(map(news_element, items)), [])
            links = self._column("alternates", "invalid_hreflang", _links, ((), []))
        parts = [
            self._images(images) if any(images) else [],
            self._mended(videos, locs, "invalid_video") if any(videos) else [],
            self._mended(news, locs, "invalid_news") if any(news) else [],
            self._alternates(links) if any(codes for codes, _ in links) else [],
        ]
        return list(map(pack_flat, zip(*filter(None, parts), strict=True))) or [""] * len(locs)

    def _drop(self, index: int, reason: str, what: str) -> None:
        self.table.drop(self.tally, reason, index, what)

    def _column(self, name: str, reason: str, read: Callable[[int, list[Any]], T], nothing: T) -> list[T]:
        values = [nothing] * len(self.table.numbers)
        for index, cell in enumerate(self.table.columns.get(name, ())):
            try:
                if cell and (items := items_of(cell)):
                    values[index] = read(index, items)
            except MalformedError as error:
                self._drop(index, reason, str(error))
        return values

    def _from_elements(self) -> tuple[list[list[str]], list[list[Node]], list[list[Node]], list[_Links]]:
        rows: Any = self.table.columns[NODES]
        images, videos, news = list[list[str]](), list[list[Node]](), list[list[Node]]()
        links: list[_Links] = []
        for index, nodes in enumerate(rows):
            found: dict[str, list[Any]] = {"image:image": [], "video:video": [], "news:news": [], "xhtml:link": []}
            for node in nodes:
                if node[0] in found and (node[0] != "xhtml:link" or "hreflang" in node[1]):
                    found[node[0]].append(node)
                else:
                    self._drop(index, "unused_tag", node[0])
            for tag in chain.from_iterable(map(retired_tags, found["image:image"])):
                self._drop(index, "unused_tag", tag)
            images.append(list(map(_image_loc, found["image:image"])))
            videos.append(found["video:video"])
            news.append(found["news:news"])
            attributes = [node[1] for node in found["xhtml:link"]]
            links.append(
                (tuple(each["hreflang"] for each in attributes), [each.get("href", "") for each in attributes])
            )
        return images, videos, news, links

    def _image_urls(self, index: int, items: list[Any]) -> list[str]:
        if type(items[0]) is PlainCell:
            if not re.search(r"/|\.[A-Za-z]", items[0]):
                raise MalformedError(f"{items[0]} is no URL.")  # Crawlers' exports have a count under this name.
            return [url for each in re.split(_BETWEEN_URLS, items[0]) if (url := each.strip().rstrip(",;").strip())]
        return [image if type(image) is str else self._image_url(index, image) for image in items]

    def _image_url(self, index: int, item: object) -> str:
        image = cast("dict[str, object]", item) if isinstance(item, dict) else {}
        if len(image) > 1 or (url := image.get("url")) is None:
            fields = fields_of(image)
            url = fields.pop("url", None) or fields.pop("loc", None)
            for name in fields:
                self._drop(index, "unused_tag", f"image:{name}")
        return url if isinstance(url, str) else ""

    def _videos(self, index: int, items: list[Any]) -> list[Node]:
        videos: list[Node] = []
        for item in items:
            try:
                videos.append(video_element(item))
            except MalformedError as error:
                self._drop(index, "invalid_video", str(error))
        return videos

    def _spelled(self, rows: Sequence[list[str]]) -> Iterator[list[str]]:
        """All the table's URLs are spelled in one go, which is several times as fast as row by row."""
        spelled, end = linked_urls(list(chain.from_iterable(rows)), self.base), 0
        for urls in rows:
            yield spelled[end : (end := end + len(urls))]

    def _images(self, rows: list[list[str]]) -> list[Flat]:
        found = list(map(usable_images, rows, self._spelled(rows)))
        for index, (_, dropped) in enumerate(found):
            for url in dropped:
                self._drop(index, "too_many_images" if linked_url(url, self.base) else "invalid_image", url)
        return [images for images, _ in found]

    def _alternates(self, rows: list[_Links]) -> list[Flat]:
        urls = [urls for _, urls in rows]
        found = list(map(usable_alternates, [codes for codes, _ in rows], urls, self._spelled(urls)))
        for index, (_, dropped) in enumerate(found):
            for link in dropped:
                self._drop(index, "invalid_hreflang", link)
        return [links for links, _ in found]

    def _mended(self, rows: list[list[Node]], locs: list[str], reason: str) -> list[Flat]:
        flats = [_NOTHING] * len(rows)
        for index, elements in enumerate(rows):
            if len(elements) > 1 and elements[0][0] == "news:news":
                self._drop(index, reason, "a URL has one news:news.")
            elif elements:
                mender = Mender(self.base, self.zone, self.date_format, partial(self._drop, index))
                flats[index] = flatten(mender.valid_elements(elements, locs[index], reason))
        return flats


def _image_loc(image: Node) -> str:
    children = () if isinstance(image[2], str) else image[2]
    return next((text for tag, _, text in children if tag == "image:loc" and isinstance(text, str)), "")


def _links(_: int, items: list[Any]) -> _Links:
    """Each item is a link with a code and a URL, or a mapping from codes to URLs."""
    codes: list[Any] = []
    urls: list[Any] = []
    if set(map(type, items)) != {dict}:
        raise MalformedError(f"JSON objects are wanted in place of {str(items)[:100]}")
    for item in items:
        if "lang" in item and "url" in item:
            codes.append(item["lang"])
            urls.append(item["url"])
        elif _LINK_KEYS.isdisjoint(map(str.lower, item)):
            codes += item
            urls += item.values()
        else:
            link = fields_of(item)
            codes.append(link.get("hreflang", link.get("lang")))
            urls.append(link.get("href", link.get("url")))
    try:
        "".join(codes + urls)  # The quickest proof that all are text.
    except TypeError:
        codes = [str(code) for code, url in zip(codes, urls, strict=True) if url is not None]
        urls = [url if isinstance(url, str) else "" for url in urls if url is not None]
    return tuple(codes), urls
