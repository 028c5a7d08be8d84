"""JSON Lines: one object or one quoted URL a line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from ....domain.errors import SourceError
from ....domain.rows.normaliser import Chunk, Rows
from ....domain.rows.records import rows_of
from .text import Block


def jsonl_chunks(blocks: Iterable[Block], name: str, renamed: Mapping[str, str]) -> Iterator[Chunk]:
    return (Chunk(partial(_rows, block, f"{name}, line", renamed), len(block.text)) for block in blocks)


def _rows(block: Block, place: str, renamed: Mapping[str, str]) -> Rows:
    records: list[Any] = []
    numbers: list[int] = []
    decode = json.JSONDecoder().raw_decode
    for number, line in enumerate(map(str.strip, block.lines()), block.first_line):
        if not line:
            continue
        if line[0] not in '{"':
            raise _not_json_lines(place, number, "it holds no object or URL in quotes")
        try:
            record, end = decode(line)
        except json.JSONDecodeError as error:
            raise _not_json_lines(place, number, f"{error.msg} at column {error.colno}") from None
        except (ValueError, RecursionError):
            raise _not_json_lines(place, number, "a number is too long, or the nesting too deep") from None
        if end < len(line):
            raise _not_json_lines(place, number, f"more follows its value at column {end + 1}")
        records.append(record)
        numbers.append(number)
    return rows_of(records, numbers, place, renamed)


def _not_json_lines(place: str, number: int, cause: str) -> SourceError:
    return SourceError(
        f"{place} {number} is not JSON Lines: {cause}. Give one whole object a line; jq -c '.[]' converts an array."
    )
