"""Live progress of a crawl, and the keys that steer it."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from ...application.crawl.ports import Monitor
from ...domain.crawl.records import FETCHED, LISTED
from .terminal import presentable

_POLL_SECONDS = 0.1
_FRAMES_PER_SECOND = 4


@contextmanager
def live_display(name: str, monitor: Monitor) -> Generator[None]:
    monitor.queued = 0
    with ExitStack() as cleanup:
        has_keys = _is_in_foreground()
        if has_keys:
            cleanup.enter_context(_listening(monitor, cleanup.enter_context(_single_keys())))
        view = _View(name, monitor, has_keys)
        cleanup.enter_context(
            Live(view, console=Console(stderr=True), refresh_per_second=_FRAMES_PER_SECOND, transient=True)
        )
        yield


class _View:
    def __init__(self, name: str, monitor: Monitor, has_keys: bool) -> None:
        self._name = name
        self._monitor = monitor
        self._has_keys = has_keys
        self._started = time.monotonic()
        self._samples: deque[tuple[float, int]] = deque(maxlen=5 * _FRAMES_PER_SECOND)

    def __rich__(self) -> Group:
        monitor, now = self._monitor, time.monotonic()
        counts, queued = monitor.counts.copy(), monitor.queued or 0
        fetched, listed = (sum(counts.get(outcome, 0) for outcome in group) for group in (FETCHED, LISTED))
        failing = sum(counts.get(outcome, 0) for outcome in ("broken", "failed", "kept"))
        if fetched:
            self._samples.append((now, fetched))
        then, fetched_then = self._samples[0] if self._samples else (now, 0)
        rate = (fetched - fetched_then) / max(now - then, 1 / _FRAMES_PER_SECOND)
        word, colour = _state(monitor)
        keys = ("R resume" if monitor.paused else "P pause") + "   Q save and quit" if self._has_keys else ""
        return Group(
            _line(
                (word, f"bold {colour}"),
                f" {self._name}  ",
                (f"{timedelta(seconds=int(now - self._started))}", "dim"),
            ),
            ProgressBar(total=max(1, fetched + queued), completed=fetched, width=60),
            _line(
                "\n",
                f"{listed:,} listed   {queued:,} queued   ",
                (f"{failing:,} broken", "red" if failing else ""),
                f"   {rate:,.1f} pages/s",
            ),
            _line((presentable(monitor.latest), "dim")),
            _line((keys, "cyan")),
        )


def _state(monitor: Monitor) -> tuple[str, str]:
    if monitor.stopping:
        return "Stopping", "red"
    return ("Paused", "yellow") if monitor.paused else ("Crawling", "green")


def _line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


@contextmanager
def _listening(monitor: Monitor, read_keys: Callable[[], str]) -> Generator[None]:
    done = threading.Event()

    def listen() -> None:
        while not done.wait(_POLL_SECONDS):
            typed = read_keys().lower()
            for key in "" if "\x1b" in typed else typed:  # F1 to F3 send an escape sequence that ends in P, Q or R.
                monitor.paused = {"p": True, "r": False}.get(key, monitor.paused)
                monitor.stopping |= key == "q"

    thread = threading.Thread(target=listen, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


if sys.platform == "win32":
    import msvcrt

    def _is_in_foreground() -> bool:
        return sys.stdin.isatty()

    @contextmanager
    def _single_keys() -> Generator[Callable[[], str]]:
        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import select
    import termios
    import tty

    def _is_in_foreground() -> bool:
        """A background job that touched the terminal would be stopped."""
        try:
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        except OSError:
            return sys.stdin.isatty()

    @contextmanager
    def _single_keys() -> Generator[Callable[[], str]]:
        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        try:
            yield lambda: os.read(terminal, 64).decode("latin-1") if select.select([terminal], [], [], 0)[0] else ""
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
