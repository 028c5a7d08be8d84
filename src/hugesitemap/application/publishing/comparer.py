"""Choosing what to compare, so that each published entry is set against the new set exactly once."""

from __future__ import annotations

from functools import partial

from ...domain.publishing.naming import Part
from ...domain.publishing.published import Child, SitemapFile
from ...domain.publishing.shards import Shard
from ...domain.sitemap.batch import PackedBatch
from .change_log import DELTA, NEW, OLD, ChangeLog
from .differences import Comparison, Differences, write_and_compare
from .draft import Draft, DraftFile
from .output import Output


class Comparer:
    def __init__(self, output: Output, draft: Draft, changes: ChangeLog) -> None:
        self._output, self._draft, self._changes = output, draft, changes
        self._published = published = output.published
        self._uncompared = {child.file.name: "" for child in published.children if child.holds_site_urls}
        """Of each published file, the URL after which its entries have yet to be accounted for."""
        self.is_needed = bool(published.children or output.workspace.request.changes_path)

    def compare(self, part: Part, shard: Shard, digest: str) -> None:
        if comparison := self._comparison(part, shard, digest):
            self._run(comparison, shard.entries, 2 * shard.entries.count)

    def write_and_compare(self, child: DraftFile, shard: Shard) -> None:
        assert child.part
        before = self._counterpart(child.part, shard)
        can_compare_bytes = self._published.is_orderly and child.staged and not self._output.workspace.request.dry_run
        if not (can_compare_bytes and before and before.file.condition == "intact"):
            self._draft.write(child, shard.entries)
            self.compare(child.part, shard, child.file.mark.digest)
        elif comparison := self._comparison(child.part, shard, child.file.mark.digest):
            self._run_as_one_task(child, shard.entries, comparison, before.file)
        else:
            self._draft.write(child, shard.entries)

    def pass_over(self, child: Child) -> None:
        del self._uncompared[child.file.name]

    def finish(self) -> None:
        published = self._published
        for child in published.children:
            if (after := self._uncompared.get(child.file.name)) is not None:
                self._run(self._against(child, OLD, after), PackedBatch(), child.file.mark.count)
            elif child.part and child.part.kind == "delta" and not published.is_orderly:
                self._run(self._against(child, DELTA, ""), PackedBatch(), child.file.mark.count)

    def _counterpart(self, part: Part, shard: Shard) -> Child | None:
        before = shard.origin or self._published.by_part.get(part)
        return before if before and before.file.name in self._uncompared else None

    def _comparison(self, part: Part, shard: Shard, digest: str) -> Comparison | None:
        """None if there is nothing to find."""
        before = self._counterpart(part, shard)
        if before is None:
            return Comparison(NEW + part.text) if self.is_needed else None
        after = self._uncompared.pop(before.file.name)
        if self._published.is_orderly:
            if before.file.mark.digest == digest:
                return None
            if shard.entries.last < before.file.last:
                self._uncompared[before.file.name] = shard.entries.last
        return self._against(before, OLD, after)._replace(new_label=NEW + part.text)

    def _against(self, before: Child, side: str, after: str) -> Comparison:
        # A name may hold any character; its place among the children is a safe label.
        label = f"{side}{self._published.place_of[before.file.name]}"
        return Comparison(old_label=label, read_old=self._output.reader(before.file), after=after)

    def _run(self, comparison: Comparison, entries: PackedBatch, urls: int) -> None:
        task = comparison.of_sorted if self._published.is_orderly else comparison.of_unsorted
        self._draft.tasks.run(task, entries, urls=urls, then=partial(self._changes.add, comparison))

    def _run_as_one_task(
        self, child: DraftFile, entries: PackedBatch, comparison: Comparison, old: SitemapFile
    ) -> None:
        survey = self._output.survey
        task = partial(
            write_and_compare,
            partial(survey.codec.write_file, child.name),
            self._output.staging.stage(child.name, child.name),
            partial(survey.codec.differing_stretches, stored=self._output.stored(old), after=comparison.after),
            comparison,
        )

        def take(result: tuple[SitemapFile, Differences]) -> None:
            child.written(result[0])
            self._changes.add(comparison, result[1])

        self._draft.tasks.run(task, child.file.mark, entries, urls=child.weight, then=take)
