"""How we introduce ourselves to web servers."""

from importlib.metadata import version

USER_AGENT = f"hugesitemap/{version('hugesitemap')} (sitemap generator)"
