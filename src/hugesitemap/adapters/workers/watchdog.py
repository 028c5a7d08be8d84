"""Failing the tasks of workers that have gone silent, so that no run waits for ever with the lock held."""

from __future__ import annotations

import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from ...domain.errors import SitemapError

T = TypeVar("T")

_LOOKS = 20
"""Silence is counted in looks, not by the clock, so that our own suspension is not held against the workers."""


class Watchdog:
    def __init__(self, max_silence: float, who: str) -> None:
        self._max_silence = max_silence
        self._who = who
        self._waiting: set[Future[Any]] = set()
        self._silent_looks = 0
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def watched(self, task: Future[T]) -> Future[T]:
        outcome: Future[T] = Future()
        self._waiting.add(outcome)
        task.add_done_callback(partial(self._pass_on, outcome))
        return outcome

    def close(self) -> None:
        self._closed.set()

    def _pass_on(self, outcome: Future[T], task: Future[T]) -> None:
        self._silent_looks = 0
        self._waiting.discard(outcome)
        error = SitemapError(f"{self._who} dropped a task. Run again.") if task.cancelled() else task.exception()
        with suppress(InvalidStateError):  # It has been given up on.
            if error:
                outcome.set_exception(error)
            else:
                outcome.set_result(task.result())

    def _watch(self) -> None:
        while not self._closed.wait(self._max_silence / _LOOKS):
            self._silent_looks = self._silent_looks + 1 if self._waiting else 0
            for outcome in self._waiting.copy() if self._silent_looks > _LOOKS else ():
                with suppress(InvalidStateError):
                    outcome.set_exception(
                        SitemapError(
                            f"{self._who} finished no task in {self._max_silence:g} s, so the published sitemap was "
                            "left as it is. Check that they run and can read the sources, or raise max_silence."
                        )
                    )
