"""Finding, fetching and checking other people's sitemaps and the pages that they list."""
