"""The one disk-backed sort: sorted runs in a nameless temporary file, merged block by block."""

from __future__ import annotations

import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import IO

from ...domain.errors import SourceError

_RUN_BYTES = 8 << 20
_BYTES_PER_LINE = 60
"""What Python spends on a line besides its characters."""
_MERGE_BYTES = 3 << 18
_SMALL_RUN_BYTES = 1 << 19
_MOST_RUNS = 64
_MOST_RUNS_IN_ONE_PASS = 320
"""A wide merge is slower by the line, but up to here still quicker than two narrow ones."""
_CHUNK_LINES = 4_096


class DiskSorter:
    """The file has no name, so even a killed run leaves nothing behind."""

    def __init__(self, run_bytes: int = _RUN_BYTES) -> None:
        self._run_bytes = run_bytes
        self._lines: list[str] = []
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._runs: list[tuple[int, int]] = []

    def add(self, lines: list[str]) -> None:
        self._lines += lines
        self._held_bytes += sum(map(len, lines)) + _BYTES_PER_LINE * len(lines)
        if self._held_bytes > self._run_bytes:
            self._spill()

    def add_run(self, run: bytes) -> None:
        if len(run) < _SMALL_RUN_BYTES:
            self.add(run.decode("ascii").split("\n")[:-1])
        else:
            self._write_run([run])

    def sorted_chunks(self) -> Iterator[list[str]]:
        if not self._runs:
            self._lines.sort()
            return _chunks(self._lines)
        self._spill()
        needs_two_passes = len(self._runs) > _MOST_RUNS_IN_ONE_PASS
        while needs_two_passes and len(self._runs) > _MOST_RUNS:
            count = min(_MOST_RUNS, len(self._runs) - _MOST_RUNS + 1)
            first, self._runs = self._runs[:count], self._runs[count:]
            self._write_run(map(_as_bytes, self._merged(first)))
        return self._merged(self._runs)

    def close(self) -> None:
        self._lines = []
        if self._file:
            self._file.close()

    def _spill(self) -> None:
        if self._lines:
            self._lines.sort()
            self._write_run(map(_as_bytes, _chunks(self._lines)))
            self._lines, self._held_bytes = [], 0

    def _write_run(self, chunks: Iterable[bytes]) -> None:
        try:
            file = self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - closed by close()
            start = end = file.seek(0, 2)
            for chunk in chunks:
                file.seek(end)
                end += file.write(chunk)
            file.flush()
        except OSError as error:
            raise SourceError(
                f"cannot sort in {tempfile.gettempdir()}: {error.strerror}. Free some space, or set TMPDIR."
            ) from error
        self._runs.append((start, end))

    def _blocks(self, start: int, end: int, size: int) -> Iterator[list[str]]:
        assert self._file
        while start < end:
            self._file.seek(start)
            block = self._file.read(min(size, end - start))
            if not block.endswith(b"\n"):
                block += self._file.readline()
            start += len(block)
            yield block[:-1].decode("ascii").split("\n")

    def _merged(self, runs: list[tuple[int, int]]) -> Iterator[list[str]]:
        # list.sort merges sorted stretches in C, several times faster than a heap of lines.
        readers = [self._blocks(start, end, _MERGE_BYTES // len(runs)) for start, end in runs]
        heads = [(next(reader), reader, 0) for reader in readers]
        ready: list[str] = []
        while heads:
            bound = min(lines[-1] for lines, _, _ in heads)
            due: list[str] = []
            later: list[tuple[list[str], Iterator[list[str]], int]] = []
            for lines, reader, low_water in heads:
                cut = bisect_right(lines, bound)
                if cut:
                    due += lines[:cut]
                    del lines[:cut]
                # Topping up before a head runs dry lets the next round take a good share of every run.
                if len(lines) <= low_water and (block := next(reader, None)):
                    lines += block
                    low_water = len(block) // 2
                if lines:
                    later.append((lines, reader, low_water))
            heads = later
            due.sort()
            ready += due
            if not heads or len(ready) >= _CHUNK_LINES // 4 or sum(map(len, ready)) > _MERGE_BYTES // 2:
                yield from _chunks(ready)
                ready = []


def _as_bytes(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode("ascii")


def _chunks(lines: list[str]) -> Iterator[list[str]]:
    return (lines[start : start + _CHUNK_LINES] for start in range(0, len(lines), _CHUNK_LINES))
