"""The tags of Google's extensions, in schema order, and what each may hold.

https://developers.google.com/search/docs/crawling-indexing/sitemaps/ (image-sitemaps, video-sitemaps, news-sitemap)
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from ..urls import spell
from .dates import date_form
from .iso_codes import LANGUAGES, REGIONS, SCRIPTS
from .limits import MAX_URL_LENGTH

MAX_IMAGES = 1_000
"""For one URL."""


@dataclass(frozen=True, eq=False)
class Kind:
    wanted: str
    accepts: Callable[[str], object]
    longest: int | None = None
    """For free text, which may be cut to fit."""


def _matching(pattern: str, wanted: str) -> Kind:
    return Kind(wanted, lambda text: re.fullmatch(pattern, text, re.ASCII))


def _text(most: int) -> Kind:
    return Kind(f"text of 1 to {most:,} characters", lambda text: 0 < len(text) <= most, most)


def _is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://")) and len(text) <= MAX_URL_LENGTH and bool(spell(text))


@lru_cache(maxsize=1024)
def is_hreflang(code: str) -> bool:
    parts = re.fullmatch(r"([a-z]{2})(?:-([a-z]{4}))?(?:-([a-z]{2}))?", code.lower())
    if not parts or not code.isascii():
        return code.lower() == "x-default"
    language, script, region = parts.groups()
    return (
        language in LANGUAGES
        and (not script or script.title() in SCRIPTS)
        and (not region or region.upper() in REGIONS)
    )


TEXT = Kind("text", bool)
URL = Kind(f"an absolute http(s) URL of at most {MAX_URL_LENGTH:,} characters", _is_url)
DATE = Kind("a date, or a time with seconds and a zone", lambda text: date_form(text) == "whole")
NEWS_DATE = Kind("a date, or a time with a zone", lambda text: date_form(text) in ("whole", "no-seconds"))
YES_NO = _matching("yes|Yes|YES|no|No|NO", "yes or no")
COUNT = _matching(r"\d{1,18}", "a whole number")
DURATION = Kind("1 to 28,800 seconds", lambda text: COUNT.accepts(text) and 1 <= int(text) <= 28_800)
RATING = _matching(r"[0-4](\.\d{1,16})?|5(\.0{1,16})?", "a number from 0.0 to 5.0")
COUNTRIES = Kind("ISO 3166 codes in capitals, with spaces between", lambda text: text and {*text.split(" ")} <= REGIONS)
PLATFORMS = _matching("(web|mobile|tv)( (web|mobile|tv))*", "web, mobile or tv, with spaces between")
RELATIONSHIP = _matching("allow|deny", "allow or deny")
NEWS_LANGUAGE = Kind(
    "an ISO 639 code of two or three small letters, zh-cn or zh-tw",
    lambda text: text in LANGUAGES or re.fullmatch("[a-z]{3}|zh-cn|zh-tw", text),
)


@dataclass(frozen=True)
class Tag:
    content: Kind | Mapping[str, Tag] | None
    """None for a tag that the schema allows and Google no longer reads."""
    required: bool = False
    most: int = 1
    attributes: Mapping[str, Kind] = field(default_factory=dict[str, Kind])


RETIRED = Tag(None, most=2**31)
RETIRED_ATTRIBUTES = ("allow_embed", "autoplay")

IMAGE = {
    "loc": Tag(URL, required=True),
    "caption": RETIRED,
    "geo_location": RETIRED,
    "title": RETIRED,
    "license": RETIRED,
}
VIDEO = {
    "thumbnail_loc": Tag(URL, required=True),
    "title": Tag(_text(100), required=True),
    "description": Tag(_text(2_048), required=True),
    "content_loc": Tag(URL),
    "player_loc": Tag(URL),
    "duration": Tag(DURATION),
    "expiration_date": Tag(DATE),
    "rating": Tag(RATING),
    "content_segment_loc": RETIRED,
    "view_count": Tag(COUNT),
    "publication_date": Tag(DATE),
    "tag": Tag(TEXT, most=32),
    "category": RETIRED,
    "family_friendly": Tag(YES_NO),
    "restriction": Tag(COUNTRIES, attributes={"relationship": RELATIONSHIP}),
    "gallery_loc": RETIRED,
    "price": RETIRED,
    "requires_subscription": Tag(YES_NO),
    "uploader": Tag(_text(255), attributes={"info": URL}),
    "tvshow": RETIRED,
    "platform": Tag(PLATFORMS, attributes={"relationship": RELATIONSHIP}),
    "live": Tag(YES_NO),
    "id": RETIRED,
}
NEWS = {
    "publication": Tag({"name": Tag(TEXT, required=True), "language": Tag(NEWS_LANGUAGE, required=True)}, True),
    "access": RETIRED,
    "genres": RETIRED,
    "publication_date": Tag(NEWS_DATE, required=True),
    "title": Tag(TEXT, required=True),
    "keywords": RETIRED,
    "stock_tickers": RETIRED,
}
TAGS_OF = {"image:image": IMAGE, "video:video": VIDEO, "news:news": NEWS}
