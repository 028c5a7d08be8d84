"""What `.htaccess` files let an anonymous visitor fetch.

The visitor comes from an address that no rule names. A directive that depends on anything else is passed over.
"""

from __future__ import annotations

import fnmatch
import re
import warnings
from typing import NamedTuple

HTACCESS = ".htaccess"

_ALWAYS_IN_FORCE = ("ifmodule", "ifversion", "requireany", "requireall")
_EVERY_NAME = {"*", "*.*", ".", ".*", ".+", "^", "^.*", "^.*$", "(.*)", "^(.*)", "^(.*)$", "/", "^/", ""}
_SOME_VISITORS = {"valid-user", "user", "group", "ip", "host", "local", "file-owner", "ldap-user", "ldap-group"}
_ADDRESS_TEST = re.compile(r"%\{(?:conn_)?remote_(?:addr|host)\}|(?<![\w-])-r\b")
_NEGATION = re.compile(r"!|\b(?:not|ne)\b")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_FORBIDDING_FLAG = re.compile(r"[\[,](?:f|forbidden|r=40[134])[,\]]")


class _FileRule(NamedTuple):
    names: re.Pattern[str]
    closes: bool
    source: str


class Access(NamedTuple):
    """As it stands in one folder."""

    closed_by: str = ""
    """The path of the file that closes the folder."""
    file_rules: tuple[_FileRule, ...] = ()
    """The last match decides, whatever holds for the folder."""

    @property
    def closes_everything(self) -> bool:
        return bool(self.closed_by) and all(rule.closes for rule in self.file_rules)

    def closed_files(self, names: list[str]) -> dict[str, str]:
        """Each with the path of the file that closes it."""
        closed = dict.fromkeys(names, self.closed_by) if self.closed_by else {}
        for rule in self.file_rules:
            for name in filter(rule.names.search, names):
                closed[name] = rule.source if rule.closes else ""
        return {name: source for name, source in closed.items() if source}

    def under(self, text: str, source: str) -> Access:
        """With one more file's directives, which outrank those from above."""
        closed_by, file_rules = self
        for names, directives in _sections(text).items():
            if (closes := _closes(directives)) is None:
                continue
            if names is None:
                closed_by = source if closes else ""
            else:
                file_rules = (*file_rules, _FileRule(names, closes, source))
        return Access(closed_by, file_rules)


def _sections(text: str) -> dict[re.Pattern[str] | None, list[list[str]]]:
    """Directives in lower case, by the names that they are for. None is the whole folder."""
    sections: dict[re.Pattern[str] | None, list[list[str]]] = {}
    open_sections: list[tuple[re.Pattern[str] | None, bool]] = [(None, True)]
    branch_taken: bool | None = None
    for line in map(str.strip, re.sub(r"\\\r?\n", " ", text).splitlines()):
        names, in_force = open_sections[-1]
        if line.startswith("</"):
            del open_sections[max(1, len(open_sections) - 1) :]
        elif line.startswith("<"):
            inner_names, applies = _scope(words := _words(line[1:].removesuffix(">")))
            if (kind := words[0].lower()) in ("if", "elseif", "else"):
                is_reached = kind == "if" or branch_taken is False
                if is_reached:
                    branch_taken = kind == "else" or _holds_for_a_stranger(" ".join(words[1:]).lower())
                applies = is_reached and bool(branch_taken)
            open_sections.append((inner_names or names, in_force and applies))
        elif line and in_force and not line.startswith("#"):
            sections.setdefault(names, []).append(_words(line.lower()))
    return sections


def _holds_for_a_stranger(condition: str) -> bool | None:
    """None unless it tests nothing but the visitor's address."""
    if group := re.fullmatch(r"\s*(?:!|not)\s*\(([^()]*)\)\s*", condition):
        inner = _holds_for_a_stranger(group[1])
        return None if inner is None else not inner
    choices = [re.split(r"&&|\band\b", choice) for choice in re.split(r"\|\||\bor\b", condition)]
    if not all(_ADDRESS_TEST.search(test) for tests in choices for test in tests):
        return None
    return any(all(map(_NEGATION.search, tests)) for tests in choices)


def _words(line: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(line)] or [""]


def _scope(words: list[str]) -> tuple[re.Pattern[str] | None, bool]:
    """The names that a section is for, and whether it binds a plain GET."""
    kind, arguments = words[0].lower(), words[1:]
    if kind in ("limit", "limitexcept"):
        return None, ("GET" in arguments) == (kind == "limit")
    if kind not in ("files", "filesmatch") or not arguments:
        return None, kind in _ALWAYS_IN_FORCE
    if arguments[-1] in _EVERY_NAME:
        return None, True
    is_expression = kind == "filesmatch" or arguments[0] == "~"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return re.compile(arguments[-1] if is_expression else "^" + fnmatch.translate(arguments[-1])), True
    except (re.error, Warning, OverflowError, RecursionError):  # Apache's expressions are Perl's.
        return None, False


def _closes(directives: list[list[str]]) -> bool | None:
    """None when they say nothing about access."""
    if _forbids_by_rewriting(directives):
        return True
    verdicts = [each for each in (_closes_by_requirement(directives), _closes_by_host(directives)) if each is not None]
    if not verdicts:
        return None
    return all(verdicts) if ["satisfy", "any"] in directives else any(verdicts)


def _closes_by_requirement(directives: list[list[str]]) -> bool | None:
    needs = [words[1:] for words in directives if words[0] == "require" and words[1:2] not in ([], ["not"])]
    return all(need == ["all", "denied"] or need[0] in _SOME_VISITORS for need in needs) if needs else None


def _closes_by_host(directives: list[list[str]]) -> bool | None:
    """Apache 2.2's Order, Allow and Deny, which 2.4 still reads."""
    denies_first = not any(words[0] == "order" and words[1:2] and words[1][:5] == "allow" for words in directives)
    denied, allowed = (["deny", "from", "all"] in directives), (["allow", "from", "all"] in directives)
    if denies_first:
        return denied and not allowed if denied or allowed else None
    return denied or not allowed


def _forbids_by_rewriting(directives: list[list[str]]) -> bool:
    """Only the first rule is sure to see every request."""
    for words in directives:
        if words[0] == "redirectmatch" and words[1:2] in (["403"], ["404"]) and words[-1] in _EVERY_NAME:
            return True
    rewriting = (words for words in directives if words[0] in ("rewriterule", "rewritecond"))
    first = next(
        (words for words in rewriting if words[0] == "rewriterule" or not _holds_for_a_stranger(" ".join(words))), [""]
    )
    if first[0] != "rewriterule" or len(first) < 4:
        return False
    return first[1] in _EVERY_NAME and _FORBIDDING_FLAG.search(first[3]) is not None
