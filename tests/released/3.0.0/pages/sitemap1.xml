<?xml version='1.0' encoding='UTF-8'?>
<!-- hugesitemap format=1 part=1 urls=3 max=3 newest=2026-02-22T12:00:00Z entries=333737c7d61d1c63990c5572554c3786 crc32=5e52c2ab -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.sitemaps.org/schemas/sitemap/0.9 http://www.sitemaps.org/schemas/sitemap/0.9/sitemap.xsd">
<url><loc>https://example.com/a.html</loc><lastmod>2026-02-22T12:00:00Z</lastmod><priority>0.5000</priority><xhtml:link rel="alternate" hreflang="de" href="https://example.com/b.html"/><xhtml:link rel="alternate" hreflang="en" href="https://example.com/a.html"/></url>
<url><loc>https://example.com/b.html</loc><lastmod>2026-02-02T12:00:00Z</lastmod><priority>0.5000</priority><xhtml:link rel="alternate" hreflang="de" href="https://example.com/b.html"/><xhtml:link rel="alternate" hreflang="en" href="https://example.com/a.html"/></url>
<url><loc>https://example.com/c.html</loc><lastmod>2026-02-12T12:00:00Z</lastmod><priority>0.5000</priority></url>
</urlset>
