"""Finding out what is published in a store, and which of its files are ours."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...domain.errors import PublishError
from ...domain.publishing.naming import Naming, Part
from ...domain.publishing.published import Child, PublishedSet, SitemapFile, short_digest
from ...domain.sitemap.mark import Mark
from ..tasks import results_in_order

if TYPE_CHECKING:
    from ...domain.sitemap.batch import Batch, PackedBatch
    from ..ports import Workers
    from .differences import DifferingStretches
    from .store import FileMemory, ReadableStore, Stage, StoredFile, Version

_BYTES_PER_URL = 400
"""Of a stored file, for sizing the task that checks it."""
_TRUST = {"intact": 0, "edited": 0, "unmarked": 1, "unreadable": 2}


class Codec(NamedTuple):
    """Bytes to entries and back. Each function can be sent to any worker."""

    inspect: Callable[[StoredFile], SitemapFile]
    marked_part: Callable[[StoredFile], str | None]
    read_entries: Callable[[StoredFile, SitemapFile], Iterator[Batch]]
    write_file: Callable[[str, Stage | None, Mark, PackedBatch], SitemapFile]
    compress: Callable[[bytes, int], bytearray]
    differing_stretches: DifferingStretches


class _IndexEntry(NamedTuple):
    name: str
    date: str = ""
    digest: str = ""


@dataclass
class Survey:
    store: ReadableStore
    naming: Naming
    codec: Codec
    workers: Workers
    memory: FileMemory | None = None
    neighbours: Iterable[str] = ()
    """The names of other sites' entry points in the same folder."""
    _files: dict[str, SitemapFile] = field(default_factory=dict[str, SitemapFile], init=False)

    @cached_property
    def listing(self) -> dict[str, Version | None]:
        return self.store.list(self.naming)

    @property
    def entry_point(self) -> SitemapFile | None:
        return self._entry_points.get(self.naming.entry_point)

    @cached_property
    def published(self) -> PublishedSet:
        entry_points = self._entry_points
        first = next(iter(entry_points.values()), None)
        indexes = [list(self._index_entries(file)) for file in entry_points.values()]
        named = {entry.name for index in indexes for entry in index}
        children = self._children(first, indexes[0] if indexes else [])
        claimed = named.union(*(file.mark.retired for file in entry_points.values() if file.condition == "intact"))
        ours, unmarked, reserved = self._ownership(claimed)
        children = [replace(child, part=None) if child.part in reserved else child for child in children]
        if orphans := self._orphans(first, children, ours - unmarked):
            name = first.name if first else self.naming.entry_point
            lost_index = SitemapFile(name, "edited", Mark(sources=first.mark.sources if first else ""), is_index=True)
            entry_points = {name: lost_index} | {other: file for other, file in entry_points.items() if other != name}
            children = sorted(orphans + [child for child in children if child.part], key=lambda child: child.file.first)
            named.update(child.file.name for child in orphans)
        return PublishedSet(entry_points, tuple(children), frozenset(named), ours, unmarked, reserved)

    def foreign_children(self) -> Iterator[str]:
        """The URLs that another program's index names."""
        for file in self._entry_points.values():
            if file.condition == "unmarked" and file.is_index:
                for batch in self.codec.read_entries(self.store.file(file.name), file):
                    yield from batch.locs

    def _orphans(self, entry_point: SitemapFile | None, children: list[Child], marked: Set[str]) -> list[Child]:
        """Our shards are still the published set when their index is lost, cut short or written over."""
        listed = {child.part for child in children if child.part}
        condition = entry_point.condition if entry_point else "unreadable"
        is_one_file = entry_point and condition == "edited" and not entry_point.is_index
        is_being_taken_over = condition == "unmarked" and listed
        if condition == "intact" or is_one_file or is_being_taken_over:
            return []
        names: dict[Part, str] = {}
        for name in sorted(marked):
            part = self.naming.part_of(name)
            if part and part not in listed and not self.naming.is_bridge(name):
                names[part] = self.naming.child(part) if self.naming.child(part) in marked else name
        if not any(part.kind == "urls" for part in (*names, *listed)):
            return []
        return list(map(Child, self._inspected(list(names.values())), names))

    def _ownership(self, claimed: Set[str]) -> tuple[frozenset[str], frozenset[str], frozenset[Part]]:
        """The `ours`, `unmarked` and `reserved` of a `PublishedSet`."""
        naming = self.naming
        ours: set[str] = set()
        unmarked: set[str] = set()
        reserved = set(filter(None, map(naming.part_of, self.neighbours)))
        self._files.update(self.store.recall([name for name in self.listing if name not in self._files]))
        for name, version in self.listing.items():
            if part := naming.part_of(name):
                marked = self._marked_part(name)
                if marked == part.text or (marked is not None and naming.is_bridge(name)):
                    ours.add(name)
                elif name in claimed and part not in reserved and version:
                    ours.add(name)
                    unmarked.add(name)
                elif name == naming.child(part):
                    reserved.add(part)
        return frozenset(ours), frozenset(unmarked), frozenset(reserved)

    def _marked_part(self, name: str) -> str | None:
        file = self._files.get(name)
        return file.mark.part if file and file.condition == "intact" else self.codec.marked_part(self.store.file(name))

    @cached_property
    def _entry_points(self) -> dict[str, SitemapFile]:
        """The most trustworthy first."""
        naming = self.naming
        versions = {name: version for name in (naming.entry_point, naming.twin) if (version := self.listing.get(name))}
        files = dict(zip(versions, self._inspected(list(versions)), strict=True))
        if entry_point := files.get(naming.entry_point):
            place = self.store.file(naming.entry_point)
            if entry_point.condition == "intact" and entry_point.mark.part:
                raise PublishError(f"{place} is a part of another sitemap. Choose another output path.")
            if entry_point.condition == "unreadable" and naming.suffix != ".xml" and versions[entry_point.name].size:
                raise PublishError(f"{place} exists and is no sitemap. Choose another output path, or delete it.")
        if twin := files.get(naming.twin):
            may_be_another = naming.named_with_gz and twin.condition == "unmarked"
            if may_be_another or twin.mark.part or (twin.condition == "unreadable" and naming.suffix != ".xml"):
                del files[naming.twin]
        return dict(sorted(files.items(), key=lambda item: _TRUST[item[1].condition]))

    def _index_entries(self, index: SitemapFile) -> Iterator[_IndexEntry]:
        """As far as the index can be believed."""
        seen = {self.naming.entry_point, self.naming.twin}
        digests = iter(index.mark.children)
        for batch in self.codec.read_entries(self.store.file(index.name), index) if index.is_index else ():
            for loc, date in zip(batch.locs, batch.lastmods, strict=True):
                name, digest = self.store.name_for(loc), next(digests, "")
                if name and name not in seen:
                    seen.add(name)
                    yield _IndexEntry(name, date, digest)

    def _children(self, entry_point: SitemapFile | None, index: list[_IndexEntry]) -> list[Child]:
        if entry_point is None or entry_point.condition == "unreadable":
            return []
        if not entry_point.is_index:
            return [Child(entry_point, None)]
        children: list[Child] = []
        for file, (name, date, digest) in zip(self._inspected([entry.name for entry in index]), index, strict=True):
            part = self.naming.part_of(name)
            is_misplaced = not self.naming.is_bridge(name) and (not part or file.mark.part != part.text)
            if file.is_index:
                file = SitemapFile(name, "unreadable")
            elif file.condition == "intact" and is_misplaced:
                file = replace(file, condition="edited")
            if entry_point.condition == "unmarked":
                digest = short_digest(file.mark)
            children.append(Child(file, part, date, digest))
        return children

    def _inspected(self, names: list[str]) -> list[SitemapFile]:
        """From the cheapest place that knows: this machine, the store, or the file itself."""
        known, sizes = self._files, dict[str, int]()
        for name in (name for name in names if name not in known):
            version = self.listing.get(name) or self.store.version(name)
            if version is None:
                known[name] = SitemapFile(name, "unreadable")
            elif self.memory and (file := self.memory.get(name, version)):
                known[name] = file
            else:
                sizes[name] = version.size
        known.update(self.store.recall(list(sizes)))
        unknown = [name for name in sizes if name not in known]
        tasks = (((self.store.file(name),), sizes[name] // _BYTES_PER_URL) for name in unknown)
        known.update({file.name: file for file in results_in_order(self.workers, self.codec.inspect, tasks)})
        return [known[name] for name in names]
