<?xml version='1.0' encoding='UTF-8'?>
<!-- hugesitemap format=1 urls=3 newest=2026-02-12T12:00:00Z entries=e2ad68ccf7d71565f1e31ec2ad1024ea children=f2387017,09e41a55,f7f414f6 crc32=03a5d609 -->
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://www.sitemaps.org/schemas/sitemap/0.9 http://www.sitemaps.org/schemas/sitemap/0.9/siteindex.xsd">
<sitemap><loc>https://example.com/sitemap1.xml</loc><lastmod>2026-02-12T12:00:00Z</lastmod></sitemap>
<sitemap><loc>https://example.com/sitemap2.xml</loc><lastmod>2026-02-02T12:00:00Z</lastmod></sitemap>
<sitemap><loc>https://example.com/sitemap3.xml</loc><lastmod>2026-02-02T12:00:00Z</lastmod></sitemap>
</sitemapindex>
