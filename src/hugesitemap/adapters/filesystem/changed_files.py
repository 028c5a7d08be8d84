"""Reading only the files that changed since the last run, while the walk goes on."""

from __future__ import annotations

import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ...application.ports import Workspace
from ...application.tasks import results_in_order
from ...domain.sitemap.batch import Batch
from ..state.pages import PageCache
from .page_reading import Facts, Reading, read_files
from .tree import Tree

_TASK_SIZE = 12_000
"""In the workers' unit, the cost of one walked URL."""
_FILE_COST = 15
_BYTES_PER_URL = 400
_SEPARATOR = "\0"


@dataclass
class _Piece:
    batch: Batch = field(default_factory=Batch)
    facts: list[Facts] = field(default_factory=list[Facts])
    """Of each entry, as far as known."""
    stale: list[tuple[int, int]] = field(default_factory=list[tuple[int, int]])
    """The place and new stamp of each entry whose file has to be read."""
    files: list[tuple[str, str, str]] = field(default_factory=list[tuple[str, str, str]])
    cost: int = 0


def with_facts(
    batches: Iterable[Batch], tree: Tree, reading: Reading, workspace: Workspace, wanted: Callable[[str], bool]
) -> Iterator[tuple[Batch, list[Facts]]]:
    """The same entries in the same order. One that is not `wanted`, or has no file, gets empty facts."""
    cache = PageCache(workspace, tree.directory)
    settings = zlib.crc32(repr(reading).encode())
    waiting: deque[_Piece] = deque()

    def tasks() -> Iterator[tuple[tuple[object, ...], int]]:
        for batch in batches:
            known = cache.advance(batch.locs)
            piece, start = _Piece(), 0
            for end, loc in enumerate(batch.locs, 1):
                file = tree.file_for(loc) if wanted(loc) else ""
                _add(piece, loc, file and tree.path_of(file), known.get(loc), settings)
                if piece.cost >= _TASK_SIZE or end == len(batch):
                    piece.batch, start = batch[start:end], end
                    waiting.append(piece)
                    yield (piece.files, reading), piece.cost
                    piece = _Piece()

    for results in results_in_order(workspace.workers, read_files, tasks()):
        piece = waiting.popleft()
        for (at, _), facts in zip(piece.stale, results, strict=True):
            piece.facts[at] = facts or piece.facts[at]
        cache.store(
            (piece.batch.locs[at], stamp, _SEPARATOR.join(piece.facts[at]))
            for at, stamp in piece.stale
            if piece.facts[at].checksum
        )
        yield piece.batch, piece.facts
    cache.finish()


def _add(piece: _Piece, loc: str, path: str, row: tuple[int, str] | None, settings: int) -> None:
    facts = Facts._make(row[1].split(_SEPARATOR)) if row and path else Facts()
    if path:
        try:
            status = os.stat(path)
            # Reproducible builds give every file the same mtime, but they cannot choose its ctime.
            stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, settings))
            size = status.st_size
        except OSError:  # Reading it will tell what is wrong.
            stamp = size = 0
        if row is None or row[0] != stamp or not stamp:
            piece.stale.append((len(piece.facts), stamp))
            piece.files.append((loc, path, facts.checksum))
            piece.cost += _FILE_COST + size // _BYTES_PER_URL
    piece.facts.append(facts)
