"""Reading an ended crawl back: the last verdicts, the tally, and the entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from ...domain.crawl import canonicals
from ...domain.crawl.addresses import Addresses
from ...domain.crawl.records import FETCHED, LISTED, SHELL
from ...domain.crawl.settings import CrawlSettings
from ...domain.errors import SourceError
from ...domain.sitemap.batch import Batch
from ...domain.tally import EXAMPLES, Tally
from ...domain.urls import spell_all
from ...domain.wording import counted
from ..sources import Fate
from .ports import Frontier

_MOST_BROKEN_LINKS = 1_000
_BATCH_ENTRIES = 5_000
_GUESSED = ("acting_link", "admin_area", "utility_page", "other_view")
_STILL_THERE = ("closed_to_google", "only_the_start", "paging", "document")

NEEDS_A_BROWSER = 'with no content until scripts have run. Give --render (render = "auto") to run them in a browser'


def conclude(settings: CrawlSettings, frontier: Frontier, tally: Tally) -> None:
    """Raises `SourceError`, with the cause, if nothing can be listed."""
    overrule_senseless_targets(settings, frontier)
    frontier.save()
    counts = frontier.counts()
    if not (any(counts.get(outcome) for outcome in LISTED) or settings.may_be_empty):
        raise SourceError(_why_empty(settings, frontier, counts))
    if frontier.count_details(SHELL) > sum(counts.get(outcome, 0) for outcome in LISTED) / 2:
        raise SourceError(f"cannot crawl {settings.url}: most of its pages come {NEEDS_A_BROWSER}.")
    count_outcomes(frontier, tally)
    _advise(settings, frontier, counts, tally)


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
    if len(tally.broken_links) >= _MOST_BROKEN_LINKS:
        tally.notes.append(
            "Only the first broken links are shown. `hugesitemap audit URL --findings FILE.csv` has all."
        )
    if shells := frontier.count_details(SHELL):
        tally.warnings.append(f"Pages may be missing, as we met {counted(shells, 'page')} {NEEDS_A_BROWSER}.")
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
        locs, lastmods, extensions, digests = ([page[column] for page in part] for column in range(4))
        yield Batch(locs, lastmods, extensions=extensions, digests=digests)


def fates(settings: CrawlSettings, frontier: Frontier, locs: Sequence[str]) -> list[Fate]:
    """What our rules leave out is still there, so no search engine is told that it is gone."""
    addresses = Addresses(settings)

    def fate(loc: str) -> Fate:
        url = addresses.to_fetch(loc)
        refusal = addresses.why_not_fetched(url)
        if refusal == "out_of_scope":
            return Fate.GONE
        if refusal in _GUESSED or addresses.is_utility(url) or addresses.view_pairs(url):
            return Fate.WITHHELD
        met = frontier.find(addresses.key(url))
        is_left_out = met and (met.outcome not in FETCHED or met.outcome in _STILL_THERE)
        return Fate.UNLISTED if refusal or is_left_out else Fate.GONE

    return [fate(url) if url else Fate.GONE for url in spell_all(list(locs))]


def _advise(settings: CrawlSettings, frontier: Frontier, counts: dict[str, int], tally: Tally) -> None:
    if unknown := counts.get("unknown_parameter"):
        addresses = Addresses(settings)
        names = {
            name
            for link in frontier.examples("unknown_parameter", 100)
            for name in addresses.unknown_parameters(link.url)
        }
        tally.warnings.append(
            f"With a login, a query may act, so we did not fetch {counted(unknown, 'URL')} with parameters such as "
            f"{', '.join(sorted(names)[:8])}. Name those that only choose a page in --keep-param (keep_params)."
        )
    if counts.get("needs_login"):
        tally.notes.append("Pages that only the login may see are not listed, unless --treat-as-page names them.")
    if any(map(counts.get, _GUESSED)):
        tally.notes.append(
            "Logins, baskets, views of lists and links that act are told by their URLs. "
            "If that left out a real page, name it in --treat-as-page (treat_as_page)."
        )


def overrule_senseless_targets(settings: CrawlSettings, frontier: Frontier) -> None:
    find = frontier.find
    for redirect in frontier.settled_as("redirect"):
        if canonicals.redirects_in_a_loop(redirect, find):
            frontier.overrule(redirect.key, "broken", problem="it redirects without end")
    for view in frontier.settled_as("other_view"):
        if canonicals.stands_alone(view, find):
            frontier.overrule(view.key, "listed")
            frontier.excuse(view.target_key)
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
    is_staging = counts.get("noindex") or counts.get("other_canonical")
    staging = " For a staging site, see --ignore-noindex and --list-as." if is_staging else ""
    return (
        f"the crawl of {settings.url} found nothing to list ({outcomes}): {'; '.join(causes[:3])}. "
        f"Correct the site, or start at a page that is indexable or links to some.{staging}"
    )
