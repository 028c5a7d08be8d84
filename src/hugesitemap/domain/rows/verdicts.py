"""The columns by which a row says that its URL is not to be listed."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..tally import Tally
from .cells import ABSENT, cell_texts, plain_text
from .table import RowTable

DELETED = "marked_deleted"

_UNCLEAR = "invalid_deleted"
_FALSE = r"f|false|n|no|none|0(\.0+)?|0000-00-00.*"
_TRUE = r"t|true|y|yes|x|deleted|-?\d+(\.\d+)?|\d{4}-\d\d-\d\d.*"
"""A time counts, so that `deleted_at AS deleted` works."""


def reasons_against(table: RowTable, tally: Tally) -> list[str]:
    """For each row, why its URL is left out, or "". An empty list if no row says so."""
    reasons: list[str] = []
    for name, judge in _JUDGES.items():
        if name in table.columns:
            texts = cell_texts(table.columns[name])
            verdicts = {text: judge(plain_text(text)) for text in set(texts)}
            if any(verdicts.values()):
                reasons = reasons or [""] * len(texts)
                for index, text in enumerate(texts):
                    if verdicts[text] == _UNCLEAR:
                        table.drop(tally, _UNCLEAR, index, text)
                    else:
                        reasons[index] = reasons[index] or verdicts[text]
    return reasons


def _deleted(text: str) -> str:
    if text in ABSENT or re.fullmatch(_FALSE, text):
        return ""
    return DELETED if re.fullmatch(_TRUE, text) else _UNCLEAR


def _status(text: str) -> str:
    """Crawlers write 0 for a URL that gave no answer."""
    code = re.match(r"(0|[3-5]\d\d)(\.0)?( |$)", text)
    if not code or code[1] == "304":
        return ""
    return "redirect" if code[1].startswith("3") else "error_status"


_JUDGES: dict[str, Callable[[str], str]] = {
    "deleted": _deleted,
    "change": lambda text: DELETED if text == "removed" else "",
    "status code": _status,
    "indexability": lambda text: "not_indexable" if re.fullmatch(r"(no[nt]?|nicht)\W?ind.*|false|no|0", text) else "",
}
