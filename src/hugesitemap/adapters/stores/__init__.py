"""Where a published set lives. A location is a path or a bucket's URL."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...application.request import absolute
from ...domain.locations import bucket_place

if TYPE_CHECKING:
    from ...application.publishing.store import Store
    from ...domain.settings import StrPath


def store_holding(location: StrPath, *, cache_control: str | None = None, silence: float = 600) -> Store:
    """The folder in which the file at `location` lies, or would. Only a bucket has a use for the settings."""
    if place := bucket_place(location):
        from .bucket import BucketStore

        return BucketStore(place._replace(key=place.key.removesuffix(name_of(location))), cache_control, silence)
    from .folder import FolderStore

    return FolderStore(absolute(location).parent)


def folder_of(location: StrPath) -> str:
    place = bucket_place(location)
    return str(place).rpartition("/")[0] if place else str(absolute(location).parent)


def name_of(location: StrPath) -> str:
    place = bucket_place(location)
    return place.key.rpartition("/")[2] if place else absolute(location).name


def site_identity(output_path: StrPath) -> str:
    """The same for every spelling of one output, and whether or not it is compressed."""
    return str(bucket_place(output_path) or absolute(output_path).resolve()).removesuffix(".gz")
