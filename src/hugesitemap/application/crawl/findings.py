"""Reading an ended crawl back: the last verdicts, the tally, and the entries."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from ...domain.crawl import canonicals
from ...domain.crawl.addresses import Addresses
from ...domain.crawl.records import FETCHED, LISTED
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import SourceError
from ...domain.sitemap.batch import Batch
from ...domain.tally import EXAMPLES, Tally
from .ports import Frontier

_MOST_BROKEN_LINKS = 1_000
_BATCH_ENTRIES = 5_000


def conclude(settings: CrawlSettings, frontier: Frontier, tally: Tally) -> None:
    """Raises `SourceError`, with the cause, if nothing can be listed."""
    overrule_senseless_targets(settings, frontier)
    frontier.save()
    counts = frontier.counts()
    if not (any(counts.get(outcome) for outcome in LISTED) or settings.may_be_empty):
        raise SourceError(_why_empty(settings, frontier, counts))
    count_outcomes(frontier, tally)


def count_outcomes(frontier: Frontier, tally: Tally) -> None:
    for outcome, count in sorted(frontier.counts().items()):
        if outcome in FETCHED:
            tally.crawled[outcome] = tally.crawled.get(outcome, 0) + count
        if outcome not in LISTED:
            tally.skip_all(outcome, [link.url for link in frontier.examples(outcome, EXAMPLES)], count)
    for url, reasons in frontier.dropped():
        for reason in reasons:
            tally.drop(reason, url)
    tally.broken_links += frontier.problems(_MOST_BROKEN_LINKS)
    tally.warnings += frontier.warnings()
    traps = {link.detail: link for link in reversed(frontier.examples("trap", 100))}
    tally.warnings += [
        f"The crawl stopped at a trap, {link.url}: {cause}. Exclude such URLs; if they are real pages, "
        "name them in a sitemap of the site, or set max_depth to follow a long chain."
        for cause, link in traps.items()
    ]


def batches(frontier: Frontier) -> Iterator[Batch]:
    pages = frontier.listed()
    while part := list(islice(pages, _BATCH_ENTRIES)):
        locs, lastmods, extensions = ([page[column] for page in part] for column in range(3))
        yield Batch(locs, lastmods, extensions=extensions)


def overrule_senseless_targets(settings: CrawlSettings, frontier: Frontier) -> None:
    find = frontier.find
    for redirect in frontier.settled_as("redirect"):
        if canonicals.redirects_in_a_loop(redirect, find):
            frontier.overrule(redirect.key, "broken", problem="it redirects without end")
    counts = frontier.counts()
    if not counts.get("other_canonical"):
        return
    good_pages = sum(counts.get(outcome, 0) for outcome in (*LISTED, "other_canonical"))
    key = Addresses(settings).key
    homes = [
        home
        for home in filter(None, map(find, {key(settings.url), key(frontier.origin or settings.url)}))
        if canonicals.is_template_mistake(
            (page for page in frontier.settled_as("other_canonical") if canonicals.claims_to_be(page, home)), good_pages
        )
    ]
    for page in frontier.settled_as("other_canonical"):
        if canonicals.leads_nowhere(page, find) or any(canonicals.claims_to_be(page, home) for home in homes):
            frontier.overrule(page.key, "listed", dropped="senseless_canonical")


def _why_empty(settings: CrawlSettings, frontier: Frontier, counts: dict[str, int]) -> str:
    first = [link for outcome in FETCHED for link in frontier.examples(outcome, 1) if link.detail]
    causes = [f"{link.url} is not listed because {link.detail}" for link in sorted(first, key=lambda each: each.depth)]
    outcomes = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in sorted(counts.items()))
    return (
        f"the crawl of {settings.url} found nothing to list ({outcomes}): {'; '.join(causes[:3])}. "
        "Correct the site, or start at a page that is indexable or links to some."
    )
