"""Wiring of the `crawl` command."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..adapters.sources.crawl.one_shot import OneShotCrawl
from ..application.result import GenerateResult
from ..domain.sitemap.batch import Batch
from . import generate_sitemap


def crawl_to_file(crawl: OneShotCrawl, watch: Callable[[Batch], None] | None = None) -> GenerateResult:
    if Path(crawl.request.output_path).suffix.lower() == ".csv":
        return crawl.write_csv(watch)
    # Writing takes a sliver of the time of crawling, so worker processes would only cost memory.
    return generate_sitemap(replace(crawl.request, sources=[crawl], jobs=1), watch=watch)
