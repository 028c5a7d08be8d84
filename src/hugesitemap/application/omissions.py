"""What it means for a published URL that a walk now leaves it out, by the reason that it is counted under."""

from __future__ import annotations

from .sources import Fate

_FIRST_FORMAT_WITH_ACCESS_RULES = 2

_NEVER_PUBLIC = ("built_in_rule", "own_file", "verification_file", "error_page")
_CLOSED = ("owner_only", "htaccess", "robots_txt")
_FILTERED = ("ignored", "not_kept", "nothing_kept_inside", "server_script", "not_a_page", "directory_link")


def predates_access_rules(published_format: int) -> bool:
    return published_format < _FIRST_FORMAT_WITH_ACCESS_RULES


def fate_of(reason: str, published_format: int) -> Fate:
    if reason in _CLOSED:
        # A URL that once passed these rules was closed since, perhaps by a wrong umask or a staging robots.txt.
        return Fate.WITHHELD if predates_access_rules(published_format) else Fate.UNLISTED
    if reason in _NEVER_PUBLIC:
        return Fate.WITHHELD
    return Fate.UNLISTED if reason in _FILTERED else Fate.GONE
