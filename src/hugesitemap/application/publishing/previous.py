"""When the published set is not at the output: `previous` names it, or a site builder has written over it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from ...domain.errors import ConfigurationError, SitemapError, TryAgainError
from ...domain.publishing.published import PublishedSet, SitemapFile

if TYPE_CHECKING:
    from ...domain.tally import Tally
    from .survey import Survey


class Baseline(NamedTuple):
    published: PublishedSet
    survey: Survey
    """Of the place where its files are."""


@dataclass(frozen=True)
class Previous:
    label: str
    surveys: Callable[[], Iterator[Survey]]
    """Each is a further attempt."""
    is_cached: bool
    """If so, files that disagree may be of two different days."""

    def baseline(self, output: Survey, tally: Tally) -> Baseline:
        try:
            found = self._read(output)
        except ConfigurationError:
            raise
        except SitemapError as error:
            raise TryAgainError(
                f"cannot read the previous sitemap: {str(error).rstrip('.')}. Nothing was written, so that no page "
                "gets a wrong date. Try again, or correct 'previous'. If no sitemap is published there yet, or it is "
                "damaged for good, run once without 'previous'."
            ) from error
        if found is None:
            if output.published.is_adopted:
                tally.notes.append(f"Nothing is at {self.label} yet, so the last run's output was the baseline.")
                return Baseline(output.published, output)
            tally.notes.append(f"Nothing is at {self.label} yet, so this is a first run.")
            return Baseline(_seen_from(output, PublishedSet()), output)
        if not found.published.is_adopted:
            tally.notes.append(
                f"The sitemap at {self.label} is another program's. It served as the baseline, and nothing is "
                "announced until ours is there."
            )
            if missing := [child.file.name for child in found.published.children if _is_lost(child.file)]:
                tally.warnings.append(f"The previous sitemap names files that cannot be read, such as {missing[0]!r}.")
        return Baseline(output.published, output) if found is output else elsewhere(found, output)

    def _read(self, output: Survey) -> Survey | None:
        problem = ""
        for survey in self.surveys():
            if survey.entry_point and survey.entry_point == output.entry_point and not self._fault_in(output):
                return output
            if not survey.published.is_adopted and _has_no_entry_point(survey):
                if not problem:
                    return None
            elif not (problem := self._fault_in(survey)):
                return survey
        raise SitemapError(problem)

    def _fault_in(self, survey: Survey) -> str:
        published = survey.published
        if all(map(_is_lost, published.entry_points.values())):
            return f"{self.label} is no sitemap. A host may answer with a page of its own for a file that it lacks"
        for child in published.children if published.is_adopted else ():
            if _is_lost(child.file):
                return f"{survey.store.file(child.file.name)} is missing or damaged"
            if self.is_cached and not (
                child.agrees_with_index or child.file.mark.digest.startswith(child.index_digest)
            ):
                return f"{survey.store.file(child.file.name)} is not the version that the index names, as in a deploy"
        return ""


def elsewhere(there: Survey, output: Survey) -> Baseline:
    return Baseline(_seen_from(output, there.published), there)


def _seen_from(output: Survey, published: PublishedSet) -> PublishedSet:
    """It decides dates and changes. What may be written, and under which names, is still up to the output."""
    naming, here = output.naming, output.published
    wanted = {naming.entry_point, *here.entry_points, next(iter(published.entry_points), "")}
    entry_points = {name: file for name, file in published.entry_points.items() if name in wanted}
    if naming.twin in here.entry_points:  # Some builders write both spellings, and theirs must not stay.
        entry_points.setdefault(naming.twin, SitemapFile(naming.twin, "unreadable"))
    children = (replace(child, part=None) if child.part in here.reserved else child for child in published.children)
    return PublishedSet(entry_points, tuple(children), reserved=here.reserved)


def _has_no_entry_point(survey: Survey) -> bool:
    """What lies under the other spelling counts only if it is a sitemap."""
    entry_points = survey.published.entry_points
    return survey.naming.entry_point not in entry_points and all(map(_is_lost, entry_points.values()))


def _is_lost(file: SitemapFile) -> bool:
    return file.condition == "unreadable"
