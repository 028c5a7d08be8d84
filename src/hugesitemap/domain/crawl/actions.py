"""Telling by its URL that a link does something, such as logging out or deleting, where others only show a page.

The words are also the names of ordinary pages, such as /docs/sql/delete. An anonymous visitor can do little harm, so
for one a word counts only where an application would put it. For one who is logged in, it counts anywhere.
"""

from __future__ import annotations

import re
from urllib.parse import unquote

from .views import APPLICATION_PREFIX, PAGING_NAMES, names_in

_LEAVE = r"(?:user)?(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion|cerrar[-_]sesion"
_DESTROY = r"delete|remove|destroy|trash|unsubscribe"
_CHANGE = (
    rf"{_DESTROY}|del|purge|flush|clear|empty|cancel|revert|rollback|restore|reset|toggle|reject|duplicate|reorder"
    r"|(?:un|dis)?approve|(?:un)?(?:spam|publish|watch|follow|like|ban|block|lock|flag|install)|untrash|subscribe"
    r"|(?:de)?activate|enable|disable|(?:up|down)?vote|mark[-_]?\w*read"
)
_CARTS = r"(?:cart|basket|bag|wish[-_]?list|compare|favou?rites?)s?"
_BUY = rf"(?:add[-_]?to|remove[-_]?from)[-_]?{_CARTS}|{_CARTS}[/._-](?:add|update|change|remove|delete|clear|empty)"
_END = r"(?:\.(?:php|aspx?|jsp|do|cgi|action))?(?=[/?]|$)"
_ID = r"(?:\d+|[0-9a-f-]{24,36})"

_ANONYMOUS_PATH = re.compile(
    rf"^{APPLICATION_PREFIX}/({_LEAVE}|{_DESTROY}){_END}/?(?:\?|$)|/special:({_LEAVE})"
    rf"|/{_ID}/({_DESTROY}){_END}"
    rf"|/({_DESTROY}|{_LEAVE}){_END}(?:/{_ID}(?=[/?]|$)|/?\?)"
    rf"|^(?!.*/(?:docs?|wiki|blog|help|guides?|reference|tags?)/).*?/({_BUY}){_END}"
)
_LOGGED_IN_PATH = re.compile(
    rf"[/:]({_CHANGE}|{_BUY}|(?:set|make)[-_](?:as[-_])?default){_END}|/(add|move[-_]to)/{_ID}(?=/|$)"
    rf"|[/:](?:[a-z]+[-_])?({_LEAVE}|{_DESTROY}|cancel|approve)(?:[-_][a-z]+|(?![rd]?s?\b)[a-z]+)?{_END}"
)
_DATED_POST = re.compile(r"(?:/blog)?/[12]\d{3}/\d\d(?:/\d\d)?/[^/?]+/?")

_TOKEN = r"[\w-]*(?:nonce|csrf|xsrf)[\w-]*|(?![\w-]*(?:page|next|continuation))[\w-]*token|sesskey|sectok|form_key"
_TOKEN_PAIR = re.compile(rf"(?<=[?&])({_TOKEN})=[^&]*", re.IGNORECASE)
_COMMANDS = r"action2?|act|do|op|cmd|command|task|mode|func|method|route|r|controller"
_QUERY = re.compile(
    rf"[?&]({_LEAVE}|{_BUY}|(?:{_DESTROY}|cancel)(?:[-_][a-z]+)?|del)(?:[=&]|$)"
    rf"|[?&](?:{_COMMANDS})=(?:[^&]*[/._-])?((?:{_LEAVE}|{_DESTROY})[a-z]*|{_CHANGE}|{_BUY}|add|buy_now)(?![a-z])"
    rf"|[?&](?:page=|q=user/|title=special:)({_LEAVE})(?![a-z])"
)

_ADMIN_AREA = re.compile(
    r"/(wp-admin|wp-login|admin|administrator|admincp|adm|backend|backoffice|dashboard|manage|phpmyadmin|typo3|umbraco)"
    + _END
)
_ACCOUNT_AREA = re.compile(r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?/((?:my-?)?accounts?)/.")
_HARMLESS_NAMES = re.compile(rf"{PAGING_NAMES}|page_id|cat|tag|m|author|lang", re.IGNORECASE)
"""Paging, and how WordPress addresses its pages without permalinks."""


def acting_word(url: str, *, logged_in: bool, by_token: bool = True) -> str:
    """What gives a spelled URL away, in lower case, or ""."""
    path = _path_of(url)
    found = (_QUERY.search(path) or (_TOKEN_PAIR.search(path) if by_token else None)) if "?" in path else None
    if not (found or _DATED_POST.fullmatch(path.partition("?")[0])):
        found = _ANONYMOUS_PATH.search(path) or (_LOGGED_IN_PATH.search(path.partition("?")[0]) if logged_in else None)
    return next(filter(None, found.groups())) if found else ""


def without_tokens(url: str) -> str:
    """Whoever reads a token can act as its owner."""
    return _TOKEN_PAIR.sub(r"\1=***", url)


def admin_word(url: str) -> str:
    path = _path_of(url).partition("?")[0]
    if _DATED_POST.fullmatch(path) or "/author/" in path:
        return ""
    found = _ADMIN_AREA.search(path) or _ACCOUNT_AREA.match(path)
    return found[1] if found else ""


def is_back_end(url: str) -> bool:
    """An admin area whose name no site would take for its own folder."""
    return admin_word(url) not in ("", "dashboard", "manage")


def unknown_parameters(url: str) -> set[str]:
    return {name for name in names_in(url) if not _HARMLESS_NAMES.fullmatch(name)}


def _path_of(url: str) -> str:
    return unquote(url[url.index("/", len("https://")) :]).lower()
