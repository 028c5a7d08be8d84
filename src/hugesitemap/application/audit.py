"""Set a crawl of a site against its sitemap."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, groupby, islice

from ..domain.crawl.records import FETCHED, SHELL
from ..domain.crawl.settings import CrawlSettings
from ..domain.errors import SourceError
from ..domain.urls import origin_of
from ..domain.validation.codes import CODE_OF_OUTCOME
from ..domain.validation.outcome import Audit
from ..domain.wording import counted
from .crawl.inspection import CrawledSite, UrlReport
from .validate.run import Entry, SetCheck

_URLS_AT_ONCE = 1_000
_PAGE_NUMBER = re.compile(r"/page/\d+/?$|[?&]paged?=\d+$")
_MONTH = re.compile(r"(?:/(?:19|20)\d\d/(?:0[1-9]|1[0-2])(?:/[0-3]\d)?/?|\?m=\d{6}(?:\d\d)?)$")
_FURTHER_PAGE, _ARCHIVE = "further page", "date archive"
"""Lists that most sitemaps leave out, WordPress's own among them."""


def refuse_unreadable(check: SetCheck) -> None:
    """For a sitemap that the user named: a slip of the hand should not cost a whole crawl."""
    for finding in check.findings.ranked():
        if finding.code == "unreadable":
            file, _, cause, _ = finding.examples[0]
            raise SourceError(f"cannot read {file}: {cause}. Correct --sitemap, or leave it out.")


def listed_urls(check: SetCheck) -> Iterator[list[str]]:
    urls = (_page_of(url) for url, _, _ in check.entries())
    while part := list(islice(urls, _URLS_AT_ONCE)):
        yield part


def audit(
    settings: CrawlSettings, check: SetCheck, site: CrawledSite, rule_against_google: Callable[[str], str]
) -> Audit:
    """`check` has checked its files, and `site` was crawled with its `listed_urls`."""
    unfetched: Counter[str] = Counter()
    check.check_pages(_judge_entries(check, site, settings, rule_against_google, unfetched))
    pages, excused = _note_missing(check, site)
    for target, problem, page in site.broken_links():
        check.findings.add("broken-link", page, 0, f"{target}: {problem}", target)
    notes = list(site.tally.warnings)
    if not site.is_complete:
        notes.append(
            "The crawl could not follow every link, so more pages may be missing, and none is called an orphan."
        )
    if unfetched:
        reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in unfetched.most_common())
        notes.append(f"The crawl's rules kept it from checking {counted(unfetched.total(), 'listed URL')}: {reasons}.")
    if excused:
        kinds = " and ".join(counted(count, kind) for kind, count in sorted(excused.items()))
        notes.append(
            f"Not called missing: {kinds}. Such lists only lead to other pages, and the sitemap has none, as is usual."
        )
    return Audit(check.outcome(settings.url), pages, site.is_complete, notes)


def _judge_entries(
    check: SetCheck,
    site: CrawledSite,
    settings: CrawlSettings,
    rule_against_google: Callable[[str], str],
    unfetched: Counter[str],
) -> Iterator[Entry]:
    """Yields those that the crawl has no answer for: other sites' URLs, and spellings that it did not request."""
    for entry in check.entries():
        url, file, line = entry
        report = site.find(url)
        outcome = report.outcome if report else "max_pages"
        # A staging host answers for the public one, which is not to be asked.
        asked = report.url if report and settings.list_as else _page_of(url)
        if outcome == "robots_txt" and (rule := rule_against_google(asked)):
            check.note_page(entry, ("sample-blocked", f"robots.txt, {rule}"))
        elif outcome == "out_of_scope" and origin_of(url) != origin_of(settings.url):
            yield entry
        elif report is None or not (outcome in FETCHED or outcome in CODE_OF_OUTCOME):
            unfetched[outcome] += 1
        elif report.url != asked:
            yield entry
        else:
            fault = _fault(report)
            check.note_page(entry, fault)
            if site.is_complete and not (fault or report.is_linked):
                check.findings.add("orphan", file, line, url, url)


def _fault(report: UrlReport) -> tuple[str, str] | None:
    code = "sample-shell" if report.detail == SHELL else CODE_OF_OUTCOME.get(report.outcome)
    if code == "sample-redirect" and report.end:
        is_dead_end = CODE_OF_OUTCOME.get(report.end_outcome) == "sample-status"
        return code, f"it redirects to {report.end}{', which is broken' if is_dead_end else ''}"
    return (code, report.detail or "it was not fetched") if code else None


def _note_missing(check: SetCheck, site: CrawledSite) -> tuple[int, Counter[str]]:
    """Returns the number of indexable pages, and those of the lists that are excused and not among them."""
    pages, excused = 0, Counter[str]()
    unlisted_kinds = {_FURTHER_PAGE: _PAGE_NUMBER, _ARCHIVE: _MONTH}
    with closing(check.new_sorter()) as sorter:
        for urls in listed_urls(check):
            sorter.add([site.key(url) for url in urls])
            unlisted_kinds = {kind: form for kind, form in unlisted_kinds.items() if not any(map(form.search, urls))}
        for report in site.urls():
            if report.is_indexable and (kind := _kind_of_list(report.url, site)) in unlisted_kinds:
                excused[kind] += 1
            elif report.is_indexable:
                pages += 1
                sorter.add([f"{site.key(report.url)}\t{report.url}\t{report.referrer}"])
        # The bare key of a listed URL sorts just before its page's line.
        lines = (line.split("\t") for line in chain.from_iterable(sorter.sorted_chunks()))
        for _, same_page in groupby(lines, lambda parts: parts[0]):
            if len(first := next(same_page)) > 1:
                _, url, referrer = first
                check.findings.add("missing", referrer, 0, url, url)
    return pages, excused


def _kind_of_list(url: str, site: CrawledSite) -> str:
    if _MONTH.search(url):
        return _ARCHIVE
    return _FURTHER_PAGE if _is_further_page(url, site) else ""


def _is_further_page(url: str, site: CrawledSite) -> bool:
    """Of a list whose first page exists."""
    first = _PAGE_NUMBER.sub("", url)
    reports = [site.find(each) for each in (first, first + "/") if origin_of(each)] if first != url else []
    return any(report and report.is_indexable for report in reports)


def _page_of(url: str) -> str:
    return url.partition("#")[0]
