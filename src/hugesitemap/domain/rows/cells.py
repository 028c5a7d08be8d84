"""The values of a column as text, and a whole column as one text for the way to a worker."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from operator import attrgetter
from typing import Any, cast

import orjson

from ..sitemap.dates import DAY, utc_text, utc_texts

ABSENT = ("", "null", "\\n")
"""How exports write NULL, as `plain_text`."""
_BITS = {b"\0": "0", b"\1": "1"}
"""As drivers give MySQL's BIT(1)."""
_LAST_SECOND = 2**36
"""In the year 4147: far from plausible, and far from where the calendar ends."""


def cell_text(value: object) -> str:
    """NULL is "", a time with a zone is in UTC, and a list or mapping is JSON."""
    if isinstance(value, datetime) and value.tzinfo and DAY < (seconds := value.timestamp()) < _LAST_SECOND:
        return utc_text(int(seconds))
    if isinstance(value, bytes | bytearray):
        return _BITS.get(bytes(value)) or value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple | dict | Mapping | set):
        return _to_json(cast("object", value)) if value else ""
    return "" if value is None or value != value else str(value)  # Data frames have NaN and NaT for NULL.


def plain_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def cell_texts(values: Sequence[object]) -> list[str]:
    kinds = set(map(type, values))
    if kinds <= {str}:
        return cast("list[str]", values if isinstance(values, list) else list(values))
    if kinds <= {str, type(None)}:
        return cast("list[str]", [value or "" for value in values])
    if kinds == {datetime} and all(map(attrgetter("tzinfo"), values)):
        seconds = list(map(int, map(datetime.timestamp, cast("Sequence[datetime]", values))))
        if min(seconds) > DAY and max(seconds) < _LAST_SECOND:
            return utc_texts(seconds)
    if kinds <= {list, tuple, dict, type(None)}:
        return [_to_json(value) if value else "" for value in values]
    if kinds <= {float, type(None)} or kinds <= {date, type(None)}:
        texts = {value: cell_text(value) for value in set(values)}
        return [texts[value] for value in values]
    return [value if type(value) is str else cell_text(value) for value in values]


def packed_column(values: Sequence[Any]) -> str:
    """Pickling one text is several times faster than pickling its parts, and works whatever the values were."""
    try:
        text = "\0".join(values)
    except TypeError:
        text = "\0".join(values := cell_texts(values))
    # A NUL has no place in any column, and another control character keeps the value as invalid as it was.
    return text if text.count("\0") < len(values) else "\0".join(value.replace("\0", "\1") for value in values)


def unpacked_column(text: str) -> list[str]:
    return text.split("\0")


def _jsonable(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(cast("Mapping[object, object]", value))
    if isinstance(value, tuple | set):
        items = cast("Collection[object]", value)
        return sorted(map(str, items)) if isinstance(value, set) else list(items)
    return cell_text(value)


def _to_json(value: object) -> str:
    try:
        return orjson.dumps(value, _jsonable, orjson.OPT_PASSTHROUGH_DATETIME).decode()
    except TypeError:  # Half a surrogate pair, a key that is no text or a huge number should cost only itself.
        return json.dumps(value, default=_jsonable, skipkeys=True)


def from_json(text: str) -> Any:
    """Raises `ValueError`."""
    try:
        return orjson.loads(text)
    except ValueError:  # Programs do write NaN, and cut a title in the middle of a surrogate pair.
        try:
            return json.loads(text)
        except RecursionError:
            raise ValueError("the nesting is too deep") from None
