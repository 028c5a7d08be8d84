"""The rules of sitemaps: pure, with no I/O."""
