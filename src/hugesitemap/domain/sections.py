"""Routing of URLs into named groups of files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from .errors import ConfigurationError
from .settings import check_changefreq, check_fraction, check_max_urls
from .sitemap.batch import DEFAULTED, Batch, is_constant, positions_by_value, priority_text

MAIN = ""
"""The section of every URL that no other section takes."""

Expressions = tuple[tuple[str, str], ...]
"""Each section's name and `match`, in order."""

_STANDS_ALONE = re.compile(r"\\[1-9]|\(\?[aiLmsuxP(]")
"""Group numbers, names and flags would mean something else in a larger expression."""


@dataclass(frozen=True)
class Section:
    name: str
    match: str | None = None
    """A regular expression, searched for in the whole URL as it is published. With none, sources fill the section."""
    max_urls: int | None = None
    changefreq: str | None = None
    priority: float | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise ConfigurationError(
                f"section name {self.name!r} goes into file names: use up to 64 letters, digits, '-' and '_'."
            )
        try:
            re.compile(self.match or "")
        except re.error as error:
            raise ConfigurationError(f"match of section {self.name!r} is no regular expression: {error}.") from None
        if self.max_urls is not None:
            check_max_urls(self.max_urls)
        if self.changefreq is not None:
            check_changefreq(self.changefreq)
        if self.priority is not None:
            check_fraction(self.priority, "priority")


class Router:
    """The first section whose expression matches a URL takes it."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._sections = {section.name: section for section in sections}
        self.expressions = tuple((each.name, each.match) for each in sections if each.match is not None)

    def route(self, batch: Batch, asked: list[str] | None = None) -> Iterator[tuple[str, Batch]]:
        """Each section's share, with its defaults filled in. `asked` holds the section that a source chose, or ""."""
        if not self._sections:
            return iter([(MAIN, _with_defaults(batch, None))])
        return self.shares(batch, asked, matching_sections(self.expressions, batch))

    def shares(self, batch: Batch, asked: list[str] | None, matching: list[str]) -> Iterator[tuple[str, Batch]]:
        """The rest of `route`, for a caller that has had `matching_sections` run elsewhere."""
        names = [own or found for own, found in zip(asked, matching, strict=True)] if asked else matching
        for name, share in batch.grouped(names):
            yield name, _with_defaults(share, self._sections.get(name))


def matching_sections(expressions: Expressions, batch: Batch) -> list[str]:
    return _matcher(expressions).names(batch.locs) if expressions else [MAIN] * len(batch)


@lru_cache(maxsize=1)
def _matcher(expressions: Expressions) -> _Matcher:
    return _Matcher(expressions)


class _Matcher:
    def __init__(self, expressions: Expressions) -> None:
        self._patterns = [(name, re.compile(match)) for name, match in expressions]
        self._combined: dict[int, re.Pattern[str]] = {}
        markers = accumulate(pattern.groups + 1 for _, pattern in self._patterns)
        self._place_of_marker = {marker: place for place, marker in enumerate(markers)}
        self._can_combine = not any(_STANDS_ALONE.search(match) for _, match in expressions)

    def names(self, locs: list[str]) -> list[str]:
        if self._can_combine:
            names = [*(name for name, _ in self._patterns), MAIN]
            return list(map(names.__getitem__, self._places(locs, len(self._patterns))))
        return [next((name for name, pattern in self._patterns if pattern.search(loc)), MAIN) for loc in locs]

    def _places(self, locs: list[str], count: int) -> list[int]:
        """Of the first among `count` expressions that matches; `count` where none does.

        One search with all of them finds the leftmost match. Then only the expressions before that one are in doubt.
        """
        if count not in self._combined:
            self._combined[count] = re.compile("|".join(f"(?:{each.pattern})()" for _, each in self._patterns[:count]))
        place_of = self._place_of_marker
        places = [
            place_of[found.lastindex or 0] if found else count for found in map(self._combined[count].search, locs)
        ]
        for place, positions in positions_by_value(places).items():
            if 0 < place < count:
                for at, earlier in zip(positions, self._places([locs[at] for at in positions], place), strict=True):
                    places[at] = earlier
        return places


def _with_defaults(batch: Batch, section: Section | None) -> Batch:
    changefreq, priority = (section.changefreq, section.priority) if section else (None, None)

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
