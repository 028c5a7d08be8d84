"""The digests that published files carry. They are a stored format, which docs/publishing.md defines."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from .batch import DIGESTS, EXTENSIONS, PackedBatch
from .extensions import shape_and_values

DIGEST_PREFIX = "c:"
"""Opens the comment after a `<loc>` that holds the digest of that page's content."""
DIGEST_COMMENT = re.compile(rf"<loc>([^<]+)</loc>\s*<!--{DIGEST_PREFIX}(\w+)-->".encode())


def entries_digest(entries: PackedBatch) -> str:
    """Of all that a search engine reads."""
    columns = [_sha256(map(str.encode, entries.column_lines(column))) for column in range(EXTENSIONS)]
    columns.append(_sha256(map(_extension_lines, entries.column_lines(EXTENSIONS))))
    return _sha256(columns).hex()[:32]


def contents_digest(entries: PackedBatch) -> str:
    """Of the pages' content digests; "" if no page has one."""
    if not any(entries.texts(DIGESTS)):
        return ""
    return _sha256(map(str.encode, entries.column_lines(DIGESTS))).hex()[:16]


def extension_text(packed: str) -> str:
    """The names of the elements and attributes in document order, then each of their texts after a tab."""
    if not packed:
        return ""
    shape, texts = shape_and_values(packed)
    return "\t".join([_names_in(shape), *texts])


def _extension_lines(lines: str) -> bytes:
    """`extension_text` of each line. Where no text is escaped, whole lines serve, which takes half the time."""
    if "\\" in lines:
        return "\n".join(map(extension_text, lines.split("\n"))).encode()
    if lines.strip("\n"):
        rows = (line.partition("|") for line in lines.split("\n"))
        lines = "\n".join([_names_in(head.partition(" ")[2]) + bar + texts for head, bar, texts in rows])
    return lines.replace("|", "\t").encode()


@lru_cache(maxsize=256)
def _names_in(shape: str) -> str:
    return " ".join(re.findall(r"[\w:.-]+", shape))


def _sha256(parts: Iterable[bytes]) -> bytes:
    import hashlib  # OpenSSL would cost every worker 4 MB.

    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()
