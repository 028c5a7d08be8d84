"""Limits and vocabulary of the protocol: https://www.sitemaps.org/protocol.html"""

SITEMAP_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"

MAX_ENTRIES = 50_000
"""URLs in a sitemap, and sitemaps in an index."""

MAX_BYTES = 52_428_800
"""Of one file, before gzip."""

MAX_ENTRY_BYTES = 5 << 20
"""Our own limit on one entry's XML, over twice 1,000 images with the longest URLs."""

MAX_URL_LENGTH = 2_047

MIN_URL_LENGTH = 12
"""The official schema rejects a whole file for one shorter URL."""

MAX_NEWS_ENTRIES = 1_000
NEWS_SECONDS = 2 * 86_400
"""Google takes this many articles a file, none older than this."""

CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")
