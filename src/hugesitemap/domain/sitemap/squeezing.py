"""Compressing text that only waits in memory or passes between processes. libdeflate is twice as fast as zlib."""

from __future__ import annotations

from typing import Any

import deflate

_untyped: Any = deflate


def squeezed(text: str) -> bytes:
    return bytes(_untyped.gzip_compress(text.encode(), 1))


def unsqueezed(data: bytes) -> str:
    return _untyped.gzip_decompress(data).decode()
