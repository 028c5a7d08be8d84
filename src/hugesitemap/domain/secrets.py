"""Hiding the credentials that URLs and connection strings carry."""

from __future__ import annotations

import re

MASK = "***REDACTED***"

# Users paste passwords unescaped, so one may hold "/" or "@". A web address's port is no password, though.
_PASSWORD = re.compile(r"(://[^\s:/\[]{0,256}:)(?!\d{1,5}/)\S{0,1024}@")
_LONE_TOKEN = re.compile(r"(https?://)[^\s:/?#]{1,1024}@", re.IGNORECASE)
_PARAMETER = re.compile(
    r"(?<![\w/-])([\w-]{0,32}(?:password|passwd|pwd|secret|token|key|signature)=)('[^']*'|[^\s&;'\"]+)", re.IGNORECASE
)


def mask(text: str) -> str:
    """For any text, such as a message that quotes an address."""
    text = _LONE_TOKEN.sub(rf"\1{MASK}@", _PASSWORD.sub(rf"\1{MASK}@", text))
    return _PARAMETER.sub(rf"\1{MASK}", text)


def mask_address(address: str) -> str:
    """For a value that is one DSN or proxy address: it may lack a scheme, and its password may hold anything."""
    credentials, at, place = address.rpartition("@")
    user = re.match(r"(?:[\w+.-]+://)?[^:]*:(?!//)", credentials)
    return mask(f"{user[0]}{MASK}{at}{place}" if user else address)
