"""A folder as the home of a published set."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ...domain.errors import PublishError
from .staging import write_synced

if TYPE_CHECKING:
    from ...domain.publishing.published import SitemapFile


@dataclass(frozen=True)
class LocalFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def __str__(self) -> str:
        return str(self.path)

    def open(self) -> BinaryIO:
        try:
            if self.path.is_file():
                return self.path.open("rb")
        except OSError as error:
            raise PublishError(f"cannot read the published {self}: {error.strerror}. Make it readable.") from error
        raise FileNotFoundError


def stage_file(staged: Path, like: Path, content: bytes | bytearray, file: SitemapFile) -> None:
    try:
        write_synced(staged, [content], like=like)
    except OSError as error:
        raise PublishError(
            f"cannot write {file.name} in {staged.parent}: {error.strerror}. The published sitemap was left as it is. "
            "Free some space, or make the folder writable."
        ) from error
