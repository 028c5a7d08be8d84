"""The one spelling of a URL: absolute, ASCII, percent-encoded once."""

from __future__ import annotations

import os
import re
import string
from binascii import a2b_qp
from functools import lru_cache

from .bulk import joined, lines_at, lines_matching
from .errors import ConfigurationError

_UNRESERVED = string.ascii_letters + string.digits + "-._~"
_PATH_CHARACTERS = _UNRESERVED + "!$&'()*+,;=:@/"
_PATH_BYTES = _PATH_CHARACTERS.encode()
_BYTE_SPELLINGS = [chr(byte) if byte in _PATH_BYTES else f"%{byte:02X}" for byte in range(256)]
_ESCAPE_OR_ILLEGAL = re.compile(rf"%[0-9A-Fa-f]{{2}}|[^{re.escape(_PATH_CHARACTERS)}?]")
_WEB_URL = re.compile(r"(https?://[^/@]+)(/[^#]*)")

# What is surely spelled already. An apostrophe stays in a path but not in a query, so it goes to the parser.
_PLAIN_CHARACTERS = _PATH_CHARACTERS.replace("'", "") + "?%"
_ODD_ASCII = "".join(chr(code) for code in range(128) if chr(code) not in _PLAIN_CHARACTERS)
_NEEDS_PARSER = re.compile(f"[%{re.escape(_ODD_ASCII)}\ud800-\udfff]")
_PLAIN_URL = re.compile(rf"(https?://[^/]{{1,290}}/)[{re.escape(_PLAIN_CHARACTERS.replace('%', ''))}]*")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_ODD_BYTES_TO_NUL = bytes(byte if chr(byte) in _PLAIN_CHARACTERS + "\n" else 0 for byte in range(256))
_NUL = re.compile(rb"\0[^\n]*")
_ODD_ESCAPE = re.compile(r"%(?![0189A-F][0-9A-F]|2[0-9A-CF]|3[A-F]|[46]0|5[B-E]|7[B-DF])")
_DOT_SEGMENT = re.compile(r"\.(?<=/\.)\.?[/?\n]")
_OTHER_HOST = re.compile("\n//")


def spell(url: str, base: str | None = None) -> str | None:
    """Spell text that already is a URL, or a reference relative to `base`, and drop its fragment.

    None when it is no http(s) URL, or holds credentials, which a sitemap would publish.
    """
    if (plain := _PLAIN_URL.fullmatch(url)) and "/." not in url and _parses_as_itself(plain[1]):
        return url
    origin, path = "", url
    if url.startswith(("https://", "http://")):
        origin = origin_of(url)
        path = url[len(origin) - 1 :]
    elif base and not url.startswith("//"):
        origin = origin_of(base)
    if path[:1] != "/" or "/." in path or _NEEDS_PARSER.search(path) or not _is_spelled_origin(origin):
        return spell_by_parser(url, base)
    return origin + (path if path.isascii() else _NOT_ASCII.sub(_escapes, path))[1:]


def _escapes(match: re.Match[str]) -> str:
    return "%" + match[0].encode().hex("%").upper()


def spell_all(urls: list[str], base: str | None = None) -> list[str]:
    """As `spell` on each, with "" for None, at a fraction of the cost. `base` is a `folder_url`."""
    if not urls:
        return []
    text, spelled = joined(urls)
    odd = _lines_with_odd_paths(text)
    if common_origin(spelled):
        spelled = spelled.copy()
    else:
        root = origin_of(base)[:-1] if base else ""
        spelled = [root + url if url[:1] == "/" else url for url in spelled]
        odd.update(lines_matching(_OTHER_HOST, text))
        if not common_origin(spelled):
            odd.update(index for index, url in enumerate(spelled) if not _is_spelled_origin(origin_of(url)))
    for index in odd:
        spelled[index] = spell(urls[index], base) or ""
    return spelled


def origin_of(url: str) -> str:
    """Up to and with the slash after the host; "" if there is none."""
    return url[: url.find("/", len("https://")) + 1]


def folder_of(url: str) -> str:
    """Up to and with the last slash of a spelled URL's path."""
    return url[: url.partition("?")[0].rindex("/") + 1]


def common_origin(urls: list[str]) -> str:
    """The spelled origin that all the URLs start with, or ""."""
    # What lies between two texts, in their order, starts as they both do.
    origin = origin_of(urls[0])
    shared = _is_spelled_origin(origin) and min(urls).startswith(origin) and max(urls).startswith(origin)
    return origin if shared else ""


def _lines_with_odd_paths(text: str) -> set[int]:
    """Each check is one pass in C over all the lines."""
    marked = text.encode(errors="surrogatepass").translate(_ODD_BYTES_TO_NUL)
    odd = set(lines_at(marked, (found.start() for found in _NUL.finditer(marked)))) if 0 in marked else set[int]()
    if "%" in text:
        odd.update(lines_matching(_ODD_ESCAPE, text))
    odd.update(lines_matching(_DOT_SEGMENT, text))
    return odd


def _is_spelled_origin(origin: str) -> bool:
    return len(origin) < 300 and _parses_as_itself(origin)


@lru_cache(maxsize=1024)
def _parses_as_itself(origin: str) -> bool:
    return origin.count("/") == 3 and "?" not in origin and spell_by_parser(origin) == origin


def spell_by_parser(url: str, base: str | None = None) -> str | None:
    """What `spell` means. The other ways are short cuts to the same result."""
    import ada_url

    try:
        parts = _WEB_URL.match(ada_url.URL(url, base).href)
    except ValueError:
        return None
    return parts and parts[1] + _ESCAPE_OR_ILLEGAL.sub(_respell, parts[2])


def respell(text: str) -> str:
    """Escape a part of a path or query as `spell` would. Bytes that were not UTF-8 may come as surrogates."""
    return _ESCAPE_OR_ILLEGAL.sub(_respell, text.encode(errors="surrogateescape").decode("latin-1"))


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
    if not (odd := set(raw.translate(None, _PATH_BYTES))):
        return path
    # The percent sign goes first, as the others bring more of it.
    for byte in sorted(odd, key=lambda byte: byte != ord("%")):
        raw = raw.replace(bytes([byte]), b"%%%02X" % byte)
    return raw.decode()


def path_spelled_as(spelling: str) -> str:
    """The inverse of `spell_path`, for spelled text only."""
    # Quoted-printable is the same code with another sign, and its decoder is written in C.
    return os.fsdecode(a2b_qp(spelling.replace("=", "=3D").replace("%", "="))) if "%" in spelling else spelling
