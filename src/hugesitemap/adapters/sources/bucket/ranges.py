"""Listing a bucket with several requests at once.

Each page of a listing names the next, so one listing takes a round trip for every thousand keys. Several listings
can run side by side, if each has a range of keys to itself.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from ...stores.bucket_listing import Lister, Page

_REQUESTS = 8
_FULL_PAGE = 100
"""A page of fewer keys is probably the last."""
_MOST_FOLDERS = 256
_LAST = "\U0010ffff"


@dataclass
class _Range:
    pages: Iterator[Page]
    after: str = ""
    until: str = _LAST


def pages_in_parallel(lister: Lister, prefix: str, closed_folder_of: Callable[[str], str | None]) -> Generator[Page]:
    """Every key once, in no order. Of a closed folder, at least one."""
    can_split = lister.keeps_order
    running: dict[Future[Page | None], _Range] = {}
    pool = ThreadPoolExecutor(_REQUESTS)

    def go_on(each: _Range) -> None:
        running[pool.submit(next, each.pages, None)] = each

    def start(after: str, until: str) -> None:
        go_on(_Range(lister.pages(prefix, after), after, until))

    try:
        for pages in [lister.pages(prefix)] if can_split else _by_folder(lister, prefix):
            go_on(_Range(pages))
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            current, page = running.pop(future), future.result()
            if page is None:
                continue
            keys = [key for key, _ in page]
            can_split = can_split and keys == sorted(keys) and all(key > current.after for key in keys[:1])
            mine = [each for each in page if current.after < each[0] <= current.until]
            if not (keys and keys[-1] >= current.until):
                may_seek = can_split and len(keys) >= _FULL_PAGE
                if may_seek and (closed := closed_folder_of(keys[-1])):
                    start(closed + _LAST, current.until)
                else:
                    if may_seek and len(running) < _REQUESTS and (point := _split_point(keys, prefix, current.until)):
                        start(point, current.until)
                        current.until = point
                    go_on(current)
            yield mine
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _split_point(keys: list[str], prefix: str, until: str) -> str | None:
    """The earliest letter that may well differ in later keys moves on by one. A wrong guess costs one request."""
    first, last = keys[0], keys[-1]
    agreed = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
    for at in range(len(prefix), min(agreed + 1, len(last))):
        may_differ = at == len(prefix) or last[at - 1] == "/" or last[at].isdigit() or at >= agreed - 2
        if may_differ and last[at] < "~" and (point := last[:at] + chr(ord(last[at]) + 1)) < until:
            return point
    return None


def _by_folder(lister: Lister, prefix: str) -> list[Iterator[Page]]:
    """For a service that cannot be trusted to start a listing in the middle."""
    top = lister.pages(prefix, recursive=False) if lister.is_exact else iter(())
    first = next(top, None)
    folders = {key for key, _ in first or () if key.endswith("/") and key != prefix}
    if first is None or len(folders) > _MOST_FOLDERS or next(top, None) is not None:
        return [lister.pages(prefix)]
    return [iter([first]), *map(lister.pages, sorted(folders))]
