"""Giving the drafted children their entry points, and working out the steps that make them live."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...domain.publishing.commit import Commit, Phases
from ...domain.publishing.memory import Memory, memory_from, memory_text, still_serves
from ...domain.publishing.naming import Part
from ...domain.publishing.published import SitemapFile, index_date, short_digest
from ...domain.sections import MAIN
from ...domain.sitemap.batch import Batch, PackedBatch
from ...domain.sitemap.mark import Mark
from ...domain.urls import spell_path
from .change_log import ChangeLog
from .draft import Draft, DraftFile, planned
from .output import Output
from .sharding import OnlyShard

_KIND_ORDER = ("urls", "news", "delta")


@dataclass(frozen=True)
class Publication:
    files: list[DraftFile]
    """Children first, the entry point last."""
    phases: Phases
    changes_entries: bool
    """Whether a search engine would find anything new. Marks and content digests are nothing to it."""


def prepare(output: Output, draft: Draft, only: OnlyShard | None, changes: ChangeLog, memory: Memory) -> Publication:
    request, published, naming = output.workspace.request, output.published, output.naming
    if only and draft.children:
        draft.add_child(only.part, only.entries, request.max_urls)
        only = None
    draft.tasks.finish()
    # The sort is stable: a section's shards stay in the order of their ranges, which the next run relies on.
    draft.children.sort(key=lambda child: (child.part and (_KIND_ORDER.index(child.part.kind), child.part.group)) or ())
    children = draft.children
    names = [naming.twin] * (naming.twin in published.entry_points) + [naming.entry_point]

    def entry_points(*, rewrite: bool) -> list[DraftFile]:
        files: list[DraftFile] = []
        for name in names:
            mark, entries = (
                (draft.mark_for(name, None, only.entries, request.max_urls), only.entries)
                if only
                else _index(output, draft, name, children, {})
            )
            before = None if rewrite else published.entry_points.get(name)
            files.append(planned(name, None, _remembering(mark, memory, before), before))
            draft.write(files[-1], entries)
        draft.tasks.finish()
        return files

    final_names = {child.part.text: child.name for child in children if child.part}
    moves = {(published.children[int(old)].file.name, final_names.get(new, "")) for old, new in changes.moves}
    commit = Commit(
        published,
        names={child.name for child in children},
        staged_children=[child.name for child in children if child.staged],
        staged_entry_points=(),
        moves={(giver, receiver) for giver, receiver in moves if giver != receiver},
    )
    tops = entry_points(rewrite=commit.needs_bridge)
    if commit.needs_bridge:
        listed = children or [replace(tops[-1], part=Part("urls", MAIN, 1))]
        phases = _bridged(output, draft, commit, listed, names, memory_text(memory))
    else:
        phases = replace(commit, staged_entry_points=[top.name for top in tops if top.staged]).direct()
    files = [*children, *tops]
    live = {
        file.name: file for file in (*(child.file for child in published.children), *published.entry_points.values())
    }
    return Publication(files, phases, any(_differs(each.file, live.get(each.name)) for each in files if each.staged))


def _remembering(mark: Mark, memory: Memory, before: SitemapFile | None) -> Mark:
    """Fresher counts and times alone are no reason to touch a file."""
    if before and still_serves(memory_from(before.mark.sources), memory):
        as_published = replace(mark, sources=before.mark.sources)
        if before.holds(as_published):
            return as_published
    return replace(mark, sources=memory_text(memory))


def _differs(file: SitemapFile, before: SitemapFile | None) -> bool:
    return before is None or before.condition != "intact" or before.mark.digest != file.mark.digest


def _bridged(
    output: Output, draft: Draft, commit: Commit, listed: list[DraftFile], entry_points: list[str], sources: str
) -> Phases:
    token = os.urandom(4).hex()
    in_use = {*commit.overwritten, *entry_points}
    stand_ins = {
        child.name: output.naming.bridge(child.part, token) for child in listed if child.part and child.name in in_use
    }
    for name, stand_in in stand_ins.items():
        output.copy_staged(name, stand_in)
    bridges = {name: f"bridge.{name}" for name in entry_points}
    for name, staged_as in bridges.items():
        mark, entries = _index(output, draft, name, listed, stand_ins)
        mark = replace(mark, retired=tuple(sorted(commit.published.unmarked)), sources=sources)
        output.writer(name, staged_as)(mark, entries)
    return commit.bridged(list(stand_ins.values()), bridges)


def _index(
    output: Output, draft: Draft, name: str, children: list[DraftFile], stand_ins: Mapping[str, str]
) -> tuple[Mark, PackedBatch]:
    before, now = output.published.by_part, output.workspace.now
    digests = [short_digest(child.file.mark) for child in children]
    entries = Batch(
        [output.folder_url + spell_path(stand_ins.get(child.name, child.name)) for child in children],
        [index_date(child.file.mark, before.get(child.part) if child.part else None, now) for child in children],
    ).packed()
    return replace(draft.mark_for(name, None, entries, 0), children=tuple(digests)), entries
