"""Telling search engines what changed: at least once, and only what went live."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ..domain.errors import PublishError
from ..domain.notify import Answer, NotifySettings
from ..domain.publishing.changes import ChangeBatch
from ..domain.sitemap.batch import Batch
from ..domain.sitemap.dates import DAY, utc_text
from ..domain.wording import counted
from .notify_delivery import Delivery
from .notify_ports import Backlog, KeyFiles, Outbox, Pending, Recipient
from .request import GenerateRequest
from .result import NotifyOutcome


@dataclass(frozen=True)
class OutboxAnnouncer:
    request: GenerateRequest
    settings: NotifySettings
    outbox: Outbox
    submit_urls: Callable[[list[str], str], Answer]
    recipients: Sequence[Recipient]
    key_files: KeyFiles | None
    """None without a key, or away from the site's files."""
    next_attempt: str = "Queued for the next run or `hugesitemap notify`"

    def settle(self, live: Callable[[], Iterator[Batch]]) -> None:
        if self.outbox.is_staged():
            self._release(live())
        self._retire_key_files()

    def stage(self, changes: Iterable[ChangeBatch]) -> None:
        # Without IndexNow the URLs serve only to show whether an interrupted run published, and a few will do.
        self.outbox.stage(changes if self.settings.indexnow_key else islice(changes, 1))
        self.outbox.save()

    def confirm(self) -> None:
        try:
            self._release(None)
        except PublishError:
            return  # The sitemap is live and the changes stay staged, which `deliver` reports.

    def take_over(self, locs: Iterable[str]) -> None:
        """Queue what a run elsewhere has published."""
        self.outbox.enqueue(locs if self.settings.indexnow_key else ())
        for recipient in self.recipients:
            self.outbox.set_mark(_due(recipient), self.outbox.mark(_due(recipient)) or int(time.time()))

    def deliver(self, sitemap_url: str, *, discard_rest: bool = False) -> NotifyOutcome:
        if self.request.dry_run:
            pending = self.pending()
            messages = [self.outbox.loss, *(f"Queued: {each}." for each in pending.phrases())]
            return NotifyOutcome(0, pending.urls, messages=tuple(filter(None, messages)))
        delivery = Delivery(self.settings, self.outbox, self.submit_urls)
        loss = self.outbox.loss
        try:
            if self.key_files:
                unplaced = self.key_files.place().items()
                delivery.notes += [advice for url, advice in unplaced if not self.outbox.mark(f"verified {url}")]
            if self.request.send_notifications:
                self._send(delivery, sitemap_url)
            if discard_rest:
                self._discard(delivery)
            self.outbox.forget_loss()
            self.outbox.save()
        except PublishError as error:
            delivery.delay(f"What was sent could not be recorded, and may be sent again: {error}")
        return self._outcome(delivery, loss)

    def pending(self) -> Pending:
        backlog = self.outbox.backlog() if self.settings.indexnow_key else Backlog()
        due = [(each.name, since) for each in self.recipients if (since := self.outbox.mark(_due(each)))]
        since = min(filter(None, [backlog.since, *(since for _, since in due)]), default=0)
        return Pending(backlog.urls, tuple(name for name, _ in due), since, self.outbox.is_staged())

    def _release(self, live: Iterable[Batch] | None) -> None:
        self.outbox.release(list(map(_due, self.recipients)), queue_urls=bool(self.settings.indexnow_key), live=live)

    def _retire_key_files(self) -> None:
        """Before the sources are read, since a walk would list the file of a key that it no longer knows."""
        if self.key_files is None or all(self.outbox.mark(f"key file {url}") for url in self.key_files.urls):
            return
        kinds = ("key file", "verified")
        for url in self.key_files.remove_others(lambda url: any(self.outbox.mark(f"{kind} {url}") for kind in kinds)):
            for kind in kinds:
                self.outbox.set_mark(f"{kind} {url}", 0)
        for url in self.key_files.urls:
            self.outbox.set_mark(f"key file {url}", int(time.time()))

    def _send(self, delivery: Delivery, sitemap_url: str) -> None:
        if self.settings.indexnow_key:
            delivery.send_urls()
        for recipient in self.recipients:
            if self.outbox.mark(_due(recipient)) and delivery.send_sitemap(recipient, sitemap_url):
                self.outbox.set_mark(_due(recipient), 0)

    def _discard(self, delivery: Delivery) -> None:
        if waiting := self.pending().phrases():
            self.outbox.clear()
            for recipient in self.recipients:
                self.outbox.set_mark(_due(recipient), 0)
            delivery.problems.append(f"Discarded {', '.join(waiting)}.")
            delivery.delayed = False

    def _outcome(self, delivery: Delivery, loss: str) -> NotifyOutcome:
        pending = self.pending()
        waiting = ", ".join(pending.phrases())
        delayed, failed = delivery.delayed or pending.unsettled, delivery.dropped or bool(loss)
        messages = [f"Sent {counted(delivery.sent_urls, 'URL')} to IndexNow."] if delivery.sent_urls else []
        messages += filter(None, [*delivery.notes, loss, *delivery.problems])
        is_handed_on = self.request.changes_path is not None and not self.request.send_notifications
        if waiting and not self.outbox.durable and not is_handed_on:
            delayed, failed = False, True
            messages.append(f"Neither sent nor stored: {waiting}. Set state_dir to a writable folder.")
        elif delayed and pending.since and time.time() - pending.since > DAY:
            # Schedulers are told to take exit 75 for success, so nobody would ever look.
            delayed, failed = False, True
            messages.append(
                f"Pending since {utc_text(pending.since)}, which is over a day: {waiting}. Each run tries again. "
                "Mend the cause, or give up with `hugesitemap notify --discard`."
            )
        elif waiting:
            messages.append(f"{self.next_attempt}: {waiting}.")
        return NotifyOutcome(delivery.sent_urls, pending.urls, delayed, failed, tuple(messages))


def _due(recipient: Recipient) -> str:
    return f"due {recipient.identity}"
