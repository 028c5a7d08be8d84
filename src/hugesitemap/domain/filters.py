"""Which paths of a tree are listed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike


@dataclass(frozen=True)
class FilterSpec:
    keep_patterns: Sequence[str] = ()
    patterns: Sequence[str] = ()
    keep_file: str | PathLike[str] | None = None
    ignore_file: str | PathLike[str] | None = None
    nested_keep_filename: str | None = None
    nested_ignore_filename: str | None = None
    nested_filename: str | None = None
