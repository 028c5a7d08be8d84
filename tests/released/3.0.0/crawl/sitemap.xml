<?xml version='1.0' encoding='UTF-8'?>
<!-- hugesitemap format=1 urls=5 max=50000 newest=2026-01-05T10:00:00Z entries=2f17c11e0536fe6eb172c493b13e75fe crc32=d9d71ffe -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.sitemaps.org/schemas/sitemap/0.9 http://www.sitemaps.org/schemas/sitemap/0.9/sitemap.xsd">
<url><loc>http://shop.example/</loc><lastmod>2026-01-05T10:00:00Z</lastmod></url>
<url><loc>http://shop.example/p0</loc><lastmod>2026-01-05T10:00:00Z</lastmod></url>
<url><loc>http://shop.example/p1</loc><lastmod>2026-01-05T10:00:00Z</lastmod></url>
<url><loc>http://shop.example/p2</loc><lastmod>2026-01-05T10:00:00Z</lastmod></url>
<url><loc>http://shop.example/p3</loc><lastmod>2026-01-05T10:00:00Z</lastmod></url>
</urlset>
