"""Which names of a folder are listed.

1. Our own files are never listed.
2. The ignore side is read as git reads it: the built-in rules (`leftovers`), inline patterns, the rule file, then
   nested files from shallow to deep. The last match decides, and an ignored folder is not entered.
3. If the keep side has a source, the last of its rules to match a path, or a folder above it, must be positive.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, NamedTuple

from .errors import ConfigurationError
from .leftovers import INDEX_SCRIPT, SCRIPT_ENDINGS, Leftover, is_named_for_backups, leftovers_among
from .patterns import PathRule, RuleSet

ERROR_PAGES = "the built-in rules for error pages"
OWN = "our own files"
"""Values of `PathRule.source` that have a reason of their own."""

_REASONS: dict[object, str] = {
    ERROR_PAGES: "error_page",
    OWN: "own_file",
    Leftover.SCRIPT: "server_script",
    Leftover.VERIFICATION: "verification_file",
}
_EVERY_SCRIPT = tuple(f"*.{ending}" for ending in SCRIPT_ENDINGS)


@dataclass(frozen=True)
class FilterSpec:
    keep_patterns: Sequence[str] = ()
    patterns: Sequence[str] = ()
    """The ignore side's."""
    keep_file: str | PathLike[str] | None = None
    ignore_file: str | PathLike[str] | None = None
    nested_keep_filename: str | None = None
    nested_ignore_filename: str | None = None
    _: KW_ONLY
    nested_filename: str | None = None
    """Another name for `nested_ignore_filename`."""

    def __post_init__(self) -> None:
        if isinstance(self.patterns, str) or isinstance(self.keep_patterns, str):
            raise ConfigurationError("filter patterns are one string. Give a list of them, such as ['*.txt'].")
        nested = self.nested_ignore_filename or self.nested_filename
        object.__setattr__(self, "nested_ignore_filename", nested)
        object.__setattr__(self, "nested_filename", nested)

    @property
    def has_keep_side(self) -> bool:
        return bool(self.keep_patterns or self.keep_file or self.nested_keep_filename)


class Layer(NamedTuple):
    rules: RuleSet
    nested_file: str = ""


class Match(NamedTuple):
    """Later matches compare greater."""

    layer: int
    rule: PathRule


class FolderFilter(NamedTuple):
    """The rules as they stand in one folder."""

    ignore: tuple[Layer, ...]
    keep: tuple[Layer, ...] | None
    inherited: Match | None = None
    """The last keep rule that matched this folder or one above it."""
    nested_keep: bool = False
    """Whether a keep file may still turn up further down."""
    in_backups: bool = False

    @property
    def kept_whole(self) -> bool:
        return self.keep is None or _is_positive(self.inherited)

    @property
    def listed_when_empty(self) -> bool:
        return not self.in_backups and (self.keep is None or self.kept_whole)

    @property
    def may_keep_something(self) -> bool:
        return self.kept_whole or self.nested_keep or any(layer.rules.has_positive for layer in self.keep or ())

    def ignored(self, names: list[str], *, folders: bool) -> dict[str, Match | Leftover]:
        """Each with its cause. The index script passes, because it stands for its folder."""
        found: dict[str, Any] = leftovers_among(names, folders=folders, in_backups=self.in_backups)
        found.pop(INDEX_SCRIPT, None)
        for name, match in _matches(self.ignore, names, folders).items():
            if not match.rule.negated:
                found[name] = match
            # Whoever wants their PHP pages back does not mean wp-config.php.
            elif found.get(name) is Leftover.SCRIPT or not match.rule.text.rstrip().endswith(_EVERY_SCRIPT):
                found.pop(name, None)
        return found

    def taken_back(self, name: str, *, folders: bool) -> PathRule | None:
        """The `!` pattern of the ignore side that decides the name."""
        match = _matches(self.ignore, [name], folders).get(name)
        return match.rule if match and match.rule.negated else None

    def keep_matches(self, names: list[str], *, folders: bool) -> dict[str, Match]:
        """Names that are missing here share the folder's verdict."""
        found = _matches(self.keep or (), names, folders)
        inherited = self.inherited
        return {name: match for name, match in found.items() if match > inherited} if inherited else found

    def sift(self, names: list[str], *, folders: bool) -> tuple[list[str], dict[str, list[str]]]:
        """The names that stay, and the others by reason. The keep side judges a folder when it is entered."""
        dropped: dict[str, list[str]] = {}
        if ignored := self.ignored(names, folders=folders):
            names = [name for name in names if name not in ignored]
            for name, cause in ignored.items():
                dropped.setdefault(reason_for(cause), []).append(name)
        if self.keep is not None and not folders:
            default = self.kept_whole
            exceptions = {n for n, m in self.keep_matches(names, folders=False).items() if m.rule.negated == default}
            dropped["not_kept"] = [name for name in names if (name in exceptions) == default]
            names = [name for name in names if (name in exceptions) != default]
        return names, dropped

    def enter(self, name: str) -> FolderFilter:
        ignore = _entered(self.ignore, name)
        in_backups = self.in_backups or is_named_for_backups(name)
        if self.keep is None:
            is_same = ignore is self.ignore and in_backups == self.in_backups
            return self if is_same else FolderFilter(ignore, None, in_backups=in_backups)
        inherited = self.keep_matches([name], folders=True).get(name, self.inherited)
        return FolderFilter(ignore, _entered(self.keep, name), inherited, self.nested_keep, in_backups)


def reason_for(cause: Match | Leftover) -> str:
    if isinstance(cause, Leftover):
        return _REASONS.get(cause, "built_in_rule")
    return _REASONS.get(cause.rule.source, "ignored")


def _is_positive(match: Match | None) -> bool:
    return match is not None and not match.rule.negated


def _entered(layers: tuple[Layer, ...], name: str) -> tuple[Layer, ...]:
    for layer in layers:
        if not layer.rules.same_everywhere:
            return tuple(Layer(rules.enter(name), nested_file) for rules, nested_file in layers)
    return layers


def _matches(layers: tuple[Layer, ...], names: list[str], folders: bool) -> dict[str, Match]:
    found: dict[str, Match] = {}
    for depth, layer in enumerate(layers):
        for name, rule in layer.rules.last_matches(names, folders):
            if not depth or name not in found or found[name].rule.source != OWN:
                found[name] = Match(depth, rule)
    return found
