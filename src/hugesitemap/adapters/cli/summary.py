"""What a run did, in a few lines for people or as a record for programs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ...domain.secrets import mask
from ...domain.wording import counted
from .exits import FAILED, TRY_AGAIN
from .terminal import describe, say

if TYPE_CHECKING:
    from ...application.result import GenerateResult, NotifyOutcome
    from ...domain.tally import Tally

_MOST_PATHS = 4
_MOST_BROKEN_LINKS = 10
_LONGEST_EXAMPLE = 100


def notification_status(outcome: NotifyOutcome) -> int:
    if outcome.failed:
        return FAILED
    return TRY_AGAIN if outcome.try_again else 0


def exit_status(result: GenerateResult) -> int:
    return notification_status(result.notification) if result.notification else 0


def print_summary(name: str, result: GenerateResult, *, quiet: bool = False) -> None:
    if not quiet:
        say(f"[{name}] {_headline(result)}")
        for line in _details(result):
            say(f"  {line}")
    if result.notification:
        print_notification(name, result.notification, quiet=quiet)


def print_notification(name: str, outcome: NotifyOutcome, *, quiet: bool = False) -> None:
    """Even when `quiet`, an outcome that makes the run fail says why, on stderr."""
    failing = notification_status(outcome) != 0
    for message in outcome.messages if failing or not quiet else ():
        say(f"[{name}] {message}", err=failing)


def _headline(result: GenerateResult) -> str:
    """Scripts match how this opens, and read the number."""
    urls = f"{result.url_count} URL{'' if result.url_count == 1 else 's'}"
    if result.status == "dry-run":
        return f"Would write {urls} (dry-run, split={result.was_split})."
    paths = list(map(str, result.paths_written))
    if len(paths) > _MOST_PATHS:
        paths[1:-1] = [f"... {len(paths) - 2} more ..."]
    opening = f"Wrote {urls} to {', '.join(paths)} (split={result.was_split})"
    if result.status != "unchanged":
        return f"{opening}."
    if result.tally.restored_files:
        return f"{opening}. Unchanged: it is a copy of the published sitemap."
    return f"{opening} in an earlier run. Unchanged: no file was touched."


def _details(result: GenerateResult) -> Iterator[str]:
    tally = result.tally
    if result.status != "unchanged" and (result.changed or result.removed or result.added != result.url_count):
        written = sum(file.written for file in result.files)
        verb = "would be written" if result.status == "dry-run" else "written"
        counts = {"added": result.added, "changed": result.changed, "removed": result.removed}
        yield f"{_counted(counts)}; {written:,} of {counted(len(result.files), 'file')} {verb}."
    if tally.crawled:
        yield f"Crawled: {_counted(tally.crawled)}."
    for reason in sorted(tally.skipped, key=lambda reason: (reason in tally.about_values, reason)):
        yield _omission(reason, tally)
    for url, fault, page in tally.broken_links[:_MOST_BROKEN_LINKS]:
        yield f"Broken link: {url} ({fault})" + (page and f", on {page}")
    if (more := len(tally.broken_links) - _MOST_BROKEN_LINKS) > 0:
        yield f"{counted(more, 'more broken link')}: `hugesitemap audit URL --findings FILE.csv` lists them all."
    yield from tally.notes
    for warning in tally.warnings:
        yield f"Warning: {warning}"


def _omission(reason: str, tally: Tally) -> str:
    count, example = tally.skipped[reason], next(iter(tally.examples.get(reason, ())), "")
    shown = example if len(example) <= _LONGEST_EXAMPLE else example[:_LONGEST_EXAMPLE] + "..."
    is_value = reason in tally.about_values
    what = f"Dropped or mended {counted(count, 'value')}" if is_value else f"Skipped {count:,}"
    return f"{what}: {reason.replace('_', ' ')}" + (shown and f", such as {shown}")


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())


def site_record(name: str, result: GenerateResult, error: BaseException | None = None) -> dict[str, object]:
    """One element of `--format json`. A failed site has every key too."""
    outcome = result.notification
    return {
        "name": name,
        "status": "failed" if error else result.status,
        "error": describe(error) if error else None,
        "url_count": result.url_count,
        "files": [str(file.path) for file in result.files],
        "files_written": [str(file.path) for file in result.files if file.written],
        "added": result.added,
        "changed": result.changed,
        "removed": result.removed,
        "skipped": result.skipped,
        "crawled": result.tally.crawled,
        "broken_links": [
            {"url": mask(url), "problem": problem, "page": mask(page)}
            for url, problem, page in result.tally.broken_links
        ],
        "seconds": round(result.seconds, 3),
        "sitemap_url": result.sitemap_url or None,
        "warnings": result.tally.warnings,
        "notes": result.tally.notes,
        "notification": outcome and vars(outcome),
    }
