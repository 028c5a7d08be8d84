<?xml version='1.0' encoding='UTF-8'?>
<!-- hugesitemap format=1 part=3 urls=1 max=3 newest=2026-02-02T12:00:00Z entries=f7f414f626a1fd8c27254c34b9ca2352 crc32=92c799d8 -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.sitemaps.org/schemas/sitemap/0.9 http://www.sitemaps.org/schemas/sitemap/0.9/sitemap.xsd">
<url><loc>https://example.com/g.html</loc><lastmod>2026-02-02T12:00:00Z</lastmod><priority>0.5000</priority></url>
</urlset>
