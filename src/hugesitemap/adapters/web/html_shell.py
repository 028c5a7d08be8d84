"""Telling an app's empty shell from a page."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

SHORT_CONTENT = 400
"""Bytes of main content, with its title and links. A page with more has something to say without its scripts."""

MOUNT_POINTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #react-root, #react-app, #app-root, #vue-app, "
    "app-root, ion-app, router-outlet, router-view, [ng-view], [ui-view]"
)
"""Where the usual frameworks put what they render."""

_RUNNING_TYPE = re.compile(r"|module|.*(?:java|ecma)script.*|text/babel", re.IGNORECASE)
_SHOWN_WITHOUT_TEXT = "img, canvas, iframe, video, audio, object, embed, form"
_PLACEHOLDER = re.compile(
    r"loading|please wait|javascript|chargement|cargando|carregando|caricamento"
    r"|\blädt|\bladen\b|загрузка|読み込み中|加载中",
    re.IGNORECASE,
)
_MOST_PLACEHOLDER_CHARACTERS = 120


def runs(script: LexborNode) -> bool:
    """Structured data and templates come in script elements too."""
    return _RUNNING_TYPE.fullmatch((script.attrs.get("type") or "").strip()) is not None


def is_empty(tree: LexborHTMLParser, *, has_links: bool) -> bool:
    """Whether it shows nothing but a placeholder. `main_content` has taken the menus and scripts out of the tree."""
    main = tree.css_first("main") or tree.body
    if main is None:
        return False
    shows_media = main.css_first(_SHOWN_WITHOUT_TEXT) is not None
    if any(map(is_unfilled, tree.css(MOUNT_POINTS))):
        # On a page that leads nowhere, a picture is a splash screen.
        return all(map(is_unfilled, main.css("p"))) and not (shows_media and has_links)
    return is_unfilled(main) and not shows_media


def is_unfilled(node: LexborNode) -> bool:
    text = " ".join(node.text().split())
    if len(text) > _MOST_PLACEHOLDER_CHARACTERS or node.css_first("a[href]"):
        return False
    return not text or _PLACEHOLDER.search(text) is not None
