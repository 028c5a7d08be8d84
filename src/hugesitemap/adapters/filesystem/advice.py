"""What the summary says when a walk was probably not what its user wanted."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from ...domain.tally import Tally
from .tree import Tree

_LEFT_BY_BUILDERS = ("404.html", ".nojekyll", ".buildinfo", "searchindex.js", "_astro", "_next", "_nuxt", "page-data")
_GENERATOR_TAG = rb"""(?i)<meta[^>]{1,200}name=["']?generator"""
_HEAD_BYTES = 1 << 15
_UNDONE_BY = {
    "robots_txt": ("robots.txt", "respect_robots = false (--ignore-robots)"),
    "htaccess": ("an .htaccess file", "respect_permissions = false (--ignore-permissions)"),
    "owner_only": ("file modes", "respect_permissions = false (--ignore-permissions)"),
}


def advice_on(tree: Tree, tally: Tally, listed: int) -> list[str]:
    """`tally` is of this tree alone."""
    closed = [
        f"Most of {tree.root} is left out because of {cause}. If visitors may fetch it, set {setting}."
        for reason, (cause, setting) in _UNDONE_BY.items()
        if tally.skipped.get(reason, 0) > listed
    ]
    return closed + _better_command(tree, tally)


def _better_command(tree: Tree, tally: Tally) -> list[str]:
    if "server_script" in tally.skipped:
        example = tally.examples["server_script"][0]
        pattern = "cgi-bin/" if example.lower().endswith("cgi-bin") else f"*.{example.rpartition('.')[2]}"
        return [
            f"Server-side scripts in {tree.root} are left out. If they are pages, add the ignore pattern '!{pattern}'. "
            f"If this is a web application, `hugesitemap crawl {tree.url_prefix}` finds its real pages."
        ]
    if not tree.directory.pages and _looks_built(tree):
        return [
            f"{tree.root} looks like a built site. With --pages (or pages = true), only its pages are listed, "
            "and a rebuild moves no date."
        ]
    return []


def _looks_built(tree: Tree) -> bool:
    if os.path.isfile(index := tree.root / "index.html"):
        with suppress(OSError), index.open("rb") as file:
            has_traces = any(os.path.exists(tree.root / name) for name in _LEFT_BY_BUILDERS)
            return has_traces or re.search(_GENERATOR_TAG, file.read(_HEAD_BYTES)) is not None
    return False
