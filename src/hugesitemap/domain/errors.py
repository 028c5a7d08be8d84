"""Failures that a user can act on. Each message gives the cause and the remedy."""


class SitemapError(Exception):
    """The run failed. Unless the message says otherwise, the published sitemap is as it was."""


class ConfigurationError(SitemapError):
    """A setting is wrong, so trying again will not help."""


class SourceError(SitemapError):
    """A source cannot deliver all its entries. It never ends early: that would look like a smaller site."""


class UnreadableSitemapError(SourceError):
    """A file is not a sitemap, or is damaged or hostile."""


class PublishError(SitemapError):
    """The new set was refused, or could not be written."""


class TryAgainError(SitemapError):
    """Nothing is wrong for good: another run holds the lock, or a crawl is unfinished."""
