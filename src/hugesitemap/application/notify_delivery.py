"""Sending what is queued, and deciding from each answer what stays."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile

from ..domain.notify import INDEXNOW_URLS_PER_REQUEST, Answer, NotifySettings, Reception
from ..domain.sitemap.dates import DAY, utc_text
from ..domain.urls import host_of
from ..domain.wording import counted
from .notify_ports import Outbox, Recipient

_MOST_PROBLEMS = 10
_PROBES = 4
"""Single URLs that IndexNow must refuse, after refusing a list, before we blame the key or the host."""
_MOST_REFUSALS = 100
"""In one run. Finding one bad URL among 10,000 takes about 15."""


class _HaltError(Exception):
    """What is left for this key file stays queued."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer


@dataclass
class Delivery:
    """One attempt to empty the outbox, and its account."""

    settings: NotifySettings
    outbox: Outbox
    submit_urls: Callable[[list[str], str], Answer]
    """Sends IndexNow the URLs that one key file vouches for."""
    sent_urls: int = 0
    dropped: bool = False
    delayed: bool = False
    notes: list[str] = field(default_factory=list[str])
    problems: list[str] = field(default_factory=list[str])
    _refusals: int = 0
    _working_key_files: set[str] = field(default_factory=set[str])

    def send_urls(self) -> None:
        halted: set[str] = set()
        for locs, key_file in self._requests():
            if key_file in halted:
                continue
            try:
                if refusal := self._offer(locs, key_file):
                    self._sort_out(locs, key_file, refusal)
            except _HaltError as halt:
                self.delay(f"IndexNow {halt.answer.detail}")
                if halt.answer.reception is Reception.UNAVAILABLE:
                    return
                halted.add(key_file)

    def send_sitemap(self, recipient: Recipient, sitemap_url: str) -> bool:
        """Tells whether that is the end of it."""
        answer = self._ask(recipient.identity, partial(recipient.submit, sitemap_url))
        sentence = f"{recipient.name[0].upper()}{recipient.name[1:]} {answer.detail}"
        if answer.reception is Reception.ACCEPTED:
            self.notes.append(f"Submitted the sitemap to {recipient.name}.")
        elif answer.reception is Reception.REJECTED:
            self._drop(sentence)
        else:
            self.delay(sentence)
            return False
        return True

    def delay(self, sentence: str) -> None:
        self.delayed = True
        self._problem(sentence)

    def _drop(self, sentence: str) -> None:
        self.dropped = True
        self._problem(sentence)

    def _problem(self, sentence: str) -> None:
        if len(self.problems) >= _MOST_PROBLEMS:
            sentence = "More problems are not shown."
        if sentence not in self.problems:
            self.problems.append(sentence)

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

    def _offer(self, locs: list[str], key_file: str) -> Answer | None:
        """Returns the refusal, if IndexNow objects to something in this request."""
        if self._refusals >= _MOST_REFUSALS:
            raise _HaltError(
                Answer(Reception.UNAVAILABLE, f"refused {_MOST_REFUSALS} requests, so the rest must wait.")
            )
        answer = self._ask(self.settings.indexnow_endpoint, partial(self.submit_urls, locs, key_file))
        if answer.reception is Reception.REJECTED:
            self._refusals += 1
            return answer
        if answer.reception not in (Reception.ACCEPTED, Reception.KEY_UNCHECKED):
            raise _HaltError(answer)
        self.sent_urls += len(locs)
        self._working_key_files.add(key_file)
        self.outbox.remove(locs)
        if answer.reception is Reception.ACCEPTED:
            self.outbox.set_mark(f"verified {key_file}", int(time.time()))
        return None

    def _sort_out(self, locs: list[str], key_file: str, refusal: Answer) -> None:
        """One status stands for a bad URL, key or host, so a URL is blamed only once another has been accepted."""
        if key_file not in self._working_key_files:
            # At random, or a few bad URLs could hold up the others run after run.
            probes = random.sample(locs, min(_PROBES, len(locs))) if len(locs) > 1 else []
            accepted = next((loc for loc in probes if not self._offer([loc], key_file)), None)
            if accepted is None:
                remedy = (
                    f"It accepts no URL of {host_of(locs[0])}, so {counted(len(locs), 'URL')} will be tried again. "
                    f"Check the host's name, and that {self.settings.key_file_label(key_file)} holds the key."
                )
                raise _HaltError(Answer(Reception.KEY_REJECTED, f"{refusal.detail} {remedy}"))
            rest = [loc for loc in locs if loc != accepted]
            parts = [rest]
        elif len(locs) == 1:
            self._drop(f"IndexNow {refusal.detail} It accepts other URLs, so {locs[0]} will not be sent again.")
            self.outbox.remove(locs)
            return
        else:
            parts = [locs[: len(locs) // 2], locs[len(locs) // 2 :]]
        for part in parts:
            if again := self._offer(part, key_file):
                self._sort_out(part, key_file, again)

    def _ask(self, service: str, send: Callable[[], Answer]) -> Answer:
        """Send, unless the service's Retry-After to an earlier run still holds."""
        mark = f"wait {service}"
        until = self.outbox.mark(mark)
        if 0 < until - time.time() <= DAY:  # Any longer, and the clock was set back.
            return Answer(Reception.UNAVAILABLE, f"asked us to wait until {utc_text(until)}.")
        answer = send()
        if answer.reception is Reception.UNAVAILABLE and answer.retry_after:
            until = math.ceil(time.time() + min(answer.retry_after, DAY - 1))
            self.outbox.set_mark(mark, until)
            return Answer(answer.reception, f"{answer.detail} It asks us to wait until {utc_text(until)}.")
        return answer
