"""Draw docs/ratios.svg, the README's chart, from the table in docs/performance.md."""

import math
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
CAPTIONS = {
    "walk": "1M files",
    "walk again, nothing changed": "1M files, nothing changed",
    "pages": "100,000 built pages",
    "list": "1M unsorted URLs",
    "rows with images and alternates": "200,000 rows with images",
    "sql": "1.17M PostgreSQL rows",
    "update, 10 of 5M": "Updating 10 of 5M URLs",
    "Django: 50,000 objects in 3 languages, with alternates": "50,000 Django objects",
    "crawl, beside Scrapy": "Crawl of 5,000 pages",
    "render a React app": "Rendering 300 pages",
    "validate": "Validating 900,000 URLs",
}
LEFT, PER_DOUBLING, ROW = 200, 62, 28


def bars():
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in (DOCS / "performance.md").open()]
    for workload, caption in CAPTIONS.items():
        named = (row for row in rows if len(row) > 4 and row[0].removeprefix("**").partition("**")[0] == workload)
        _, _, _, peer, ratio, *_ = next(named)
        yield caption, peer.partition(":")[0].removesuffix(", plain").replace("2.4.3", "hugesitemap 2.4.3"), ratio


def main() -> None:
    parts = []
    for number, (caption, peer, ratio) in enumerate(bars()):
        y, width = 40 + ROW * number, round(PER_DOUBLING * max(0, math.log2(float(ratio.removesuffix("x")))))
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 14}" text-anchor="end">{caption}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{width}" height="19" rx="2" fill="#2f5fda"/>',
            f'<text x="{LEFT + width + 8}" y="{y + 14}"><tspan font-weight="bold">{ratio}</tspan> '
            f'<tspan fill="#5b6577">{peer}</tspan></text>',
        ]
    height = 50 + ROW * len(CAPTIONS)
    (DOCS / "ratios.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" width="760" font-family="sans-serif" '
        f'font-size="13" fill="#1c2333">\n<rect width="760" height="{height}" rx="8" fill="#fff"/>\n'
        f'<text x="{LEFT}" y="24" font-weight="bold">Times as fast as the peer (logarithmic, from 1x)</text>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
