"""`validate`: what is wrong with a sitemap, ours or anyone's."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich_click import RichCommand

from ....domain.secrets import mask
from ..exits import FAILED
from ..terminal import format_option, report_option, say

if TYPE_CHECKING:
    from ....domain.validation.outcome import Validation
    from ..invocation import Invocation

_SHOWN_EXAMPLES = 3


@click.command(cls=RichCommand)
@click.argument("target", metavar="PATH|URL")
@click.option("--sample", type=click.IntRange(0, 100_000), default=0, metavar="N", help="Also fetch N listed pages.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Processes. Default: the cores, at most four.")
@format_option
@report_option
@click.pass_obj
def command(
    invocation: Invocation, target: str, sample: int, jobs: int | None, output_format: str, report: Path | None
) -> int:
    """Check a sitemap, an index with its children, or all that a site's robots.txt names.

    Errors exit 1; warnings exit 0.

    Example: hugesitemap validate https://example.com/ --sample 50
    """
    from ....composition.validate import validate_sitemap

    validation = validate_sitemap(target, sample=sample, jobs=jobs, statistics=report is not None)
    if output_format == "json":
        click.echo(json.dumps(_record(validation), indent=2))
    elif validation.errors or not invocation.quiet:
        for line in _lines(validation):
            say(line)
    if report:
        from ...report import write_validation_report

        write_validation_report(report, validation)
    return FAILED if validation.errors else 0


def _lines(validation: Validation) -> Iterator[str]:
    for finding in validation.findings:
        rule, shown = finding.rule, finding.examples[:_SHOWN_EXAMPLES]
        times = f" ({finding.count:,} times)" if finding.count > 1 else ""
        yield f"{rule.severity} [{finding.code}] {rule.title}{times}"
        yield from (f"  {example.place}: {example.detail}" for example in shown)
        if finding.count > len(shown):
            yield f"  and {finding.count - len(shown):,} more"
        yield f"  Remedy: {rule.remedy}"
        yield ""
    counts = {"URL": validation.url_count, "file": len(validation.files), "error": validation.errors}
    urls, files, errors, warnings = (
        f"{count:,} {noun}{'' if count == 1 else 's'}"
        for noun, count in (*counts.items(), ("warning", validation.warnings))
    )
    sampled = f", {validation.sampled:,} sampled" if validation.sampled else ""
    yield f"{'Not valid' if validation.errors else 'Valid'}: {urls} in {files}{sampled}; {errors}, {warnings}."


def _record(validation: Validation) -> dict[str, object]:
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
                    {"file": mask(file), "line": line or None, "detail": mask(detail)}
                    for file, line, detail, _ in finding.examples
                ],
            }
            for finding in validation.findings
        ],
        "files": [{**vars(file), "name": mask(file.name)} for file in validation.files],
    }
