"""What `validate` and `audit` share: their files, and their findings as lines and as JSON."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...domain.errors import ConfigurationError
from ...domain.secrets import mask
from ...domain.validation.codes import FOUND_ON_PAGES
from ...domain.wording import counted
from .options import SideFile
from .progress import progress_bar
from .terminal import say

if TYPE_CHECKING:
    from ...application.validate.ports import Progress
    from ...domain.validation.findings import Example
    from ...domain.validation.outcome import Validation
    from .invocation import Invocation

_SHOWN_EXAMPLES = 3
_JSON_EXAMPLES = 10

findings_option = click.option(
    "--findings",
    type=SideFile(),
    metavar="FILE.csv",
    help="Also write every finding, one a row.",
)


def terminal_progress(invocation: Invocation) -> Progress:
    return partial(progress_bar, shown=sys.stderr.isatty() and not invocation.quiet)


def warn(sentence: str) -> None:
    say(f"Warning: {sentence}", err=True)


def prepare_outputs(findings: Path | None, report: Path | None) -> None:
    """A long check must not end in a file that cannot be written."""
    if findings and report and findings.resolve() == report.resolve():
        raise ConfigurationError(f"--findings and --report are both {report}. Give each a file of its own.")
    for flag, path in (("--findings", findings), ("--report", report)):
        if path:
            from ..stores.staging import check_writable

            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                check_writable(path)
            except OSError as error:
                raise ConfigurationError(f"cannot write {flag} {path}: {error.strerror}. Give another path.") from None


def finding_lines(validation: Validation) -> Iterator[str]:
    rest = (
        f"all are in {validation.findings_file}" if validation.findings_file else "--findings FILE.csv lists them all"
    )
    for finding in validation.findings:
        rule, shown = finding.rule, finding.examples[:_SHOWN_EXAMPLES]
        times = f" ({finding.count:,} times)" if finding.count > 1 else ""
        yield f"{rule.severity} [{finding.code}] {rule.title}{times}"
        yield from (f"  {_example_line(finding.code, each)}" for each in shown)
        if finding.count > len(shown):
            yield f"  and {finding.count - len(shown):,} more ({rest})"
        yield f"  Remedy: {rule.remedy}"
        yield ""


def _example_line(code: str, example: Example) -> str:
    if code in FOUND_ON_PAGES:
        return f"{example.detail} (linked from {example.file})" if example.file else example.detail
    # Many sitemaps are one long line, so its number does not say which entry is meant.
    is_named = example.url in (example.file, "") or example.url[:100] in example.detail
    return f"{example.place}: {example.detail}" + ("" if is_named else f" ({example.url[:200]})")


def totals(validation: Validation) -> str:
    return f"{counted(validation.errors, 'error')}, {counted(validation.warnings, 'warning')}"


def validation_record(validation: Validation) -> dict[str, object]:
    return {
        "format": 1,
        "target": mask(validation.target),
        "valid": not validation.errors,
        "errors": validation.errors,
        "warnings": validation.warnings,
        "url_count": validation.url_count,
        "sampled": validation.sampled,
        "findings": [
            {
                "code": finding.code,
                **finding.rule._asdict(),
                "count": finding.count,
                "examples": [
                    {"file": mask(file), "line": line or None, "detail": mask(detail), "url": mask(url) or None}
                    for file, line, detail, url in finding.examples[:_JSON_EXAMPLES]
                ],
            }
            for finding in validation.findings
        ],
        "files": [{**vars(file), "name": mask(file.name)} for file in validation.files],
    }
