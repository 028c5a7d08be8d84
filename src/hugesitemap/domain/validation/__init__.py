"""What can be wrong with a sitemap that anyone wrote."""
