"""What one file of a built site says about itself. This runs on the workers."""

from __future__ import annotations

import hashlib
import os
import re
from typing import NamedTuple

from ...domain.built_sites import UrlStyle, is_html
from ...domain.content_dates import DIGEST_LENGTH, digest_of
from ...domain.rows.dates import read_lone_date
from ...domain.settings import zone_named
from ...domain.sitemap.extensions import pack_flat
from ...domain.web.page import MAX_PAGE_BYTES, Page, why_unlisted
from .access import unreadable

NO_BYTES = digest_of(b"")
"""The digest of an empty file."""
_FORMAT_1_DIGEST_LENGTH = 24
_LONGEST_TAG = 2_500
"""Room for an address of the greatest length."""
_TEMPLATE = re.compile(rb"\s*(?:<!--[^>]*-->\s*)?\{[%#]")
"""Some themes copy their Jinja sources into the site."""


class Reading(NamedTuple):
    """All that the facts of a file depend on, besides the file."""

    style: UrlStyle
    timezone: str = "UTC"
    with_digest: bool = True
    with_format_1_digest: bool = False


class Facts(NamedTuple):
    """The state keeps them. A change to their fields or meaning needs a step in its schema that empties page_facts."""

    checksum: str = ""
    """Of a page's bytes and the `Reading`. Empty if the facts may not be kept."""
    digest: str = ""
    format_1_digest: str = ""
    modified: str = ""
    canonical: str = ""
    """If the page spells its own URL in another way than we would."""
    extensions: str = ""
    invalid_alternates: str = ""
    """One a line."""
    reason: str = ""
    """For the tally, if the page is not to be listed."""
    clause: str = ""
    """The same for people."""
    prefix_that_fits: str = ""


VANISHED = Facts(reason="vanished", clause="it vanished during the run")


def read_files(files: list[tuple[str, str, str]], reading: Reading) -> list[Facts | None]:
    """Each file is its URL as walked, its path, and the checksum it had. None stands for the facts that it had."""
    settings = repr(reading).encode()
    return [_read(loc, path, checksum, reading, settings) for loc, path, checksum in files]


def read_file(loc: str, path: str, reading: Reading) -> Facts:
    return read_files([(loc, path, "")], reading)[0] or VANISHED


def _read(loc: str, path: str, known_checksum: str, reading: Reading, settings: bytes) -> Facts | None:
    try:
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            if not is_html(path):
                whole = hashlib.sha256()
                while block := file.read(min(size + 1, 1 << 20)):
                    whole.update(block)
                digest = whole.hexdigest()
                return Facts("-", digest[:DIGEST_LENGTH], digest[:_FORMAT_1_DIGEST_LENGTH])
            body = file.read(min(size, MAX_PAGE_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return VANISHED
    except OSError as error:
        raise unreadable(path, error) from error
    # A rebuild writes most pages as they were, and hashing one takes a small part of the time to parse it.
    checksum = digest_of(settings + body)
    return None if checksum == known_checksum else _page_facts(body, loc, checksum, reading)


def _page_facts(body: bytes, loc: str, checksum: str, reading: Reading) -> Facts:
    from ..web.html_page import parse_html, parse_page
    from ..web.main_content import format_1_digest

    style = reading.style
    if style.pages and _TEMPLATE.match(body):
        return Facts(checksum, reason="not_a_page", clause="it is the source of a template")
    if not reading.with_digest:
        body = _up_to_last_directive(body)
    page = parse_page(body, style.listed_url(loc), links=False, xhtml=loc.lower().endswith(".xhtml"))
    facts = Facts(
        "" if page.unavailable_after else checksum,
        page.digest if body else NO_BYTES,
        format_1_digest(parse_html(body), page.title) if reading.with_format_1_digest else "",
        (page.modified and read_lone_date(page.modified, zone_named(reading.timezone))) or "",
    )
    if not style.pages:
        return facts
    # A stub at /a/ may well redirect to /a, so only a canonical gets the benefit of every spelling.
    if unlisted := why_unlisted(page, style.spellings(loc) if page.refresh in (None, page.url) else [loc]):
        reason, clause = unlisted
        prefix = style.prefix_that_fits(loc, page.canonical or "") if reason == "other_canonical" else ""
        return facts._replace(reason=reason, clause=clause, prefix_that_fits=prefix)
    # The tree's URL less its slash would lie outside the folder that the sitemap may speak for.
    if page.canonical and page.canonical != page.url and page.canonical.startswith(style.url_prefix):
        facts = facts._replace(canonical=page.canonical)
    return _with_alternates(facts, page, style) if page.alternates else facts


def _up_to_last_directive(body: bytes) -> bytes:
    """Whether a page is listed is said by these tags, wherever they stand. Most pages have none below their head."""
    lowered = body.lower()
    last = max(lowered.rfind(tag) for tag in (b"<meta", b"<link", b"<base"))
    return body if last < 0 else body[: last + _LONGEST_TAG]


def _with_alternates(facts: Facts, page: Page, style: UrlStyle) -> Facts:
    """Search engines pair alternates by their exact URLs, so those of this tree must be the ones we list."""
    from ...domain.sitemap.extension_rules import valid_alternates

    def as_listed(url: str) -> str:
        is_ours_to_spell = not facts.canonical and url.startswith(style.url_prefix) and "?" not in url
        return style.listed_url(url) if is_ours_to_spell else url

    links, dropped = valid_alternates((code, as_listed(url)) for code, url in page.alternates.items())
    return facts._replace(extensions=pack_flat([links]), invalid_alternates="\n".join(map(ascii, dropped)))
