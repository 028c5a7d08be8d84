"""Settings from a `.env` file. Other projects keep theirs in the same places, so only our keys are read."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...domain.errors import ConfigurationError

_OUR_LINE = re.compile(
    r"\s*(export\s+)?(HUGESITEMAP___)?"
    r"""((SITEMAP|LIB_LOG_RICH|LIB_LAYERED_CONFIG)__|SITE__\d|SITE\s*=\s*['"]?\[\s*\{)""",
    re.IGNORECASE,
)


def first_with_settings(candidates: Iterable[str]) -> tuple[str | None, dict[str, str]]:
    for path in candidates:
        try:
            if variables := read_variables(path, named=False):
                return path, variables
        except OSError:
            continue  # Most likely another user's.
    return None, {}


def read_variables(path: str, *, named: bool) -> dict[str, str]:
    """In a file that the user `named`, every line must be well formed."""
    from dotenv.parser import parse_stream

    variables: dict[str, str] = {}
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as stream:
        for key, value, (text, line), failed in parse_stream(stream):
            ours = _OUR_LINE.match(text)
            if (ours or named) and (failed or (key and value is None)):
                line += text[: -len(text.lstrip())].count("\n")
                raise ConfigurationError(f"{path}: line {line} is malformed. Write KEY=value, and close every quote.")
            if ours and key and value is not None:
                variables[key.upper().removeprefix("HUGESITEMAP___")] = value
    return variables
