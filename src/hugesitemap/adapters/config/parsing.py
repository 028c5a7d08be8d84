"""Settings from one file, or from variables, as nested tables."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import rtoml

from ...domain.errors import ConfigurationError

_WORDS = {"true": True, "false": False, "null": None, "none": None}


def settings_in_file(path: str) -> dict[str, Any]:
    kind, parse = ("JSON", json.loads) if path.lower().endswith(".json") else ("TOML", rtoml.loads)
    try:
        return {**parse(Path(path).read_text(encoding="utf-8-sig"))}
    except UnicodeDecodeError:
        raise ConfigurationError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, TypeError, RecursionError) as error:
        # The parser's own message may quote a line that holds a secret.
        found = re.search(r"line (\d+),? column (\d+)", str(error))
        place = f" (line {found[1]}, column {found[2]})" if found else ""
        raise ConfigurationError(f"{path} is not valid {kind}{place}. Correct it there.") from None


def settings_in_variables(variables: Mapping[str, str], prefix: str = "") -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name in sorted(name for name in variables if name.startswith(prefix) and name != prefix):
        *tables, key = name.removeprefix(prefix).lower().split("__")
        table = settings
        for each in tables:
            if type(table.setdefault(each, {})) is not dict:
                raise ConfigurationError(f"{name} sets a key inside {each}, which is set as a whole. Keep one.")
            table = table[each]
        table[key] = _value(variables[name])
    return settings


def _value(text: str) -> object:
    """A number is one only if it prints back the same, so a key such as 0123 or 12e4 stays as it was typed."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if text.startswith(("[", "{")) or (type(value) in (int, float) and str(value) == text):
            return value
    return _WORDS.get(text.lower(), text)
