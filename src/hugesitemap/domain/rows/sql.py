"""The little that we need to know about the text of a query."""

from __future__ import annotations

import re

from ..errors import ConfigurationError

# MySQL runs what stands in /*! ... */, so that is no comment.
_PREAMBLE = r"(?s)(?:[\s(]+|(?:--|#)[^\n]*|/\*(?!M?!).*?\*/)*"
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_ESCAPING_TEXT = r"'(?:[^'\\]|\\.)*'"
_STANDARD_QUOTED = rf"""\b[Ee]{_ESCAPING_TEXT}|'[^']*'|"[^"]*"|`[^`]*`|(?P<tag>\$[A-Za-z_]*\$).*?(?P=tag)|{_COMMENT}"""
_MYSQL_QUOTED = rf"""{_ESCAPING_TEXT}|"(?:[^"\\]|\\.)*"|`[^`]*`|#[^\n]*|{_COMMENT}"""


def check_reads_only(sql: str, setting: str) -> None:
    statement = re.sub(_PREAMBLE, "", sql, count=1)
    if not re.match(r"(?i)(select|with|values|table)\b", statement) or re.search(r"(?is)into\b.*(out|dump)file\b", sql):
        raise ConfigurationError(f"{setting} must be one query that only reads. Start it with SELECT or WITH.")


def split_at_since(sql: str, *, is_mysql: bool = False) -> list[str]:
    """The text around each `:since` that is not in quotes or a comment."""
    pieces, end = list[str](), 0
    for found in re.finditer(rf"(?s){_MYSQL_QUOTED if is_mysql else _STANDARD_QUOTED}|(?<!:):since\b", sql):
        if found[0] == ":since":
            pieces.append(sql[end : found.start()])
            end = found.end()
    return [*pieces, sql[end:]]


def as_subquery(mysql: str) -> str:
    """Without its semicolon, and with a line end that closes any comment."""
    return "(" + re.sub(rf"(?s)({_MYSQL_QUOTED})|;", lambda found: found[1] or "", mysql) + "\n)"


def first_table(sql: str) -> str:
    found = re.search(r"""(?i)\b(?:from|table)[\s(]+(?!select\b)([\w."`]+)""", re.sub(f"(?s){_COMMENT}", " ", sql))
    return re.sub('["`]', "", found[1]).lower() if found else ""
