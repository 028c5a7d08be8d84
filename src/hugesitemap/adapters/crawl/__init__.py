"""The frontier, the event loop and the files of a crawl."""
