"""Every finding that a validation can make. Users' scripts rely on the codes, so none is ever renamed."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..sitemap.limits import CHANGEFREQS, MAX_BYTES, MAX_ENTRIES, MAX_NEWS_ENTRIES, MAX_URL_LENGTH


class FindingKind(NamedTuple):
    severity: Literal["error", "warning"]
    title: str
    remedy: str


def _error(title: str, remedy: str) -> FindingKind:
    return FindingKind("error", title, remedy)


def _warning(title: str, remedy: str) -> FindingKind:
    return FindingKind("warning", title, remedy)


CODES = {
    "unreadable": _error("The file cannot be read", "Check the path or address, and who may read it."),
    "not-a-sitemap": _error("The file is no sitemap", "Give a urlset, a sitemap index, a feed or a list of URLs."),
    "html-page": _error(
        "An HTML page stands in for the sitemap", "Check the address, and that no error or login page answers there."
    ),
    "empty-file": _error("The file lists nothing", "List at least one URL, or stop publishing the file."),
    "xml-malformed": _error(
        "The XML is not well-formed", "Write the file again with an XML library, and check that all of it was copied."
    ),
    "xml-leading-space": _warning(
        "The file starts with a blank line", "Let <?xml come first: Google reads on, but other readers stop there."
    ),
    "xml-entities": _error("The XML declares entities", "Remove the DOCTYPE: a sitemap needs none."),
    "gzip-damaged": _error("The gzip data is damaged", "Compress the file again, and check that all of it was copied."),
    "oversized": _error("The file is too big to read safely", "Split it into files within the protocol's limits."),
    "encoding": _error("The file is not UTF-8", "Save it as UTF-8."),
    "namespace": _error(
        "A namespace is wrong", "Copy it letter for letter, with http and not https: it is a name, not a link."
    ),
    "element-unknown": _error(
        "Content that the protocol does not know", "Correct its spelling, or move it into a namespace of its own."
    ),
    "element-repeated": _error("An element occurs twice in one entry", "Keep one of them."),
    "element-empty": _error("An element is empty", "Give it a value, or leave it out."),
    "element-order": _warning(
        "Elements are out of order", "Write loc, lastmod, changefreq, priority, then extensions, as the schema asks."
    ),
    "too-many-entries": _error(f"More than {MAX_ENTRIES:,} entries", "Split the file, and list the parts in an index."),
    "too-many-bytes": _error(
        f"More than {MAX_BYTES:,} bytes before gzip", "Split the file, and list the parts in an index."
    ),
    "loc-missing": _error("An entry has no URL", "Give every entry a loc."),
    "loc-invalid": _error(
        "Not an absolute http(s) URL", "Write the whole address, from https:// on, with no password."
    ),
    "loc-length": _error("A URL is too long or too short", f"Keep URLs between 12 and {MAX_URL_LENGTH:,} characters."),
    "loc-unescaped": _error("A URL holds characters that need escaping", "Percent-encode them: a space is %20."),
    "loc-unsafe": _warning(
        "A URL holds one of ^ { } or a bar or backtick", "Percent-encode it: only browsers allow it."
    ),
    "loc-not-ascii": _warning(
        "A URL is not ASCII", "Percent-encode the path as UTF-8, and write the host as punycode."
    ),
    "loc-fragment": _warning("A URL has a fragment", "Drop the # and what follows: search engines ignore it."),
    "loc-out-of-scope": _warning(
        "A URL is outside the sitemap's site or folder",
        "Move the sitemap to the root of that site, or submit it in Search Console, which lifts this rule.",
    ),
    "loc-duplicate": _warning("A URL is listed more than once", "List each URL once in the whole set."),
    "lastmod-invalid": _error(
        "A date is not written as the format asks", "Write 2026-03-04, or 2026-03-04T05:06:07+01:00."
    ),
    "lastmod-partial": _warning(
        "A date lacks its day or its seconds", "Write them too: the official schema refuses the short forms."
    ),
    "lastmod-no-zone": _error("A time has no zone", "End it with Z or an offset such as +01:00."),
    "lastmod-future": _warning("A date is in the future", "Give the time of the last change, and check the clock."),
    "lastmod-ancient": _warning(
        "A date is 1970-01-01 or earlier", "Give the time of the last change, or leave the date out."
    ),
    "lastmod-identical": _warning(
        "All dates are the same", "Date each page's last change, not the run, or leave lastmod out."
    ),
    "changefreq-invalid": _error("Unknown changefreq", f"Use one of {', '.join(CHANGEFREQS)}."),
    "priority-invalid": _error("A priority is not between 0.0 and 1.0", "Write a decimal number such as 0.5."),
    "index-nested": _error("An index lists an index", "List the sitemaps themselves, or submit each index by itself."),
    "index-loop": _error("An index leads back to itself", "Remove that entry."),
    "child-missing": _error("A listed sitemap cannot be read", "Publish the file, or remove the line that names it."),
    "too-many-files": _error("The set is too big to check", "Validate its indexes one at a time."),
    "robots-no-sitemap": _warning(
        "robots.txt names no sitemap", "Add a line such as Sitemap: https://.../sitemap.xml."
    ),
    "sitemap-blocked": _error("robots.txt blocks a sitemap", "Allow the file: Google does not read it otherwise."),
    "image-invalid": _error("An image breaks Google's rules", "Correct the image, or leave it out."),
    "video-invalid": _error("A video breaks Google's rules", "Correct the video, or leave it out."),
    "news-invalid": _error("A news article breaks Google's rules", "Correct the news element, or leave it out."),
    "news-too-many": _error(f"More than {MAX_NEWS_ENTRIES:,} news articles", "Split the file."),
    "news-stale": _warning("A news article is over two days old", "Drop its news element."),
    "news-empty": _warning("A news sitemap is empty", "Nothing is needed, if there was no article for two days."),
    "hreflang-invalid": _error("An hreflang link is wrong", "Correct the link, or leave it out."),
    "hreflang-no-self": _warning("A page is not among its own alternates", "List every version, the page itself too."),
    "hreflang-no-return": _warning(
        "An alternate does not link back", "Give each version an entry that lists all: one-way links are ignored."
    ),
    "extension-order": _warning("The tags of an extension are out of order", "Reorder them: only the schema minds."),
    "extension-retired": _warning("Google no longer reads this tag", "Leave it out."),
    "sample-status": _error("A listed page does not load", "Repair the page, or stop listing it."),
    "sample-redirect": _error("A listed page redirects", "List the address that it redirects to."),
    "sample-noindex": _error("A listed page is marked noindex", "Remove the mark, or stop listing the page."),
    "sample-blocked": _error("robots.txt blocks a listed page", "Allow the page, or stop listing it."),
    "sample-canonical": _warning("A listed page names another canonical URL", "List the canonical URL instead."),
    "sample-shell": _warning(
        "A listed page is empty until its scripts run",
        "It may be a page or an error: `hugesitemap audit --render` looks at it in a browser.",
    ),
    "sample-acts": _warning(
        "A listed URL seems to log out, delete or buy", "It was not fetched. If it does that, stop listing it."
    ),
    "missing": _warning("A page is missing from the sitemap", "List it, or mark it noindex if it should not be found."),
    "orphan": _warning("No link leads to a listed page", "Link to it from another page, or stop listing it."),
    "broken-link": _error("A link is broken", "Correct or remove the link, or redirect the address that it names."),
}

FOUND_ON_PAGES = ("missing", "broken-link")
"""Their source is a page that links to the URL, and not a sitemap."""

CODE_OF_OUTCOME = {
    "broken": "sample-status",
    "failed": "sample-status",
    "redirect": "sample-redirect",
    "meta_refresh": "sample-redirect",
    "noindex": "sample-noindex",
    "closed_to_google": "sample-blocked",
    "acting_link": "sample-acts",
    "other_canonical": "sample-canonical",
}
"""The reasons for which a crawl would not list a page, as findings about a sitemap that does."""
