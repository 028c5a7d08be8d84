"""Sitemaps in a bucket, where an index's children lie beside it, as on a disk."""

from __future__ import annotations

from pathlib import Path
from typing import IO

from ...domain.errors import SourceError
from ...domain.locations import bucket_place
from ...domain.validation.findings import Findings
from ...domain.validation.places import Place
from ...domain.validation.raw import RefusedFileError
from ..stores.bucket_reading import open_object
from .disk import ENTRY_POINTS, relative_paths
from .downloads import MOST_BYTES, Downloads


class BucketFiles(Downloads):
    def __init__(self, target: str, folder: Path) -> None:
        super().__init__(folder)
        self._target = str(bucket_place(target))
        self._choices: dict[tuple[str, str], int] = {}
        """For an index and a folder of its URLs, which of the `relative_paths` held a file. It saves requests."""

    def entry_points(self, findings: Findings) -> list[Place]:
        if not self._target.endswith("/"):
            return [Place(self._target)]
        names = [self._target + name for name in ENTRY_POINTS]
        return [Place(next(filter(_exists, names), names[0]))]

    def name_of(self, url: str, index: Place) -> str:
        folder = index.name.rpartition("/")[0]
        names = ["/".join([folder, *path]) for path in relative_paths(url)]
        key = index.name, url.partition("?")[0].partition("#")[0].rpartition("/")[0]
        if key not in self._choices and len(names) > 1:
            found = next(filter(_exists, names), None)
            self._choices |= {key: names.index(found)} if found else {}
        return names[self._choices.get(key, -1)]

    def rule_against(self, place: Place) -> str:
        return ""

    def download(self, place: Place, file: IO[bytes]) -> Place:
        try:
            with open_object(place.name) as stream:
                while file.tell() <= MOST_BYTES and (chunk := stream.read(1 << 20)):
                    file.write(chunk)
        except FileNotFoundError:
            raise RefusedFileError(place.name, "unreadable", "there is no such file in the bucket") from None
        except SourceError as error:
            raise RefusedFileError(place.name, "unreadable", str(error).rstrip(".")) from None
        if file.tell() > MOST_BYTES:
            raise RefusedFileError(place.name, "oversized", f"it is over {MOST_BYTES:,} bytes long")
        return place


def _exists(name: str) -> bool:
    """A failure is left for the download to report."""
    try:
        open_object(name).close()
    except (FileNotFoundError, SourceError):
        return False
    return True
