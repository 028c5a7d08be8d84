"""What is known of a published file, as text to keep beside it or in the state. Losing it only costs a read."""

from __future__ import annotations

import json
from dataclasses import asdict, fields
from typing import Any, cast

from ...domain.publishing.published import SitemapFile
from ...domain.sitemap.mark import FORMAT, Mark


def description_of(file: SitemapFile) -> str:
    return json.dumps([FORMAT, asdict(file)], separators=(",", ":"))


def described(text: str) -> SitemapFile | None:
    """None unless this very version would have written such a text."""
    try:
        sitemap_format, facts = json.loads(text)
        mark = {name: _frozen(value) for name, value in facts.pop("mark").items()}
        is_complete = len(mark) == len(fields(Mark)) and len(facts) + 1 == len(fields(SitemapFile))
        return SitemapFile(mark=Mark(**mark), **facts) if is_complete and sitemap_format == FORMAT else None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, cast(list[Any], value))) if isinstance(value, list) else value
