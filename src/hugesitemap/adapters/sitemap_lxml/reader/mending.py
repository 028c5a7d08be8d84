"""Two slips of hand-made XML whose meaning is plain. Each is mended for the parser, and noted for `validate`."""

from __future__ import annotations

import re
from html.entities import html5

from ....domain.sitemap.limits import MAX_URL_LENGTH
from ....domain.validation.raw import Flaw

_DECLARATION = re.compile(rb"<\?xml\s[^>]*\?>")
_ROOT = re.compile(rb"urlset|sitemapindex|<rss|<feed")
_LONGEST_PREAMBLE = 4_096
_MOST_MENDED = 100_000
"""In one piece. The parser refuses any more."""
_CLOSERS = {b"<![CDATA[": b"]]>", b"<!--": b"-->", b"<?": b"?>"}
_LITERAL = re.compile(rb"(<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z)))", re.DOTALL)
_BARE = re.compile(rb"&(?!#\w+;|(?:amp|lt|gt|quot|apos);)(?:(\w{1,32});)?")
"""With the name after it, if it looks like an entity. XML has only these five."""
_FROM_BARE_ON = re.compile(_BARE.pattern + rb'[^<>"]*')


def without_preamble(head: bytes) -> tuple[bytes, list[Flaw]]:
    """Drops what a script printed before `<?xml`. Its newlines move behind that, so that line numbers hold."""
    found = _DECLARATION.search(head, 0, _LONGEST_PREAMBLE)
    preamble = head[: found.start()].removeprefix(b"\xef\xbb\xbf") if found else b""
    if not (found and preamble) or _ROOT.search(preamble) or preamble.count(b"<!--") > preamble.count(b"-->"):
        return head, []
    if text := preamble.decode(errors="replace").strip("\ufeff \t\r\n"):
        flaw = Flaw("xml-malformed", 1, f"text stands before <?xml: {text[:80]}")
    else:
        flaw = Flaw("xml-leading-space", 1, "a blank line or a space stands before <?xml")
    return found[0] + b"\n" * preamble.count(b"\n") + head[found.end() :], [flaw]


class Ampersands:
    """Mends each `&` that starts no reference of XML's, but not in CDATA, comments and processing instructions."""

    def __init__(self) -> None:
        self._opener = b""
        """Of the literal section that the last piece ended in."""

    def mended(self, piece: bytes, line: int, flaws: list[Flaw]) -> bytes:
        """Pieces come in order, and each but the last ends with `>`."""
        carried = self._opener
        parts = _LITERAL.split(carried + piece)
        last = parts[-2] if len(parts) > 1 and not parts[-1] else b""
        self._opener = next(
            (start for start, end in _CLOSERS.items() if last.startswith(start) and not last.endswith(end, len(start))),
            b"",
        )
        if not _BARE.search(b"<".join(parts[::2])):
            return piece
        for number, part in enumerate(parts):
            if number % 2 == 0:
                flaws += _bare_ampersands(part, line)
                parts[number] = _BARE.sub(_meant, part, _MOST_MENDED)
            line += part.count(b"\n")
        return b"".join(parts)[len(carried) :]


def _meant(bare: re.Match[bytes]) -> bytes:
    """One of HTML's entities, such as `&eacute;`, stands for its character. Any other `&` stands for itself."""
    characters = html5.get(f"{bare[1].decode()};", "") if bare[1] else ""
    return b"".join(b"&#%d;" % ord(each) for each in characters) or b"&amp;" + bare[0][1:]


def _bare_ampersands(markup: bytes, line: int) -> list[Flaw]:
    """One for each value, however many it holds."""
    flaws: list[Flaw] = []
    reached = 0
    for found in _FROM_BARE_ON.finditer(markup):
        line += markup.count(b"\n", reached, found.start())
        reached = found.start()
        before = markup[max(0, reached - MAX_URL_LENGTH) : reached].rpartition(b">")[2].rpartition(b'"')[2]
        value = (before + found[0][:MAX_URL_LENGTH]).decode(errors="replace").strip()
        slip = f"&{found[1].decode()}; is no entity of XML," if found[1] else "an & is not written &amp;"
        flaws.append(Flaw("xml-malformed", line, f"{slip} in {value}"))
    return flaws
