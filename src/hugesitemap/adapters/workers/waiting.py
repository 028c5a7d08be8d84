"""Waiting for another thread in a way that signals get through."""

from __future__ import annotations

from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def wait_for(future: Future[T]) -> None:
    # A wait with no timeout misses a signal that lands just before it or in another thread, and any on Windows.
    while not wait([future], timeout=0.2).done:
        pass


def result_of(future: Future[T]) -> T:
    wait_for(future)
    return future.result()
