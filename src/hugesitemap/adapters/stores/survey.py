"""Finding out what is published in the output folder, and which of its files are ours."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...application.ports import Workers
from ...application.request import GenerateRequest, absolute
from ...application.tasks import results_in_order
from ...domain.errors import PublishError
from ...domain.publishing.naming import Naming, Part
from ...domain.publishing.published import Child, PublishedSet, SitemapFile, short_digest
from ...domain.urls import path_spelled_as
from ..sitemap_lxml.inspection import inspect, marked_part, read_entries
from ..state.file_cache import FileCache
from .folder import LocalFile

_BYTES_PER_URL = 400
"""Of a file on disk, for sizing the task that checks it."""


class Survey:
    def __init__(self, request: GenerateRequest, naming: Naming, cache: FileCache, workers: Workers) -> None:
        self._request, self._naming, self._cache, self._workers = request, naming, cache, workers
        self._folder = absolute(request.output_path).parent

    def published(self, present: list[str]) -> PublishedSet:
        """`present` are the names in the folder that start as ours do."""
        naming = self._naming
        entry_points = self._entry_points()
        listings = [list(self._listing(file)) for file in entry_points.values()]
        named = {name for listing in listings for name, _, _ in listing}
        claimed = named.union(*(file.mark.retired for file in entry_points.values() if file.condition == "intact"))
        children = self._children(next(iter(entry_points.values()), None), listings[0] if listings else [])
        intact = {child.file.name for child in children if child.file.condition == "intact"}
        ours: set[str] = set()
        unmarked: set[str] = set()
        reserved = set(self._parts_of_other_sites())
        for name in present:
            if part := naming.part_of(name):
                marked = part.text if name in intact else marked_part(LocalFile(self._folder / name))
                if marked == part.text or (marked is not None and naming.is_bridge(name)):
                    ours.add(name)
                elif name in claimed and part not in reserved and not (self._folder / name).is_dir():
                    ours.add(name)
                    unmarked.add(name)
                elif name == naming.child(part):
                    reserved.add(part)
        children = [replace(child, part=None) if child.part in reserved else child for child in children]
        return PublishedSet(
            entry_points, tuple(children), frozenset(named), frozenset(ours), frozenset(unmarked), frozenset(reserved)
        )

    def _parts_of_other_sites(self) -> Iterator[Part]:
        for other in map(absolute, self._request.other_outputs):
            if other.parent == self._folder and (part := self._naming.part_of(other.name)):
                yield part

    def _entry_points(self) -> dict[str, SitemapFile]:
        naming = self._naming
        names = [name for name in (naming.entry_point, naming.twin) if (self._folder / name).exists()]
        files = dict(zip(names, self._inspected(names), strict=True))
        if entry_point := files.get(naming.entry_point):
            path = self._folder / naming.entry_point
            if entry_point.condition == "intact" and entry_point.mark.part:
                raise PublishError(f"{path} is a part of another sitemap. Choose another output path.")
            if entry_point.condition == "unreadable" and naming.suffix != ".xml" and path.stat().st_size:
                raise PublishError(f"{path} exists and is no sitemap. Choose another output path, or delete it.")
        if twin := files.get(naming.twin):
            # With .gz in the output path itself, gzip was never switched: the plain name may be anyone's.
            may_be_another = os.fspath(self._request.output_path).endswith(".gz") and twin.condition == "unmarked"
            if may_be_another or twin.mark.part or (twin.condition == "unreadable" and naming.suffix != ".xml"):
                del files[naming.twin]
        return dict(sorted(files.items(), key=lambda item: item[1].condition == "unreadable"))

    def _listing(self, index: SitemapFile) -> Iterator[tuple[str, str, str]]:
        """The name, date and digest of each child, as far as the index can be believed."""
        seen = {self._naming.entry_point, self._naming.twin, "", ".", ".."}
        digests = iter(index.mark.children)
        for batch in read_entries(LocalFile(self._folder / index.name), index) if index.is_index else ():
            for loc, date in zip(batch.locs, batch.lastmods, strict=True):
                name, digest = path_spelled_as(loc.rpartition("/")[2]), next(digests, "")
                if name not in seen and Path(name).name == name and "\0" not in name and len(os.fsencode(name)) < 256:
                    seen.add(name)
                    yield name, date, digest

    def _children(self, entry_point: SitemapFile | None, listing: list[tuple[str, str, str]]) -> list[Child]:
        if entry_point is None or entry_point.condition == "unreadable":
            return []
        if not entry_point.is_index:
            return [Child(entry_point, None)]
        children: list[Child] = []
        for file, (name, date, digest) in zip(self._inspected([name for name, _, _ in listing]), listing, strict=True):
            part = self._naming.part_of(name)
            if file.is_index:
                file = SitemapFile(name, "unreadable")
            elif (
                file.condition == "intact"
                and not self._naming.is_bridge(name)
                and (not part or file.mark.part != part.text)
            ):
                file = replace(file, condition="edited")
            if entry_point.condition == "unmarked":
                digest = short_digest(file.mark)
            children.append(Child(file, part, date, digest))
        return children

    def _inspected(self, names: list[str]) -> list[SitemapFile]:
        known = {name: self._cache.get(self._folder / name) for name in names}
        unknown = [self._folder / name for name, file in known.items() if file is None]
        tasks = (
            ((LocalFile(path),), path.stat().st_size // _BYTES_PER_URL if path.exists() else 0) for path in unknown
        )
        fresh = {file.name: file for file in results_in_order(self._workers, inspect, tasks)}
        return [known[name] or fresh[name] for name in names]
