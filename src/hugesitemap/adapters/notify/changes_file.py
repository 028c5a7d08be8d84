"""Reading back what `--changes` wrote, in a later job."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...domain.errors import SourceError
from ...domain.urls import spell


class Change(NamedTuple):
    site: str
    """Empty when the configuration had only one."""
    loc: str
    announce: bool


def read_changes(path: Path) -> Iterator[Change]:
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _change(line, f"line {number} of {path}")
    except OSError as error:
        raise SourceError(
            f"cannot read {path}: {error.strerror}. Nothing was sent. Pass on the file that `generate --changes` wrote."
        ) from error


def _change(line: bytes, place: str) -> Change:
    try:
        row = json.loads(line)
        site, loc, announce = row.get("site", ""), spell(row["loc"]), row.get("announce", True)
        if isinstance(site, str) and loc and isinstance(announce, bool):
            return Change(site, loc, announce)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise SourceError(
        f"{place} is not a change with a URL as its loc. Nothing was sent. "
        "Pass on the file just as `generate --changes` wrote it."
    )
