"""No command may write over a file that it reads, or write two things to one file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.errors import ConfigurationError

if TYPE_CHECKING:
    from ...application.request import GenerateRequest
    from ...domain.settings import StrPath


def refuse_overwrites(
    sites: Iterable[GenerateRequest], side_files: Mapping[str, Path], inputs: Iterable[StrPath | None]
) -> None:
    """`side_files` maps a flag to the file that it writes. `inputs` are the other files that the command reads."""
    in_use = {_identity(path) for path in inputs if path}
    for site in sites:
        read = set(map(_identity, files_read_by(site)))
        plain = os.fspath(site.output_path).removesuffix(".gz")
        # One site may well list what another publishes, so only its own sources count here.
        for output in (plain, f"{plain}.gz"):
            if _identity(output) in read:
                raise ConfigurationError(
                    f"{output} is both a source and the output of site {site.name!r}, so nothing was changed. "
                    "Choose another output with -o or output_path."
                )
        in_use |= read | {_identity(plain), _identity(f"{plain}.gz")}
    for flag, path in side_files.items():
        if _identity(path) in in_use:
            raise ConfigurationError(f"{flag} {path} would overwrite a source or another output. Choose another file.")
        in_use.add(_identity(path))


def files_read_by(site: GenerateRequest) -> list[StrPath]:
    lists: list[StrPath | None] = [getattr(getattr(source, "settings", None), "path", None) for source in site.sources]
    rules = [site.filter_spec.ignore_file, site.filter_spec.keep_file]
    return [path for path in (*lists, *rules, site.robots_txt) if path]


def _identity(path: StrPath) -> object:
    """Equal for two names of one file, standard input included."""
    try:
        status = os.stat(0 if path == "-" else os.path.expanduser(path))
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
