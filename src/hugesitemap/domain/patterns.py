"""Parsed gitignore rules, evaluated on all the names of a folder at once.

A rule is a row of name patterns. Entering a folder moves each rule along its row, so that inside it only
names are matched, never paths.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

_FEW_NAMES = 3
"""Up to this many are matched directly: looking for candidates first would cost more."""


class NamePattern(NamedTuple):
    regex: str
    prefix: str
    suffix: str
    infix: str
    """Literal text that every matching name starts with, ends with, and holds."""


class PathRule(NamedTuple):
    rank: int
    """Its place among the rules that were read together; the highest match decides."""
    steps: tuple[NamePattern | None, ...]
    """None stands for any number of folders. It is never last, nor next to another."""
    negated: bool
    folders_only: bool
    text: str
    source: str
    line: int | None

    @property
    def spells_out_name(self) -> bool:
        """Whether its last part has no star."""
        return self.steps[-1] is not None and ".*" not in self.steps[-1].regex


class RuleSet:
    """Get one from `rule_set`, which shares the compiled expressions."""

    def __init__(self, rules: tuple[PathRule, ...]) -> None:
        self._rules = rules
        self._here: list[tuple[NamePattern, PathRule]] = []
        self._leading_on: list[tuple[Callable[[str], object], PathRule]] = []
        for rule in rules:
            first, *rest = rule.steps[rule.steps[0] is None :]
            assert first
            if rest:
                self._leading_on.append((re.compile(first.regex, re.S).fullmatch, rule._replace(steps=tuple(rest))))
            else:
                self._here.append((first, rule))
        self.same_everywhere = not self._leading_on and all(rule.steps[0] is None for rule in rules)
        self.has_positive = any(not rule.negated for rule in rules)
        self._below: dict[tuple[int, ...], RuleSet] = {}

    def __reduce__(self) -> tuple[Callable[..., RuleSet], tuple[object, ...]]:
        return rule_set, (self._rules,)

    def enter(self, folder: str) -> RuleSet:
        moved = tuple(index for index, (matches, _) in enumerate(self._leading_on) if matches(folder))
        if moved not in self._below:
            rules = {rule for rule in self._rules if rule.steps[0] is None}
            rules.update(self._leading_on[index][1] for index in moved)
            self._below[moved] = rule_set(tuple(sorted(rules, key=lambda rule: (rule.rank, len(rule.steps)))))
        return self._below[moved]

    def last_matches(self, names: list[str], folders: bool) -> list[tuple[str, PathRule]]:
        if not self._here or not names:
            return []
        matcher = self._folder_matcher if folders else self._file_matcher
        return matcher.last_matches(names)

    @cached_property
    def _folder_matcher(self) -> _Matcher:
        return _Matcher(self._here)

    @cached_property
    def _file_matcher(self) -> _Matcher:
        return _Matcher([(pattern, rule) for pattern, rule in self._here if not rule.folders_only])


@lru_cache(maxsize=512)
def rule_set(rules: tuple[PathRule, ...]) -> RuleSet:
    return RuleSet(rules)


class _Matcher:
    def __init__(self, rules: list[tuple[NamePattern, PathRule]]) -> None:
        self._patterns = [pattern for pattern, _ in reversed(rules)]
        self._rules = [rule for _, rule in reversed(rules)]
        self._lone_infixes = [each.infix for each in self._patterns if not (each.prefix or each.suffix)]
        # The empty group comes last, so that a failed alternative never has to save and restore it.
        self._decide = re.compile("|".join(f"{each.regex}()" for each in self._patterns) or "(?!)", re.S).fullmatch

    def last_matches(self, names: list[str]) -> list[tuple[str, PathRule]]:
        if len(names) > _FEW_NAMES:
            names = self._candidates(names)
        rules = self._rules
        return [(match[0], rules[(match.lastindex or 0) - 1]) for match in map(self._decide, names) if match]

    def _candidates(self, names: list[str]) -> list[str]:
        """Few names match any rule, and scans of all the names at once find those at a tenth of the cost."""
        joined = f"/{'/'.join(names)}/"
        if any(infix in joined for infix in self._lone_infixes):
            return names
        by_prefix, by_suffix = self._finders
        return by_prefix(joined) + [name[::-1] for name in by_suffix(joined[::-1])]

    @cached_property
    def _finders(self) -> tuple[Callable[[str], list[str]], Callable[[str], list[str]]]:
        patterns = [each for each in self._patterns if each.prefix or each.suffix]
        return (
            _finder(each.prefix for each in patterns if len(each.prefix) > len(each.suffix)),
            _finder(each.suffix[::-1] for each in patterns if len(each.prefix) <= len(each.suffix)),
        )


def _finder(beginnings: Iterable[str]) -> Callable[[str], list[str]]:
    choices = "|".join(map(re.escape, dict.fromkeys(beginnings)))
    return re.compile(f"/((?:{choices})[^/]*)").findall if choices else lambda _: []
