"""Refusing a set that looks like an accident."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Iterator, Mapping

from ..errors import PublishError
from ..filters import BUILT_IN_PATTERNS
from ..tally import Tally
from ..urls import path_spelled_as

_HARMLESS_LOSS = 100
_LEFT = "The published sitemap was left as it is."


def check_not_empty(url_count: int, tally: Tally) -> None:
    if not url_count:
        reasons = "; ".join(
            f"{count:,} {reason}" + "".join(f", such as {example}" for example in tally.examples[reason][:1])
            for reason, count in sorted(tally.skipped.items(), key=lambda item: -item[1])[:3]
        )
        raise PublishError(
            f"there are no URLs to list{f' (skipped: {reasons})' if reasons else ''}, and an empty sitemap is invalid. "
            f"{_LEFT} Check the site's sources and filters."
        )


def check_shrink(
    before: int,
    after: int,
    max_shrink: float,
    empty_directories: Mapping[str, str],
    removed: Callable[[], Iterator[str]],
) -> None:
    def is_too_much(before: int) -> bool:
        return before - after > max(_HARMLESS_LOSS, before * max_shrink)

    if not is_too_much(before) and not empty_directories:
        return
    names = "|".join(fnmatch.translate(pattern.rstrip("/")) for pattern in BUILT_IN_PATTERNS)
    is_dropped = re.compile(names).match
    for loc in removed():
        if any(map(is_dropped, path_spelled_as(loc).split("/")[3:])):
            before -= 1
            continue
        for prefix, path in empty_directories.items():
            if loc.startswith(prefix) and loc != prefix:
                raise PublishError(
                    f"{path} is empty, but pages under {prefix} are published: is it mounted? {_LEFT} "
                    "If they are really gone, run once with --allow-shrink."
                )
    if is_too_much(before):
        raise PublishError(
            f"the sitemap would shrink from {before:,} to {after:,} URLs, by more than max_shrink ({max_shrink:.0%}). "
            f"{_LEFT} If that is intended, run once with --allow-shrink."
        )
