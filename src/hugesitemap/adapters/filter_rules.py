"""Reading filter rules. igittigitt parses them; the domain evaluates them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ..application.request import StrPath, absolute
from ..domain.built_sites import ERROR_PAGE_PATTERNS, PAGE_FOLDER_PATTERNS, UrlStyle
from ..domain.errors import ConfigurationError
from ..domain.filters import ERROR_PAGES, OWN, FilterSpec, FolderFilter, Layer
from ..domain.leftovers import SCRIPT_ENDINGS
from ..domain.patterns import NamePattern, PathRule, RuleSet, rule_set

_MOST_RULE_BYTES = 1 << 20
_LONGEST_PATTERN = 4_096
_BASE = "rulebase"
"""igittigitt anchors each pattern at a folder; ours are relative, so we give it one and cut it off again."""
_TOKEN = re.compile(r"\*+|\\.|\[(?:[!^]|(?![!^]))(?:\]|(?!\]))(?:\[:[a-z]+:\]|\\.|(?!\[:[a-z]+:\])[^]\\])*\]|.", re.S)
"""Stars, an escape, a bracket expression, or one character."""
_PLAIN_NAME = re.compile(r"(?!.*\*\*)!?[\w.*~-]+/?")
_WILDCARD = re.compile(r"[][*?\\]")

_Line = tuple[str, str, int | None]
"""A pattern, its source and its line number."""


def root_filter(spec: FilterSpec, own_patterns: Sequence[str], style: UrlStyle | None = None) -> FolderFilter:
    keep = _configured(spec.keep_patterns, spec.keep_file, "keep")
    # To keep a kind of script, or to strip its extension, is to say that such scripts are pages.
    wanted = (*(text.strip() for text, _, _ in keep if not text.startswith("!")), *(style.endings if style else ()))
    ignore: list[_Line] = [
        (f"!*.{ending}", "", None) for ending in SCRIPT_ENDINGS if any(text.endswith(f".{ending}") for text in wanted)
    ]
    if style and style.pages:
        ignore += [(pattern, "", None) for pattern in PAGE_FOLDER_PATTERNS]
        ignore += [(pattern, ERROR_PAGES, None) for pattern in ERROR_PAGE_PATTERNS]
    ignore += _configured(spec.patterns, spec.ignore_file, "ignore")
    ignore += [(pattern, OWN, None) for pattern in own_patterns]
    return FolderFilter(
        ignore=(Layer(_parsed(ignore)),),
        keep=(Layer(_parsed(keep)),) if spec.has_keep_side else None,
        nested_keep=bool(spec.nested_keep_filename),
    )


def with_nested_rules(outer: FolderFilter, folder: str, spec: FilterSpec) -> FolderFilter:
    if spec.nested_ignore_filename and (layer := _nested(folder + spec.nested_ignore_filename)):
        outer = outer._replace(ignore=(*outer.ignore, layer))
    if spec.nested_keep_filename and (layer := _nested(folder + spec.nested_keep_filename)):
        outer = outer._replace(keep=(*(outer.keep or ()), layer))
    return outer


def literal_pattern(name: str) -> str:
    return re.sub(r"[][*?\\!# ]", r"\\\g<0>", name)


def _nested(path: str) -> Layer | None:
    return Layer(_parsed_text(_text_of(path)), path) if os.path.isfile(path) else None


def _configured(patterns: Sequence[str], file: StrPath | None, side: str) -> list[_Line]:
    lines: list[_Line] = [(pattern, f"the {side} list", None) for pattern in patterns]
    if file is not None:
        path = absolute(file)
        try:
            lines += _numbered(_text_of(path), str(path))
        except OSError as error:
            raise ConfigurationError(
                f"cannot read the rule file {path}: {error.strerror}. Correct {side}_file, or remove it."
            ) from error
    return lines


def _text_of(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        too_large = os.fstat(file.fileno()).st_size > _MOST_RULE_BYTES
        data = b"" if too_large else file.read()
    if too_large or b"\0" in data:
        raise ConfigurationError(f"{path} is no rule file. Save it as UTF-8 text of at most 1 MiB, not as UTF-16.")
    return data.decode("utf-8-sig", "surrogateescape")


def _numbered(text: str, source: str) -> list[_Line]:
    return [(line, source, number) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]


@lru_cache(maxsize=256)
def _parsed_text(text: str) -> RuleSet:
    return _parsed(_numbered(text, ""))


def _parsed(lines: Iterable[_Line]) -> RuleSet:
    rules: list[PathRule] = []
    for text, source, line in lines:
        if len(text) > _LONGEST_PATTERN:
            raise ConfigurationError(f"the pattern {text[:40]!r}... is over {_LONGEST_PATTERN} characters. Split it.")
        for glob, negated, folders_only in _globs(text):
            if steps := _steps(glob):
                rules.append(PathRule(len(rules), steps, negated, folders_only, text, source, line))
    return rule_set(tuple(rules))


def _globs(text: str) -> Iterator[tuple[str, bool, bool]]:
    """What a line matches, relative to its folder, whether it is negated, and whether it is only for folders."""
    if _PLAIN_NAME.fullmatch(text):  # Most runs have no other kind, and are spared 20 ms of imports.
        yield f"**/{text.strip('!/')}", text[0] == "!", text[-1] == "/"
        return
    import igittigitt

    parser = igittigitt.IgnoreParser()
    parser.add_rule(text, os.sep + _BASE)
    for parsed in parser.rules:
        # igittigitt drops the slash that ends a/**/, with which git matches only folders.
        folders_only = not parsed.match_file or text.rstrip().endswith("/")
        yield parsed.pattern_glob.partition(_BASE + "/")[2], parsed.is_negation_rule, folders_only


def _steps(glob: str) -> tuple[NamePattern | None, ...]:
    segments = [segment for segment in glob.split("/") if segment]
    if glob.endswith("/") or not segments:
        return ()
    if segments[-1] == "**":
        segments.append("*")
    steps: list[NamePattern | None] = []
    for segment in segments:
        if segment != "**":
            steps.append(_name_pattern(segment))
        elif not steps or steps[-1] is not None:
            steps.append(None)
    return tuple(steps)


def _name_pattern(glob: str) -> NamePattern:
    between_stars = [""]
    for token in _TOKEN.findall(glob):
        if token[0] == "*":
            between_stars.append("")
        else:
            between_stars[-1] += _one_character(token)
    first, *rest = between_stars
    # A star that stops at the first fit never backtracks: with plain .*, a pattern like *a*a*a*a*b takes years.
    middle = "".join(f"(?:(?!{piece}).)*{piece}" if len(rest) > 2 else f".*{piece}" for piece in rest[:-1])
    literals = _WILDCARD.split(glob)
    infix = "" if "[" in glob else max(literals, key=len)
    return NamePattern(f"{first}{middle}.*{rest[-1]}" if rest else first, literals[0], literals[-1], infix)


def _one_character(token: str) -> str:
    if token in ("?", "\\"):
        return "." if token == "?" else "(?!)"  # As in git, a pattern that ends in a backslash matches nothing.
    if len(token) <= 2:
        return re.escape(token[-1])
    from wcmatch import fnmatch

    anchored = fnmatch.translate(token, flags=fnmatch.DOTMATCH | fnmatch.FORCEUNIX | fnmatch.CASE)[0][0]
    return anchored.removeprefix("^").removesuffix("$").removesuffix(r"\Z")
