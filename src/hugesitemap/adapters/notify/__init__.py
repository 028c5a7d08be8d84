"""The outbox, and the services that hear of a changed sitemap."""
