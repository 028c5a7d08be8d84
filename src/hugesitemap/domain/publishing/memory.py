"""What the entry point remembers of each source, so that a run on any machine can judge it.

sources=1f0c93aa;4000;https%3A%2F%2Fexample.com%2Fp%2F;2026-03-04T05%3A06%3A07Z,77b2e410;12;...
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from ..sitemap.mark import escaped

_RECORD = re.compile(r"(\w+);([0-9]{1,12});([^;,]*);([^;,]*)")


class SourceRecord(NamedTuple):
    key: str
    """`key_of` its identity. Two sources may share one."""
    urls: int
    folder: str = ""
    """The longest URL, ending in a slash, under which all its URLs lie."""
    read_up_to: str = ""


Memory = Sequence[SourceRecord]


def key_of(identity: str) -> str:
    import hashlib

    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]


def memory_text(memory: Memory) -> str:
    return ",".join(f"{key};{urls};{escaped(folder)};{escaped(time)}" for key, urls, folder, time in sorted(memory))


def memory_from(text: str) -> Memory:
    return [
        SourceRecord(key, int(urls), unquote(folder), unquote(time))
        for key, urls, folder, time in _RECORD.findall(text)
    ]


def still_serves(published: Memory, new: Memory) -> bool:
    """Whether a run that changed nothing else may leave the published memory as it is.

    Counts may be out of date, and a feed may read some rows again. But a time that is ahead would make it miss rows.
    """

    def outline(memory: Memory) -> list[tuple[str, bool, bool]]:
        return sorted((record.key, bool(record.urls), bool(record.read_up_to)) for record in memory)

    def latest(memory: Memory, key: str) -> str:
        return max(record.read_up_to for record in memory if record.key == key)

    return outline(published) == outline(new) and all(
        latest(published, record.key) <= latest(new, record.key) for record in new
    )


def earlier_selves(published: Memory, new: Memory) -> dict[int, SourceRecord]:
    """For each place in `new`, the published record of that source, however the configuration was rearranged.

    Equal keys pair first, and of several the nearest in size. What is left over may be a source that was edited.
    """
    pairs = sorted(
        (before.key != now.key, abs(before.urls - now.urls), old, place)
        for old, before in enumerate(published)
        for place, now in enumerate(new)
    )
    found: dict[int, SourceRecord] = {}
    taken: set[int] = set()
    for _, _, old, place in pairs:
        if place not in found and old not in taken:
            found[place] = published[old]
            taken.add(old)
    return found
