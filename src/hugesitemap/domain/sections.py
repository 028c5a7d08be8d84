"""Routing of URLs into named groups of files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .errors import ConfigurationError
from .settings import check_changefreq, check_fraction, check_max_urls
from .sitemap.batch import DEFAULTED, Batch, is_constant, priority_text

MAIN = ""
"""The section of every URL that no other section takes."""


@dataclass(frozen=True)
class Section:
    name: str
    match: str
    """A regular expression, searched for in the whole URL as it is published."""
    max_urls: int | None = None
    changefreq: str | None = None
    priority: float | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise ConfigurationError(
                f"section name {self.name!r} goes into file names: use up to 64 letters, digits, '-' and '_'."
            )
        try:
            re.compile(self.match)
        except re.error as error:
            raise ConfigurationError(f"match of section {self.name!r} is no regular expression: {error}.") from None
        if self.max_urls is not None:
            check_max_urls(self.max_urls)
        if self.changefreq is not None:
            check_changefreq(self.changefreq)
        if self.priority is not None:
            check_fraction(self.priority, "priority")


def route(batch: Batch, sections: Sequence[Section]) -> Iterator[tuple[str, Batch]]:
    """Yield each section's share with its defaults filled in. The first match wins."""
    for section in sections:
        matches = list(map(re.compile(section.match).search, batch.locs))
        if any(matches):
            yield section.name, _with_defaults(batch.where(matches), section.changefreq, section.priority)
            batch = batch.where([not match for match in matches])
    if batch:
        yield MAIN, _with_defaults(batch, None, None)


def _with_defaults(batch: Batch, changefreq: str | None, priority: float | None) -> Batch:
    def settled(text: str) -> str:
        if priority is not None and text[:1] in ("", DEFAULTED):
            return priority_text(priority)
        return text.removeprefix(DEFAULTED)

    if is_constant(batch.priorities):
        priorities = [settled(batch.priorities[0])] * len(batch)
    else:
        spellings = {text: settled(text) for text in set(batch.priorities)}
        priorities = [spellings[text] for text in batch.priorities]
    changefreqs = [own or changefreq for own in batch.changefreqs] if changefreq else batch.changefreqs
    return Batch(batch.locs, batch.lastmods, changefreqs, priorities, batch.extensions, batch.digests)
