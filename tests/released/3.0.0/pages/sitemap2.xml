<?xml version='1.0' encoding='UTF-8'?>
<!-- hugesitemap format=1 part=2 urls=3 max=3 newest=2026-02-02T12:00:00Z entries=09e41a55ebd39a5ce646afb5bff9be45 crc32=fba2bba2 -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.sitemaps.org/schemas/sitemap/0.9 http://www.sitemaps.org/schemas/sitemap/0.9/sitemap.xsd">
<url><loc>https://example.com/d.html</loc><lastmod>2026-02-02T12:00:00Z</lastmod><priority>0.5000</priority></url>
<url><loc>https://example.com/e.html</loc><lastmod>2026-02-02T12:00:00Z</lastmod><priority>0.5000</priority></url>
<url><loc>https://example.com/f.html</loc><lastmod>2026-02-02T12:00:00Z</lastmod><priority>0.5000</priority></url>
</urlset>
