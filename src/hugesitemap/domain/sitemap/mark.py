"""The comment at the top of each file we publish. It proves the file ours, and says what is in it.

    <!-- hugesitemap format=2 part=2 urls=50000 max=50000 newest=2026-03-04T05:06:07Z entries=... crc32=... -->

docs/publishing.md defines its fields. The checksum covers the whole file, so a mark that passes it can be
believed without parsing anything.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

FORMAT = 2
BLANK_CHECKSUM = b"00000000"
DEFAULT_LEVEL = 12
CHILD_DIGEST_LENGTH = 8

MARK = re.compile(rb"<!-- hugesitemap format=(?P<format>\d{1,6})(?: (?P<fields>[^>]*?) crc32=(?P<checksum>\w{8}) -->)?")


@dataclass(frozen=True)
class Mark:
    part: str = ""
    """`Part.text`; empty for an entry point."""
    count: int = 0
    digest: str = ""
    """Of the entries' values."""
    newest: str = ""
    max_urls: int = 0
    level: int = DEFAULT_LEVEL
    """Of gzip. A plain file has the default."""
    children: tuple[str, ...] = ()
    """For an index, how each child's digest starts."""
    retired: tuple[str, ...] = ()
    """For a bridge index, the unmarked files that the entry point before it named: they are still ours."""
    contents: str = ""
    """The digest of the entries' content digests, if they have any."""
    sources: str = ""
    """For an entry point, what the next run must know of each source."""
    format_1_digest: str = ""
    """Never written. Format 1 digested extensions in another way, and its index knows the file by that digest."""

    def comment(self) -> str:
        fields = {
            "part": escaped(self.part),
            "urls": self.count,
            "max": self.max_urls,
            "level": self.level != DEFAULT_LEVEL and self.level,
            "newest": self.newest,
            "entries": self.digest,
            "contents": self.contents,
            "sources": self.sources,
            "children": ",".join(self.children),
            "retired": ",".join(map(escaped, self.retired)),
        }
        text = " ".join(f"{name}={value}" for name, value in fields.items() if value)
        return f" hugesitemap format={FORMAT} {text} crc32={BLANK_CHECKSUM.decode()} "

    @staticmethod
    def from_fields(text: bytes) -> Mark:
        fields: dict[str, str] = dict(re.findall(r"(\w+)=(\S*)", text.decode("ascii", "replace")))

        def number(name: str, default: int = 0) -> int:
            return int(fields[name]) if re.fullmatch("[0-9]{1,9}", fields.get(name, "")) else default

        def names(name: str) -> tuple[str, ...]:
            return tuple(unquote(each) for each in fields.get(name, "").split(",") if each)

        return Mark(
            part=unquote(fields.get("part", "")),
            count=number("urls"),
            digest=fields.get("entries", ""),
            newest=fields.get("newest", ""),
            max_urls=number("max"),
            level=number("level", DEFAULT_LEVEL),
            children=names("children"),
            retired=names("retired"),
            contents=fields.get("contents", ""),
            sources=fields.get("sources", ""),
        )


def escaped(text: str) -> str:
    # An XML comment cannot hold two dashes in a row.
    return quote(text, safe="", errors="replace").replace("--", "-%2D").replace("--", "%2D-")
