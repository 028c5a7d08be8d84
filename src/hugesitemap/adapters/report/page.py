"""Fills the templates, which escape everything they are given."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...domain.errors import SitemapError
from ...domain.secrets import mask
from ...domain.validation.statistics import SiteStatistics
from ..stores.staging import write_atomically
from .charts import FileBar, largest, lastmod_histogram, path_bars

if TYPE_CHECKING:
    from ...application.result import GenerateResult
    from ...domain.validation.outcome import Validation

_ROWS = 200
"""Of files and of broken links, shared among the sites, so that the page stays small."""
_LONGEST_TEXT = 600


def write_run_report(
    path: str | os.PathLike[str], sites: Sequence[tuple[str, GenerateResult | SitemapError, SiteStatistics]]
) -> None:
    views = [
        {"name": name, "error": str(result)} if isinstance(result, SitemapError) else _site(name, result, statistics)
        for name, result, statistics in sites
    ]
    views.sort(key=lambda view: "error" not in view)
    _write(path, "run.html", sites=views, rows=max(5, _ROWS // max(1, len(sites))))


def write_validation_report(path: str | os.PathLike[str], validation: Validation) -> None:
    if os.path.realpath(path) in (os.path.realpath(each.name) for each in validation.files):
        raise SitemapError(f"the report would replace the sitemap {path}. Give another path.")
    files = [FileBar(each.name, each.kind, each.url_count, each.xml_bytes) for each in validation.files]
    shape = _shape(validation.statistics or SiteStatistics())
    _write(path, "validation.html", validation=validation, files=files, shape=shape, rows=_ROWS)


def _site(name: str, result: GenerateResult, statistics: SiteStatistics) -> dict[str, object]:
    sections: Counter[str] = Counter()
    for file in result.files:
        if file.kind == "urls":
            sections[file.section or "no section"] += file.url_count
    return {
        "name": name,
        "result": result,
        "shape": _shape(statistics),
        "files": [
            FileBar(each.path.name, each.kind, each.url_count, each.xml_bytes, each.written) for each in result.files
        ],
        "sections": largest(sections, 30) if set(sections) - {"no section"} else [],
        "skipped": largest(result.skipped, 50),
        "crawled": largest({key.replace("_", " "): count for key, count in result.tally.crawled.items()}, 30),
    }


def _shape(statistics: SiteStatistics) -> dict[str, object]:
    return {
        "url_count": statistics.url_count,
        "folded": statistics.folded,
        "paths": path_bars(statistics),
        "dates": lastmod_histogram(statistics, datetime.now(timezone.utc).date()),
    }


def _write(path: str | os.PathLike[str], template: str, **values: object) -> None:
    import jinja2

    environment: Any = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_presentable,
    )
    environment.filters.update(
        number=_number, counted=_counted, size=_size, percent=_percent, without_site=_without_site
    )
    page = environment.get_template(template).render(now=datetime.now(timezone.utc), **values)
    try:
        write_atomically(Path(path), [page.encode(errors="backslashreplace")])
    except OSError as error:
        raise SitemapError(f"cannot write the report {path}: {error.strerror}. Give another path.") from error


def _presentable(value: object) -> object:
    """Plain text is untrusted. What the templates' own macros return is a subclass, and passes."""
    if type(value) is not str:
        return value
    text = mask(value)
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def _without_site(text: str) -> str:
    return re.sub(r"^https?://[^/]+(?=/)", "", text)


def _number(count: int) -> str:
    return f"{count:,}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:,.1f} kB"


def _percent(part: float, whole: float = 1) -> str:
    return f"{min(100, 100 * part / (whole or 1)):.1f}%"
