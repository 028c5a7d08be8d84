"""Hiding the credentials that URLs and connection strings carry.

Users paste passwords unescaped, so one may hold "/", "@" or "&". Where its end is in doubt, more is hidden.
"""

from __future__ import annotations

import re
from urllib.parse import unquote

MASK = "***REDACTED***"

_PASSWORD_KEY = r"[\w-]{0,32}(?:password|passwd|pwd|pass(?:phrase)?(?<![a-z]pass))\s*="
_NOT_A_PORT = r"(?!\d{1,5}(?:/|\?\w+=))"
_BOTH_PASSWORDS = re.compile(rf"(://[^\s:/\[]{{0,256}}:){_NOT_A_PORT}[^\s@]{{0,1024}}?[?&]{_PASSWORD_KEY}\S*", re.I)
_PASSWORD_PARAMETER = re.compile(rf"(?<![\w/-])({_PASSWORD_KEY}\s*)(?:'(?:\\.|[^'\\])*'|\S+)", re.I)
_USER_PASSWORD = re.compile(rf"(://[^\s:/\[]{{0,256}}:){_NOT_A_PORT}\S{{0,1024}}@")
_LONE_TOKEN = re.compile(r"(https?://)[^\s:/?#]{1,1024}@", re.I)
_TOKEN_PARAMETER = re.compile(
    r"(?<![\w/-])((?:[\w-]{0,32}(?:secret|token|key|signature|credential)|sig)=)('[^']*'|[^\s&;'\"]+)", re.I
)


def mask(text: str) -> str:
    """For any text, such as a message that quotes an address."""
    if "=" in text:
        text = _PASSWORD_PARAMETER.sub(rf"\1{MASK}", _BOTH_PASSWORDS.sub(rf"\1{MASK}", text))
    text = _LONE_TOKEN.sub(rf"\1{MASK}@", _USER_PASSWORD.sub(rf"\1{MASK}@", text))
    return _TOKEN_PARAMETER.sub(rf"\1{MASK}", text)


def mask_address(address: str) -> str:
    """For a value that is one DSN or proxy address: it may lack a scheme, and its password may hold anything."""
    for parameter in re.finditer(r"(?:^|[?&;\s])([\w%-]+\s*=)", address):
        if re.fullmatch(_PASSWORD_KEY, unquote(parameter[1]), re.I):
            address = address[: parameter.end()] + MASK
            break
    credentials, at, place = address.rpartition("@")
    user = re.match(r"(?:[\w+.-]+://)?[^:]*:(?!//)", credentials)
    return mask(f"{user[0]}{MASK}{at}{place}" if user else address)
