"""Fills the templates, which escape everything they are given."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...domain.errors import SitemapError
from ...domain.locations import is_local
from ...domain.secrets import mask
from ...domain.urls import origin_of, spell
from ...domain.validation.statistics import SiteStatistics
from ...domain.wording import counted
from ..stores.staging import write_atomically
from .charts import FileBar, largest, lastmod_histogram, main_origin, path_bars
from .problems import broken_link_groups, change_groups, finding_groups, omission_groups
from .reasons import reason_for

if TYPE_CHECKING:
    from ...application.result import GenerateResult
    from ...domain.settings import StrPath
    from ...domain.validation.outcome import Audit, Validation

_ROWS = 200
"""Of files and of broken links, shared among the sites, so that the page stays small."""
_LONGEST_TEXT = 600


def write_run_report(
    path: str | os.PathLike[str],
    sites: Sequence[tuple[str, GenerateResult | SitemapError, SiteStatistics]],
    places: Iterable[StrPath] = (),
) -> None:
    """`places` are what the runs read and wrote. The report shows each without the folder that holds it."""
    rows = max(5, _ROWS // max(1, len(sites)))
    views = [
        {"name": name, "error": str(result)}
        if isinstance(result, SitemapError)
        else _site(name, result, statistics, rows)
        for name, result, statistics in sites
    ]
    views.sort(key=lambda view: "error" not in view)
    _write(path, "run.html", places, sites=views, rows=rows)


def write_validation_report(path: str | os.PathLike[str], validation: Validation) -> None:
    _write_check(path, validation, None)


def write_audit_report(path: str | os.PathLike[str], audit: Audit) -> None:
    _write_check(path, audit.validation, audit)


def _write_check(path: str | os.PathLike[str], validation: Validation, audit: Audit | None) -> None:
    if os.path.realpath(path) in (os.path.realpath(each.name) for each in validation.files):
        raise SitemapError(f"the report would replace the sitemap {path}. Give another path.")
    statistics = validation.statistics or SiteStatistics()
    target = validation.target
    origin = origin_of(spell(target) or "") or main_origin(statistics)
    local = [each.name for each in validation.files[:1] if is_local(each.name)]
    _write(
        path,
        "validation.html",
        local,
        validation=validation,
        audit=audit,
        subject=local[0] if local and not audit else target,
        origin=origin,
        groups=finding_groups(validation),
        counts={finding.code: finding.count for finding in validation.findings},
        files=[FileBar(each.name, each.kind, each.url_count, each.xml_bytes) for each in validation.files],
        shape=_shape(statistics),
        rows=_ROWS,
    )


def _site(name: str, result: GenerateResult, statistics: SiteStatistics, rows: int) -> dict[str, object]:
    sections: Counter[str] = Counter()
    for file in result.files:
        if file.kind == "urls":
            sections[file.section or "no section"] += file.url_count
    tally = result.tally
    omissions = omission_groups(tally)
    return {
        "name": name,
        "result": result,
        "origin": main_origin(statistics) or origin_of(result.sitemap_url),
        "shape": _shape(statistics),
        "files": [
            FileBar(os.path.basename(each.path), each.kind, each.url_count, each.xml_bytes, each.written)
            for each in result.files
        ],
        "sections": largest(sections, 30) if set(sections) - {"no section"} else [],
        "problems": broken_link_groups(tally, rows) + [group for group in omissions if group.tone],
        "omissions": [group for group in omissions if not group.tone],
        "changes": change_groups(result),
        "left_out": sum(count for reason, count in tally.skipped.items() if reason not in tally.about_values),
        "crawled": largest({reason_for(outcome).title: count for outcome, count in tally.crawled.items()}, 30),
    }


def _shape(statistics: SiteStatistics) -> dict[str, object]:
    return {
        "url_count": statistics.url_count,
        "folded": statistics.folded,
        "paths": path_bars(statistics),
        "dates": lastmod_histogram(statistics, datetime.now(timezone.utc).date()),
    }


def _write(path: str | os.PathLike[str], template: str, places: Iterable[StrPath], **values: object) -> None:
    import jinja2

    environment: Any = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_presentable,
    )
    short = partial(_short, _folders_holding(places))
    environment.filters.update(number=_number, counted=counted, size=_size, percent=_percent, short=short)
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


def _folders_holding(places: Iterable[StrPath]) -> list[str]:
    """As a message may spell them, the longest first."""
    paths = [Path(os.path.expanduser(place)).absolute() for place in places if is_local(place)]
    folders = {os.path.dirname(spelled) for path in paths for spelled in (path, os.path.realpath(path))}
    return sorted((folder + os.sep for folder in folders if os.path.basename(folder)), key=len, reverse=True)


def _short(folders: Sequence[str], text: str, origin: str = "", home: str = "") -> str:
    """Where files lie on this machine is nothing to the reader, and the site's own addresses are shown as paths.

    Those of any other host stay whole.
    """
    for folder in folders:
        if folder in text:
            text = re.sub(rf"(?<![^\s'\"(]){re.escape(folder)}", "", text)
    if not origin:
        return text
    pattern = rf"(?<!\S){re.escape(origin)}(?P<home>(?=,?(?:\s|$)))?"
    return re.sub(pattern, lambda found: "/" if found["home"] is None else home or origin, text)


def _number(count: int) -> str:
    return f"{count:,}"


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:,.1f} kB"


def _percent(part: float, whole: float = 1) -> str:
    return f"{min(100, 100 * part / (whole or 1)):.1f}%"
