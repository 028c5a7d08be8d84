"""Telling a path from a bucket's URL and from a web address."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .errors import ConfigurationError
from .secrets import mask
from .settings import StrPath

BUCKET_SCHEMES = ("s3", "gs", "az")

# One letter is a Windows drive. One slash is what `Path` leaves of two.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
_BUCKET = re.compile(rf"({'|'.join(BUCKET_SCHEMES)})://([\w.$-]+)(?:/(.*))?", re.IGNORECASE | re.DOTALL)


class BucketPlace(NamedTuple):
    scheme: str
    bucket: str
    key: str
    """Literal, as the provider's own tools take it, with no leading slash."""

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.key}"


def bucket_place(location: StrPath) -> BucketPlace | None:
    found = _BUCKET.fullmatch(os.fspath(location))
    return found and BucketPlace(found[1].lower(), found[2], found[3] or "")


def is_web_address(location: StrPath) -> bool:
    return os.fspath(location).lower().startswith(("http://", "https://"))


def is_local(location: StrPath) -> bool:
    return not _SCHEME.match(os.fspath(location))


def check_local(location: StrPath, setting: str) -> None:
    if not is_local(location):
        raise ConfigurationError(f"{setting} is {mask(os.fspath(location))!r}. Give a path on this machine.")


def check_path_or_bucket(location: StrPath, setting: str) -> None:
    if not (is_local(location) or bucket_place(location)):
        raise ConfigurationError(
            f"{setting} is {mask(os.fspath(location))!r}. Give a path, or a bucket as s3://BUCKET/KEY, "
            "gs://BUCKET/KEY or az://CONTAINER/KEY."
        )


def check_readable_location(location: StrPath, setting: str) -> None:
    if not (is_local(location) or bucket_place(location) or is_web_address(location)):
        raise ConfigurationError(
            f"{setting} is {mask(os.fspath(location))!r}. Give a path, or a URL that starts with https://, "
            "http://, s3://, gs:// or az://."
        )


def check_output(location: StrPath, setting: str) -> None:
    check_path_or_bucket(location, setting)
    place = bucket_place(location)
    if os.path.basename(place.key if place else location) in ("", ".", ".."):
        raise ConfigurationError(
            f"{setting} is {os.fspath(location)!r}, which names no file. End it with one, such as sitemap.xml."
        )
