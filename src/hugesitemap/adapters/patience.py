"""Reading from a database or another program, with an end to every wait."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from queue import Empty, Queue
from threading import Event, Thread
from typing import TypeVar

from ..domain.errors import SourceError

T = TypeVar("T")

_PARTING_SECONDS = 0.5


def with_patience(
    items: Generator[T], name: str, seconds: float, interrupt: Callable[[], None] = lambda: None
) -> Generator[T]:
    """Runs `items` in a thread, since neither drivers nor pipes can all be given a time limit, or hear a signal.

    `interrupt` is called to free that thread when the reading ends early.
    """
    handed: Queue[list[T] | BaseException] = Queue(2)
    abandoned = Event()

    def hand_over() -> None:
        try:
            with closing(items):
                for item in items:
                    handed.put([item])
                    if abandoned.is_set():
                        return
            handed.put([])
        except BaseException as error:
            handed.put(error)

    thread = Thread(target=hand_over, name=name, daemon=True)
    thread.start()
    try:
        while got := handed.get(timeout=seconds):
            if isinstance(got, BaseException):
                raise got
            yield got[0]
        thread.join()
    except Empty:
        raise silence_of(name, seconds) from None
    finally:
        abandoned.set()
        while not handed.empty():
            handed.get()
        if thread.is_alive():
            interrupt()
            thread.join(_PARTING_SECONDS)


def silence_of(name: str, seconds: float) -> SourceError:
    return SourceError(
        f"{name} sent nothing for {seconds:g} s, so the published sitemap was left as it is. It may be stopped "
        "or waiting for a lock. If it is only slow, raise max_silence."
    )
