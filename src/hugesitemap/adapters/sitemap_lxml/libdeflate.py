"""The two functions that we take from libdeflate, with types: its own stubs need Python 3.12."""

from collections.abc import Callable
from typing import Any

import deflate

_untyped: Any = deflate

crc32: Callable[[bytes | memoryview, int], int] = _untyped.crc32
gzip_compress: Callable[[bytes, int], bytearray] = _untyped.gzip_compress
