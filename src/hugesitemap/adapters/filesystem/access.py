"""What the files themselves say about who may fetch them."""

from __future__ import annotations

import os

from ...domain.errors import SourceError
from ...domain.htaccess import HTACCESS, Access
from ...domain.leftovers import key_named_by

GROUP_OR_OTHERS_READ = 0o044
GROUP_OR_OTHERS_ENTER = 0o011
_MOST_HTACCESS_BYTES = 4 << 20


def unreadable(path: object, error: OSError, remedy: str = "add an ignore pattern for it") -> SourceError:
    return SourceError(
        f"cannot read {path}: {error.strerror}. The published sitemap was left as it is. Make it readable, or {remedy}."
    )


def access_within(outer: Access, folder: str) -> Access | None:
    """None if the folder has no `.htaccess`."""
    if not os.path.isfile(path := folder + HTACCESS):
        return None
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return outer.under(file.read(_MOST_HTACCESS_BYTES), path)
    except OSError as error:
        raise unreadable(path, error, "set respect_permissions = false (--ignore-permissions)") from error


def is_key_file(path: str, size: int) -> bool:
    """An IndexNow key file holds its own name, so one is known even when the key has changed since."""
    key = key_named_by(os.path.basename(path))
    if key is None or size < len(key):
        return False
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(size).strip() == key
    except OSError:
        return size == len(key)
