"""Bringing a set to a store that does not hold it: a fresh output, or the copy that is kept with the state."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...domain.errors import TryAgainError
from ...domain.publishing.commit import Phases, Step

if TYPE_CHECKING:
    from ...domain.publishing.published import SitemapFile
    from .store import ReadableStore, Staging, Store
    from .survey import Survey

MOST_KEPT_BYTES = 200_000_000


def stage_copies(
    files: Sequence[SitemapFile],
    source: ReadableStore,
    target: Survey,
    staging: Staging,
    staged: Set[str] = frozenset(),
) -> Phases:
    """Stage those of `files` that are neither `staged` nor at the target. Returns the steps to that whole set."""
    held = target.published
    present = {*held.entry_points.values(), *(child.file for child in held.children)}
    wanted = [file for file in files if file.name in staged or file not in present]
    for file in (file for file in wanted if file.name not in staged):
        try:
            with source.file(file.name).open() as original:
                staging.stage(file.name, file.name)(original, file)
        except FileNotFoundError:
            raise TryAgainError(f"{source.file(file.name)} went missing during this run. Run it again.") from None
    surplus = held.ours.union(held.entry_points).difference(file.name for file in files)
    return [
        [Step(file.name, file.name) for file in wanted if file.mark.part],
        [Step(file.name, file.name) for file in wanted if not file.mark.part],
        [Step(name, None) for name in sorted(surplus)],
    ]


@dataclass(frozen=True)
class KeptCopy:
    """A site builder empties its folder, or writes a sitemap of its own over ours. This outlasts both."""

    store: Store
    survey: Survey
    is_for_built_site: bool

    def stands_in_for(self, output: Survey) -> bool:
        is_wiped = self.is_for_built_site and not output.published.entry_points
        return (is_wiped or _is_written_over(output)) and self.survey.published.is_adopted

    def update(self, files: Sequence[SitemapFile], output: Survey) -> None:
        if sum(file.xml_bytes for file in files) > MOST_KEPT_BYTES:
            files = []
        if self.survey.listing or (files and (self.is_for_built_site or _is_written_over(output))):
            with self.store.lock(output.naming) as staging:
                self.store.list(output.naming)  # Under the lock, this clears away what a killed run staged.
                for phase in stage_copies(files, output.store, self.survey, staging):
                    staging.apply(phase)


def _is_written_over(output: Survey) -> bool:
    """A set whose children have our names is being taken over instead, and is live."""
    entry_point = output.entry_point
    return entry_point is not None and entry_point.condition == "unmarked" and not output.published.unmarked
