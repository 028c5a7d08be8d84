"""The one spelling of a URL: absolute, ASCII, percent-encoded once."""

from __future__ import annotations

import os
import re
import string
from urllib.parse import unquote_to_bytes

from .errors import ConfigurationError

_UNRESERVED = string.ascii_letters + string.digits + "-._~"
_PATH_CHARACTERS = _UNRESERVED + "!$&'()*+,;=:@/"
_PATH_BYTES = _PATH_CHARACTERS.encode()
_BYTE_SPELLINGS = [chr(byte) if byte in _PATH_BYTES else f"%{byte:02X}" for byte in range(256)]
_ESCAPE_OR_ILLEGAL = re.compile(rf"%[0-9A-Fa-f]{{2}}|[^{re.escape(_PATH_CHARACTERS)}?]")
_WEB_URL = re.compile(r"(https?://[^/@]+)(/[^#]*)")


def spell(url: str, base: str | None = None) -> str | None:
    """Spell text that already is a URL, or a reference relative to `base`, and drop its fragment.

    None when it is no http(s) URL, or holds credentials, which a sitemap would publish.
    """
    import ada_url

    try:
        parts = _WEB_URL.match(ada_url.URL(url, base).href)
    except ValueError:
        return None
    return parts and parts[1] + _ESCAPE_OR_ILLEGAL.sub(_respell, parts[2])


def _respell(match: re.Match[str]) -> str:
    text = match[0]
    if len(text) == 1:
        return _BYTE_SPELLINGS[ord(text)]
    character = chr(int(text[1:], 16))
    return character if character in _UNRESERVED else text.upper()


def folder_url(url: str, setting: str) -> str:
    """Spell a setting that other URLs are appended to, with one trailing slash."""
    spelled = spell(url) if url.strip().lower().startswith(("http://", "https://")) else None
    if spelled is None or "?" in spelled or "#" in url:
        shown = re.sub(r"[^/]*@", "***@", url)
        raise ConfigurationError(
            f"{setting} is {shown!r}. Give an http:// or https:// address with no password, query or fragment, "
            "such as https://www.example.com/."
        )
    return spelled.rstrip("/") + "/"


def host_of(loc: str) -> str:
    """The host of a spelled URL, with its port if it has one."""
    return loc.split("/", 3)[2]


def spell_path(path: str) -> str:
    """File names are literal bytes, so `%` becomes `%25`. Slashes stay."""
    raw = os.fsencode(path)
    if not raw.translate(None, _PATH_BYTES):
        return path
    return "".join([_BYTE_SPELLINGS[byte] for byte in raw])


def path_spelled_as(spelling: str) -> str:
    """The inverse of `spell_path`."""
    return os.fsdecode(unquote_to_bytes(spelling)) if "%" in spelling else spelling
