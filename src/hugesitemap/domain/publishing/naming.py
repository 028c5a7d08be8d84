"""The names of a site's files: the stem of the output, a part, and the output's suffix."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..sections import MAIN

SIDE_FILE_MARK = ".hugesitemap-"
"""In the name of every file of ours that is not for readers."""

_PART = (
    r"-delta-(?P<stamp>\d{8}-\d{6})-(?P<of_delta>[1-9]\d*)"
    r"|(?P<news>-news)(?P<of_news>[1-9]\d*)?"
    r"|(?:-(?P<section>[A-Za-z0-9_-]+)-)?(?P<of_urls>[1-9]\d*)"
)


class Part(NamedTuple):
    """Which child a file is, however its name is spelled."""

    kind: Literal["urls", "news", "delta"]
    group: str
    """The section, or a delta's time stamp."""
    number: int

    @property
    def text(self) -> str:
        if self.kind == "delta":
            return f"-delta-{self.group}-{self.number}"
        if self.kind == "news":
            return "-news" if self.number == 1 else f"-news{self.number}"
        return str(self.number) if self.group == MAIN else f"-{self.group}-{self.number}"


@dataclass(frozen=True)
class Naming:
    stem: str
    suffix: str
    gzip: bool
    named_with_gz: bool = False
    """If so, gzip was never switched, and the plain name may be anyone's."""

    @staticmethod
    def of(output_name: str, gzip: bool = False) -> Naming:
        plain, named_with_gz = output_name.removesuffix(".gz") or output_name, output_name.endswith(".gz")
        stem, _, extension = plain.rpartition(".")
        stem, suffix = (stem, f".{extension}") if stem and extension else (plain, "")
        return Naming(stem, suffix, gzip or named_with_gz, named_with_gz)

    @property
    def entry_point(self) -> str:
        return self._name("", self.gzip)

    @property
    def twin(self) -> str:
        """The entry point under the other spelling: search engines may still know it by that."""
        return self._name("", not self.gzip)

    def child(self, part: Part) -> str:
        return self._name(part.text, self.gzip or part.kind == "delta")

    def bridge(self, part: Part, token: str) -> str:
        return self._name(f".bridge{token}.{part.text}", self.gzip or part.kind == "delta")

    def is_bridge(self, name: str) -> bool:
        return name.startswith(f"{self.stem}.bridge")

    def side_file(self, purpose: str) -> str:
        """For something small that must stay with the set, and is no part of it."""
        return f".{self.stem}{self.suffix}{SIDE_FILE_MARK}{purpose}"

    def fits(self, name: str) -> bool:
        return name in (self.entry_point, self.twin) or self.part_of(name) is not None

    def part_of(self, name: str) -> Part | None:
        found = re.fullmatch(self._pattern(f"(?:{_PART})"), name)
        if found is None:
            return None
        if found["stamp"]:
            return Part("delta", found["stamp"], int(found["of_delta"]))
        if found["news"]:
            return Part("news", "", int(found["of_news"] or 1))
        return Part("urls", found["section"] or MAIN, int(found["of_urls"]))

    @property
    def any_name(self) -> str:
        """A regular expression for the entry point and all children."""
        return self._pattern("(?:" + re.sub(r"\?P<\w+>", "?:", _PART) + ")?")

    def _pattern(self, part: str) -> str:
        return rf"{re.escape(self.stem)}(?:\.bridge[0-9a-f]+\.)?{part}{re.escape(self.suffix)}(?:\.gz)?"

    def _name(self, part: str, gzip: bool) -> str:
        return f"{self.stem}{part}{self.suffix}{'.gz' if gzip else ''}"
