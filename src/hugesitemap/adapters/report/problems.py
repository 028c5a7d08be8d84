"""Findings and omissions as groups of rows, the same for a run, a validation and an audit."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import NamedTuple

from ...application.result import GenerateResult
from ...domain.secrets import mask
from ...domain.tally import Tally
from ...domain.urls import spell
from ...domain.validation.codes import FOUND_ON_PAGES
from ...domain.validation.findings import Example
from ...domain.validation.outcome import Validation
from .reasons import EFFECTS, UNNAMED, reason_for

_MOST_ROWS = 400
"""In all the groups of a validation, so that the page stays small."""
_STATUSES = {str(each.value): f"{each.value}, “{each.phrase}”" for each in HTTPStatus}
_LONGEST_LINK = 300


class Row(NamedTuple):
    subject: str
    note: str = ""
    source: str = ""
    pages: int = 1
    """The findings that it stands for."""

    @property
    def link(self) -> str:
        """Only a plain web address is made clickable."""
        is_plain = len(self.subject) <= _LONGEST_LINK and spell(self.subject) == self.subject == mask(self.subject)
        return self.subject if is_plain else ""


@dataclass(frozen=True)
class Group:
    title: str
    tone: str
    count: int
    rows: Sequence[Row]
    explanation: str
    rest: str
    """Where to find those that are not among the rows."""
    remedy: str = ""
    code: str = ""


def finding_groups(validation: Validation) -> list[Group]:
    name = os.path.basename(validation.findings_file)
    rest = f"All are in {name}." if name else "Run the check with --findings FILE.csv to get them all."
    most = max(10, _MOST_ROWS // max(1, len(validation.findings)))
    return [
        Group(
            each.rule.title,
            each.rule.severity,
            each.count,
            _rows(each.examples, each.code)[:most],
            EFFECTS.get(each.code, ""),
            rest,
            each.rule.remedy,
            each.code,
        )
        for each in validation.findings
    ]


def _rows(examples: Sequence[Example], code: str) -> list[Row]:
    """A broken link has one row, for all the pages that hold it."""
    if code != "broken-link":
        return [_row(example, code) for example in examples]
    by_link: dict[str, list[Example]] = {}
    for example in examples:
        by_link.setdefault(example.url, []).append(example)
    return [
        _row(same[0]._replace(file=", ".join(each.file for each in same)), code)._replace(pages=len(same))
        for same in by_link.values()
    ]


def _row(example: Example, code: str) -> Row:
    file, line, detail, url = example
    source = (
        f"{'linked from' if code in FOUND_ON_PAGES else 'in'} {file}{f', line {line}' if line else ''}" if file else ""
    )
    if not url:
        return Row("", detail, source)
    return Row(url, _spelled_out(detail.removeprefix(url).removeprefix(":").removesuffix(f" in {url}").strip()), source)


def _spelled_out(clause: str) -> str:
    """A status is a bare number to most readers."""
    return re.sub(r"(?<=answers )\d{3}$", lambda found: _STATUSES.get(found[0], found[0]), clause)


def omission_groups(tally: Tally) -> list[Group]:
    """The most frequent first. Broken pages are left to their links, where the crawl has those."""
    rest = "A crawl's log names every URL, and `hugesitemap explain` gives the reason for any file."
    groups: list[Group] = []
    for name, count in sorted(tally.skipped.items(), key=lambda item: (-item[1], item[0])):
        if name not in ("broken", "failed") or not tally.broken_links:
            title, meaning, is_problem = reason_for(name)
            rows = [] if name in UNNAMED else [Row(text) for text in tally.examples.get(name, ())]
            meaning += " The pages are still listed." if name in tally.about_values and "listed" not in meaning else ""
            groups.append(Group(title, "warning" if is_problem else "", count, rows, meaning, rest, code=name))
    return groups


def change_groups(result: GenerateResult) -> list[Group]:
    rest = "Run with --changes FILE to get them all."
    kinds = (
        ("added", "good", result.added),
        ("changed", "accent", result.changed),
        ("removed", "error", result.removed),
    )
    return [
        Group(kind.capitalize(), tone, count, [Row(url) for url in urls], f"Such as {urls[0]}", rest)
        for kind, tone, count in kinds
        if (urls := result.change_examples.get(kind, [])[:10])
    ]


def broken_link_groups(tally: Tally, most: int) -> list[Group]:
    rows = [
        Row(url, _spelled_out(problem), page and f"linked from {page}")
        for url, problem, page in tally.broken_links[:most]
    ]
    rest = "`hugesitemap audit URL --findings FILE.csv` lists every page that holds each."
    group = Group("Broken links", "error", len(tally.broken_links), rows, EFFECTS["broken-link"], rest)
    return [group] if rows else []
