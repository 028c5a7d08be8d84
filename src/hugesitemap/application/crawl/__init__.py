"""Crawling a live site: `run` fills the frontier, and `findings` reads it back."""
