"""Telling search engines what changed: at least once, and only what went live."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import Protocol

from ..domain.errors import PublishError
from ..domain.notify import INDEXNOW_URLS_PER_REQUEST, Answer, NotifySettings, Verdict
from ..domain.publishing.changes import ChangeBatch
from ..domain.sitemap.batch import Batch
from ..domain.sitemap.dates import DAY, utc_text
from ..domain.urls import host_of
from .request import GenerateRequest
from .result import NotifyOutcome

_ATTEMPTS = 3
_LONGEST_PAUSE = 30
"""Seconds. A longer Retry-After is left to a later run, because waiting holds the site's lock."""
_MOST_PROBLEMS = 10


class Outbox(Protocol):
    """Each method is one transaction, and raises `PublishError` when it cannot be stored."""

    durable: bool

    def stage(self, changes: Iterable[ChangeBatch]) -> None: ...

    def is_staged(self) -> bool: ...

    def release(self, due: Sequence[str], *, queue_urls: bool, live: Iterable[Batch] | None = None) -> None:
        """Queue what is staged, or only what `live` confirms of it. If anything went live, set the `due` marks."""

    def count(self) -> int: ...

    def queued(self, after: str) -> Iterator[str]:
        """In order."""
        ...

    def remove(self, first: str, last: str) -> None: ...

    def mark(self, name: str) -> int:
        """0 when unset."""
        ...

    def set_mark(self, name: str, value: int) -> None: ...


class Recipient(Protocol):
    """A service that is told the sitemap's address."""

    name: str
    identity: str
    """The same from run to run. May hold secrets."""

    def submit(self, sitemap_url: str) -> Answer: ...


@dataclass
class _Report:
    sent_urls: int = 0
    refused: bool = False
    delayed: bool = False
    notes: list[str] = field(default_factory=list[str])
    problems: list[str] = field(default_factory=list[str])

    def problem(self, sentence: str) -> None:
        if sentence not in self.problems and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(sentence)


@dataclass(frozen=True)
class OutboxAnnouncer:
    request: GenerateRequest
    settings: NotifySettings
    outbox: Outbox
    submit_urls: Callable[[list[str], str], Answer]
    """Sends IndexNow the URLs that one key file vouches for."""
    place_key_files: Callable[[], dict[str, str]]
    """Returns advice on each key file that it could not write, by URL."""
    recipients: Sequence[Recipient]

    def settle(self, live: Callable[[], Iterator[Batch]]) -> None:
        if self.outbox.is_staged():
            self._release(live())

    def stage(self, changes: Iterable[ChangeBatch]) -> None:
        # Without IndexNow the URLs serve only to show whether an interrupted run published, and a few will do.
        self.outbox.stage(changes if self.settings.indexnow_key else islice(changes, 1))

    def confirm(self) -> None:
        try:
            self._release(None)
        except PublishError:
            return  # The sitemap is live and the changes stay staged, which `deliver` reports.

    def deliver(self, sitemap_url: str) -> NotifyOutcome:
        report = _Report()
        if self.settings.indexnow_key and not self.request.dry_run:
            unplaced = self.place_key_files()
            report.notes += [advice for url, advice in unplaced.items() if not self.outbox.mark(f"verified {url}")]
        if self.request.send_notifications and not self.request.dry_run:
            try:
                self._send_urls(report)
                for recipient in self._due_recipients():
                    self._send_sitemap(recipient, sitemap_url, report)
            except PublishError:
                report.delayed = True
                report.problem("What was sent cannot be recorded, and may be sent again. Free space in state_dir.")
        return self._outcome(report)

    def _release(self, live: Iterable[Batch] | None) -> None:
        due = [f"due {recipient.identity}" for recipient in self.recipients]
        self.outbox.release(due, queue_urls=bool(self.settings.indexnow_key), live=live)

    def _due_recipients(self) -> list[Recipient]:
        return [recipient for recipient in self.recipients if self.outbox.mark(f"due {recipient.identity}")]

    def _requests(self) -> Iterator[tuple[list[str], str]]:
        """The queue in runs of URLs that share a key file, and so a host."""
        key_file_url, after = self.settings.key_file_url, ""
        while first := next(self.outbox.queued(after), None):
            key_file = key_file_url(first)
            run = takewhile(lambda loc, own=key_file: key_file_url(loc) == own, self.outbox.queued(after))
            locs = list(islice(run, INDEXNOW_URLS_PER_REQUEST))
            del run  # Its open cursor would outlast the next write.
            after = locs[-1]
            yield locs, key_file

    def _send_urls(self, report: _Report) -> None:
        if not self.settings.indexnow_key:
            return
        rejected_key_file = None
        for locs, key_file in self._requests():
            if key_file == rejected_key_file:
                continue
            answer = self._ask(self.settings.indexnow_endpoint, partial(self.submit_urls, locs, key_file))
            if answer.verdict in (Verdict.KEY_REJECTED, Verdict.UNAVAILABLE):
                report.delayed = True
                report.problem(f"IndexNow {answer.detail}")
                if answer.verdict is Verdict.UNAVAILABLE:
                    return
                rejected_key_file = key_file
                continue
            if answer.verdict is Verdict.REJECTED:
                report.refused = True
                report.problem(
                    f"IndexNow {answer.detail} {_urls(len(locs))} of {host_of(locs[0])} will not be sent again."
                )
            else:
                report.sent_urls += len(locs)
            self.outbox.remove(locs[0], locs[-1])
            if answer.verdict is Verdict.ACCEPTED:
                self.outbox.set_mark(f"verified {key_file}", 1)

    def _send_sitemap(self, recipient: Recipient, sitemap_url: str, report: _Report) -> None:
        answer = self._ask(recipient.identity, partial(recipient.submit, sitemap_url))
        if answer.verdict is Verdict.ACCEPTED:
            report.notes.append(f"Submitted the sitemap to {recipient.name}.")
        else:
            report.problem(f"{recipient.name[0].upper()}{recipient.name[1:]} {answer.detail}")
            if answer.verdict is not Verdict.REJECTED:
                report.delayed = True
                return
            report.refused = True
        self.outbox.set_mark(f"due {recipient.identity}", 0)

    def _ask(self, service: str, send: Callable[[], Answer]) -> Answer:
        """Send, but never sooner than the service's Retry-After allows, even one given to an earlier run."""
        mark = f"wait {service}"
        until = self.outbox.mark(mark)
        pause = until - time.time()
        if _LONGEST_PAUSE < pause <= DAY + 1:
            return Answer(Verdict.UNAVAILABLE, f"asked us to wait until {utc_text(until)}.")
        if pause > DAY:
            pause = 0  # The clock was set back.
        attempts = 0
        while True:
            time.sleep(max(pause, 0))
            answer = send()
            attempts += 1
            if answer.verdict is not Verdict.UNAVAILABLE or answer.retry_after is None:
                return answer
            pause = min(answer.retry_after, DAY - 1)
            if pause > _LONGEST_PAUSE or attempts == _ATTEMPTS:
                until = math.ceil(time.time() + pause) if pause else 0
                self.outbox.set_mark(mark, until)
                wait = f" It asks us to wait until {utc_text(until)}." if until else ""
                return Answer(answer.verdict, answer.detail + wait)

    def _outcome(self, report: _Report) -> NotifyOutcome:
        pending = self.outbox.count() if self.settings.indexnow_key else 0
        waiting = [f"{_urls(pending)} for IndexNow"] * bool(pending)
        waiting += [f"the sitemap for {recipient.name}" for recipient in self._due_recipients()]
        messages = [f"Sent {_urls(report.sent_urls)} to IndexNow."] * bool(report.sent_urls)
        messages += report.notes + report.problems
        if self.request.dry_run:
            return NotifyOutcome(0, pending, messages=tuple(f"Queued: {each}." for each in waiting))
        if self.outbox.is_staged():
            report.delayed = True
            waiting.append("this run's changes, once state_dir has room")
        lost = bool(waiting) and not self.outbox.durable
        if lost:
            messages.append(f"Neither sent nor stored: {', '.join(waiting)}. Set state_dir to a writable folder.")
        elif waiting:
            messages.append(f"Queued for the next run or `hugesitemap notify`: {', '.join(waiting)}.")
        return NotifyOutcome(
            report.sent_urls, pending, report.delayed and not lost, report.refused or lost, tuple(messages)
        )


def _urls(count: int) -> str:
    return f"{count:,} URL{'s' * (count != 1)}"
