"""Lines such as "Last updated on May 4, 2026", which a build writes anew on pages that nobody has edited.

Digests of what remains are published: see `content_dates.DIGEST_LENGTH` before changing what is taken out.
"""

from __future__ import annotations

import re

_WORDS = (
    "pdate|odifi|uilt|uild|enerated"
    "|ktualisier|eändert|nderung|àjour|ctualiza|Atualiza|atualiza|ggiorna|ijgewerkt|ewijzigd|anpassing|бновл|更新"
)
"""Most lack their first letter, which may be a capital."""
_MONTHS = (
    "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
    "|mär|mai|okt|dez|fév|avr|jui|aoû|déc|ene|abr|ago|dic|fev|set|out|gen|mag|giu|lug|ott|maa|mrt|mei"
    "|янв|фев|мар|апр|мая|июн|июл|авг|сен|окт|ноя|дек"
)
_MONTH = rf"(?:de)?(?i:{_MONTHS})[a-z\x80-\xff]{{0,10}}\.?(?:de)?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_DATE = (
    r"\d{4}[-./]\d\d[-./]\d\d|\d\d?[-./]\d\d?[-./]\d{4}|\d{4}年\d\d?月\d\d?日"
    rf"|(?:{_MONTH}{_DAY}|{_DAY}{_MONTH}|\d\d?月\d\d?),?\d{{4}}"
)
_TIME = r"\D{0,6}\d\d?:\d\d[\d:.]{0,13}(?:[AaPp][Mm])?(?:[+-]\d\d:?\d\d)?"
_STAMP = re.compile(rf"©(?:\d{{4}}\W{{1,3}})?\d{{4}}|(?:{_WORDS})[^\d.]{{0,44}}?(?:{_DATE})(?:{_TIME})?".encode())
_YEAR = re.compile(rb"20\d\d")
_REACH = 100
"""No stamp has more bytes on either side of its year."""


def without_stamps(text: bytes) -> bytes:
    """`text` is UTF-8 with no white space. Years are far quicker to find than stamps, so we look only around those."""
    pieces: list[bytes] = []
    kept_from = searched_to = 0
    for year in [found.start() for found in _YEAR.finditer(text)]:
        if year < searched_to:
            continue
        stamp = _STAMP.search(text, max(searched_to, year - _REACH), year + _REACH)
        searched_to = year
        if stamp and stamp.start() < year:
            pieces.append(text[kept_from : stamp.start()])
            kept_from = searched_to = stamp.end()
    return b"".join([*pieces, text[kept_from:]])
