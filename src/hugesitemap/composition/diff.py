"""Wires `diff`. Each side is read as a list source would read it, so that spellings do not count as changes."""

from __future__ import annotations

import os
import pickle
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import IO, Any

from ..adapters.sources.lists.alone import entries_of_list
from ..adapters.validation.session import no_room
from ..adapters.workers.disk_sort import DiskSorter
from ..adapters.workers.pool import open_workers
from ..application.diff import FIELDS, Difference, differences, fields_in
from ..application.ports import Workers
from ..application.rows import SortingMeans
from ..application.validate.ports import Progress
from ..domain.errors import ConfigurationError
from ..domain.sitemap.batch import Batch
from ..domain.tally import Tally
from ..domain.urls import folder_url, spell

_NO_BASE = "https://no-base.invalid/"
_LIST_ENDINGS = (".txt", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx")


@dataclass
class Side:
    location: str
    list_keys: Mapping[str, Any]
    """Those of `[[site.list]]`."""
    count: int = 0
    fields: set[str] = field(default_factory=set[str])
    """Those that some entry has."""
    tally: Tally = field(default_factory=Tally)

    @property
    def is_list(self) -> bool:
        return self.location == "-" or self.location.lower().removesuffix(".gz").endswith(_LIST_ENDINGS)

    def can_tell(self, name: str) -> bool:
        """A sitemap with no dates has lost them. A list with none may never have had that column."""
        return name in self.fields or not self.is_list


def compare(old: Side, new: Side, base_url: str | None, progress: Progress) -> Generator[list[Difference]]:
    """Both sides are read whole, and filled in, before the first difference."""
    base = folder_url(base_url, "--base-url") if base_url else _NO_BASE
    with ExitStack() as cleanup:
        try:
            spools = [cleanup.enter_context(tempfile.TemporaryFile()) for _ in (old, new)]
            with open_workers(None) as workers, progress("Reading") as advance:
                for side, spool in zip((old, new), spools, strict=True):
                    _read(side, base, workers, spool, advance)
        except OSError as error:
            raise no_room(error) from error
        fields = [name for name in FIELDS if old.can_tell(name) and new.can_tell(name)]
        yield from differences(_spooled(spools[0]), _spooled(spools[1]), fields)


def _read(side: Side, base: str, workers: Workers, spool: IO[bytes], advance: Callable[[int], None]) -> None:
    location = side.location
    is_set = os.path.isdir(location) or (spell(location) or location).endswith(("/", "/robots.txt"))
    keys = dict(side.list_keys)
    if is_set:
        keys["format"] = "xml"
    elif location.lower().removesuffix(".gz").endswith(".xml"):
        keys.pop("format", None)  # That is meant for the other side.
    with ExitStack() as sorters:
        means = SortingMeans(workers, lambda: sorters.enter_context(closing(DiskSorter())), side.tally)
        for batch in filter(None, entries_of_list(location, base, means, int(time.time()), keys)):
            if paths := batch.split_before(_NO_BASE)[1].split_before(_NO_BASE + "\x7f")[0]:
                example = paths.locs[0].removeprefix(_NO_BASE[:-1])
                raise ConfigurationError(f"{location} holds paths, such as {example}. Name their site with --base-url.")
            side.count += len(batch)
            side.fields |= fields_in(batch)
            pickle.dump(batch, spool)
            advance(len(batch))


def _spooled(spool: IO[bytes]) -> Iterator[Batch]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
