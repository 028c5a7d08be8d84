"""What became of published URLs that a run no longer lists."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import closing

from ...application.omissions import DECIDED_BY_PAGE, SHOWS_EXTENSION, fate_of, predates_access_rules
from ...application.ports import Workspace
from ...application.sources import Fate
from ...domain.built_sites import is_html, is_page
from ...domain.filters import reason_for
from ...domain.leftovers import is_named_for_backups, leftovers_among
from ...domain.tally import Tally
from ...domain.urls import path_spelled_as
from .inquiry import Entered, Inquiry, Omission
from .robots import TreeRobots
from .tree import Tree

_NO_FILES_URL = re.compile(r"\?|//|%00|%2F|%5C|(?:^|/)\.\.?(?:/|$)")
_USUAL_KEY_FILE = re.compile(r"[0-9a-fA-F]{32,128}\.txt")


def fates_of(locs: Sequence[str], tree: Tree, workspace: Workspace) -> list[Fate]:
    if not any(loc.startswith(tree.url_prefix) for loc in locs):
        return [Fate.GONE] * len(locs)
    robots, published_format = TreeRobots(tree, workspace.request), workspace.published_format
    with closing(Inquiry(*tree.start(workspace.request, workspace.state.path, workspace.now))) as inquiry:

        def reason(url: str) -> str:
            if not url.startswith(tree.url_prefix) or _NO_FILES_URL.search(url[len(tree.url_prefix) :]):
                return ""
            locs = tree.style.locs_behind(url)
            if loc := next((each for each in locs if _may_exist(tree.path_of(each))), None):
                found = _why_left_out(loc, tree, inquiry)
                if not found and not published_format and tree.directory.pages and is_html(loc):
                    return _why_not_as_another_program_listed(url, loc, tree, workspace.tally)
                is_withheld = fate_of(found, published_format) is Fate.WITHHELD
                return "robots_txt" if not is_withheld and robots.rule_against(url) else found
            names = _names(url, tree)
            if names and _USUAL_KEY_FILE.fullmatch(names[-1]):
                return "own_file"
            # An owner who finds a dump in the sitemap deletes it, and must not have it announced once more.
            return "built_in_rule" if predates_access_rules(published_format) and _is_secret(names, url) else ""

        return [fate_of(reason(loc), published_format) for loc in locs]


def _why_left_out(loc: str, tree: Tree, inquiry: Inquiry) -> str:
    names = _names(loc, tree)
    answer = inquiry.about(names)
    if isinstance(answer, Omission):
        # The user's pattern gets the credit in the tally, but a secret stays one.
        return "built_in_rule" if answer.reason == "ignored" and _is_secret(names, loc) else answer.reason
    if isinstance(answer, Entered):
        if answer.folder.access.closed_by:
            return "htaccess"
        if answer.folder.filter.in_backups:
            return "built_in_rule"
        return "" if tree.directory.pages else "nothing_kept_inside"
    if answer != loc:
        return "server_script"
    return "not_a_page" if tree.directory.pages and not is_page(loc) else ""


def _why_not_as_another_program_listed(url: str, loc: str, tree: Tree, tally: Tally) -> str:
    from .page_reading import Reading, read_file

    stem, _, extension = tree.style.listed_url(loc).rpartition(".")
    if stem != url or (facts := read_file(loc, tree.path_of(loc), Reading(tree.style))).reason or facts.canonical:
        return DECIDED_BY_PAGE
    note = (
        f"The other program's sitemap has pages of {tree.root} without .{extension}. If your server answers those "
        f'URLs, set strip_extensions = [".{extension}"] (--strip-extensions .{extension}).'
    )
    if note not in tally.notes:
        tally.notes.append(note)
    return SHOWS_EXTENSION


def _names(loc: str, tree: Tree) -> list[str]:
    return [name for name in path_spelled_as(loc[len(tree.url_prefix) :]).split("/") if name]


def _is_secret(names: list[str], loc: str) -> bool:
    files = [] if loc.endswith("/") else names[-1:]
    folders = names[: len(names) - len(files)]
    in_backups = any(map(is_named_for_backups, folders))
    found = leftovers_among(folders, folders=True) | leftovers_among(files, folders=False, in_backups=in_backups)
    return (in_backups and not files) or any(reason_for(kind) != "server_script" for kind in found.values())


def _may_exist(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
