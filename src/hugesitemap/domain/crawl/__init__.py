"""Crawl policy: what is fetched, how fast, and what is listed."""
