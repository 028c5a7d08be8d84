"""Checking a whole column as one text, so that only its odd values cost Python time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any


def joined(values: list[str]) -> tuple[str, list[str]]:
    """One text with a newline before and after each value, and its lines. A value's own newlines become NULs."""
    if not values:
        return "\n", values
    text = "\n".join(["", *values, ""])
    if text.count("\n") == len(values) + 1:
        return text, values
    return joined([value.replace("\n", "\0") for value in values])


def lines_at(text: str | bytes, positions: Iterable[int]) -> Iterator[int]:
    """Which value of a `joined` text each ascending position is in. A newline belongs to the value after it."""
    newline: Any = "\n" if isinstance(text, str) else b"\n"
    line, counted = -1, 0
    for position in positions:
        line += text.count(newline, counted, position + 1)
        counted = position + 1
        yield line


def lines_matching(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    return lines_at(text, (found.start() for found in pattern.finditer(text)))
