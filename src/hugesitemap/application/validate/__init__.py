"""Checking and listing any set of sitemaps."""
