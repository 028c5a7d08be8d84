"""What the web and buckets share: a sitemap is read from a temporary copy."""

from __future__ import annotations

import os
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import IO

from ...domain.sitemap.limits import MAX_BYTES
from ...domain.validation.places import Place

MOST_BYTES = 2 * MAX_BYTES


class Downloads(ABC):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @abstractmethod
    def download(self, place: Place, file: IO[bytes]) -> Place:
        """Returns the place as it turned out. Raises `RefusedFileError`."""

    def fetch(self, place: Place) -> tuple[str, Place]:
        descriptor, path = tempfile.mkstemp(dir=self._folder)
        try:
            with open(descriptor, "w+b") as file:
                return path, self.download(place, file)
        except BaseException:
            self.release(path)
            raise

    def release(self, path: str) -> None:
        os.unlink(path)
