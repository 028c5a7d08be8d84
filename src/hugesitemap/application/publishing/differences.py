"""Tasks that set a new shard against the published entries of its range."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, NamedTuple, Protocol

from ...domain.publishing.changes import CHANGED
from ...domain.sitemap.batch import BEYOND_ANY_URL, Batch, PackedBatch
from ...domain.sitemap.squeezing import squeezed

if TYPE_CHECKING:
    from ...domain.publishing.published import SitemapFile
    from ...domain.sitemap.mark import Mark
    from .store import Stage, StoredFile


class Stretch(NamedTuple):
    after: str
    last: str
    published: Iterable[Batch]
    """Sorted. Those outside the stretch do not count."""


class DifferingStretches(Protocol):
    def __call__(self, content: IO[bytes], stored: StoredFile, after: str) -> Iterable[Stretch]:
        """Outside them, two files of ours are the same from `after` to the last URL of `content`."""
        ...


class Differences(NamedTuple):
    """Sorted runs of lines for a `LineSorter`, `squeezed`: several shards' worth may be waiting at once."""

    only_new: bytes
    only_old: bytes
    """Their URLs may yet turn up in other files. Each line ends in the label of its file."""
    changed: bytes
    shares_urls: bool = False


class Comparison(NamedTuple):
    new_label: str = ""
    old_label: str = ""
    read_old: Callable[[], Iterable[Batch]] = tuple
    after: str = ""
    """The old file's URLs up to this one are accounted for."""

    def of_unsorted(self, entries: PackedBatch) -> Differences:
        """Where a URL may stand twice, what one file has proves nothing until all files are seen."""
        new = [_lines(batch.lines(), self.new_label) for batch in entries.batches()]
        old = _lines(sorted(line for batch in self.read_old() for line in batch.lines()), self.old_label)
        return Differences(_run(new), _run([old]), _run([]))

    def of_sorted(self, entries: PackedBatch, stretches: Iterable[Stretch] | None = None) -> Differences:
        """With no entries, all that is left of the old file is lost to it."""
        if stretches is None:
            stretches = [Stretch(self.after, entries.last or BEYOND_ANY_URL, self.read_old())]
        only_new, only_old, changed = list[str](), list[str](), list[str]()
        for after, last, old in _steps(stretches):
            old_lines = dict(zip(old.locs, old.lines(), strict=True))
            for new in entries.between(after, last):
                pairs = [(line, old_lines.pop(loc, None)) for loc, line in zip(new.locs, new.lines(), strict=True)]
                only_new.append(_lines([line for line, before in pairs if before is None], self.new_label))
                changed.append(_lines([line for line, before in pairs if before and before != line], CHANGED))
            only_old.append(_lines(list(old_lines.values()), self.old_label))
        shares_urls = sum(text.count("\n") for text in only_new) < entries.count
        return Differences(_run(only_new), _run(only_old), _run(changed), shares_urls)


def write_and_compare(
    write: Callable[[Stage, Mark, PackedBatch], SitemapFile],
    stage: Stage,
    differing_stretches: Callable[[IO[bytes]], Iterable[Stretch]],
    comparison: Comparison,
    mark: Mark,
    entries: PackedBatch,
) -> tuple[SitemapFile, Differences]:
    """With the new file's bytes at hand, only the stretches whose bytes differ need be parsed."""
    found: list[Differences] = []

    def stage_and_compare(content: IO[bytes], file: SitemapFile | None, /) -> None:
        stage(content, file)
        content.seek(0)
        found.append(comparison.of_sorted(entries, differing_stretches(content)))

    return write(stage_and_compare, mark, entries), found[0]


def _steps(stretches: Iterable[Stretch]) -> Iterator[tuple[str, str, Batch]]:
    """The same stretches, cut so that each has one batch."""
    for start, last, published in stretches:
        after = start
        for batch in published:
            if old := batch.between(after, last):
                yield after, old.locs[-1], old
                after = old.locs[-1]
        if after < last:
            yield after, last, Batch()


def _lines(entries: list[str], label: str) -> str:
    return f"\t{label}\n".join([*entries, ""])


def _run(texts: list[str]) -> bytes:
    return squeezed("".join(texts))
