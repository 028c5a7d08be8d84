"""What an entry and a sitemap file are."""
