"""From bytes to text. A byte-order mark overrules the given encoding."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import webencodings


class NotTextError(ValueError):
    def __init__(self, encoding: str, line: int) -> None:
        super().__init__(encoding, line)
        self.encoding, self.line = encoding.upper(), line


def start_of_text(head: bytes) -> tuple[str, str]:
    """Enough to tell a format by: what follows any spaces and marks, and the name of its encoding."""
    text, encoding = webencodings.decode(head, "utf-8")
    return text.replace("\ufeff", "").lstrip(), encoding.name.upper()


def decoded(chunks: Iterable[bytes], encoding: str = "utf-8") -> Iterator[str]:
    """With newlines for every kind of line end. No chunk may be empty. Raises `NotTextError`."""
    decoder: Any = webencodings.IncrementalDecoder(webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict")
    newlines, line = io.IncrementalNewlineDecoder(decoder, translate=True), 1
    for chunk in chain(chunks, [b""]):
        try:
            text = newlines.decode(chunk, not chunk)
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise NotTextError(decoder.encoding.name, line + good.count(b"\n")) from None
        line += text.count("\n")
        yield text.replace("\ufeff", "")  # Files that were joined with `cat` have a mark in the middle too.
