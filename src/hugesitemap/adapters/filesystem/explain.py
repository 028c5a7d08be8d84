"""Why one path is listed or not, in words."""

from __future__ import annotations

import os
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ...application.request import GenerateRequest, StrPath, absolute
from ...domain.built_sites import is_html, is_page
from ...domain.filters import ERROR_PAGES, Layer, Match
from ...domain.htaccess import HTACCESS
from ...domain.leftovers import Leftover
from ...domain.locations import is_local
from ...domain.sitemap.limits import MAX_URL_LENGTH
from ..filter_rules import literal_pattern
from .inquiry import Entered, Inquiry, Omission
from .robots import TreeRobots
from .tree import Tree
from .walk import has_entries

_OR_PERMISSIONS = "or set respect_permissions = false (--ignore-permissions)"
_SENTENCES = {
    "own_file": "it is one of our own files: output, rules or keys",
    "broken_link": "it is a link that leads nowhere",
    "special_file": "it is neither a regular file nor a folder",
    "directory_link": "it is a link to a folder, and follow_symlinks is off",
    "link_loop": "it is a link back to a folder above it",
    "not_kept": "no keep rule matches it",
    "url_too_long": f"its URL would be over {MAX_URL_LENGTH:,} characters",
    "vanished": "it does not exist",
}


@dataclass(frozen=True)
class Explanation:
    directory: Path
    url: str | None
    reason: str = ""
    """Why there is no URL, and how to undo that."""


def explain_path(request: GenerateRequest, path: StrPath) -> list[Explanation]:
    """One answer for each of the request's directories that holds the path."""
    explanations: list[Explanation] = []
    for directory in request.directories:
        if is_local(directory.root) and (names := _names_below(absolute(directory.root), absolute(path))) is not None:
            if directory.directory_urls is None:
                directory = replace(directory, directory_urls=request.directory_urls)
            tree = Tree(directory, request.filter_spec)
            url, reason = _as_walked(tree, request, names)
            if url:
                url, reason = _as_published(url, tree, request)
            explanations.append(Explanation(tree.root, url or None, reason))
    return explanations


def _names_below(root: Path, path: Path) -> tuple[str, ...] | None:
    """Links are resolved only on the way to the root: below it, they are the walk's business."""
    path = Path(os.path.normpath(path))
    above = next((each for each in reversed((path, *path.parents)) if each.resolve() == root.resolve()), None)
    return path.relative_to(above).parts if above else None


def _as_walked(tree: Tree, request: GenerateRequest, names: tuple[str, ...]) -> tuple[str, str]:
    """The URL, or the reason why there is none."""
    settings, root = tree.start(request, None, int(time.time()))
    with closing(Inquiry(settings, root)) as inquiry:
        answer = inquiry.about(names)
    if isinstance(answer, Entered):
        folder = answer.folder
        if index := tree.file_for(folder.url)[len(folder.url) :]:
            loc, reason = _as_walked(tree, request, (*names, index))
            if tree.directory.pages or loc == folder.url:
                return loc, reason
        if tree.directory.pages:
            return "", "it has no index.html, and pages = true lists only pages"
        if not settings.directory_urls:
            return "", "it is a folder, and directory_urls is off"
        if not folder.access.closed_by:
            is_listed = not names or has_entries(settings, folder)
            return (folder.url, "") if is_listed else ("", "it is a folder with nothing listed in it")
        answer = Omission("htaccess", folder)
    if isinstance(answer, str):
        return (answer, "") if os.path.lexists(tree.root.joinpath(*names)) else ("", _SENTENCES["vanished"])
    left_out = Path(answer.path).relative_to(tree.root).parts
    if left_out == names or answer.reason == "vanished":
        return "", _sentence(answer, left_out)
    return "", f"its folder {'/'.join(left_out) or tree.root}/ is left out: {_sentence(answer, left_out)}"


def _as_published(loc: str, tree: Tree, request: GenerateRequest) -> tuple[str, str]:
    url = tree.style.listed_url(loc)
    if tree.directory.pages and not is_page(loc):
        return "", "it is neither HTML nor PDF, and pages = true lists only those"
    if tree.directory.pages and is_html(loc):
        from .page_reading import Reading, read_file

        facts = read_file(loc, tree.path_of(loc), Reading(tree.style))
        if facts.reason:
            return "", facts.clause
        url = facts.canonical or url
    if rule := TreeRobots(tree, request).rule_against(url):
        undo = "remove that rule, or set respect_robots = false (--ignore-robots)"
        return "", f"it is closed to search engines by {rule}. To list it, {undo}"
    return (url, "") if len(url) <= MAX_URL_LENGTH else ("", _SENTENCES["url_too_long"])


def _sentence(omission: Omission, names: tuple[str, ...]) -> str:
    reason, folder, name = omission
    rules, is_folder = folder.filter, os.path.isdir(omission.path)
    pattern = f"add the ignore pattern '!/{'/'.join(map(literal_pattern, names))}{'/' * is_folder}'"
    if reason == "owner_only":
        undo = f"let others read it (chmod a+rX), {pattern}, {_OR_PERMISSIONS}"
        return f"only its owner may read it. To list it, {undo}"
    if reason == "htaccess":
        source = folder.access.closed_files([name]).get(name) or folder.path + HTACCESS
        undo = f"{pattern if names else 'change that file'}, {_OR_PERMISSIONS}"
        return f"{source} denies it to visitors, or asks for a login. To list it, {undo}"
    cause = rules.ignored([name], folders=is_folder).get(name) if name and reason != "own_file" else None
    if isinstance(cause, Leftover):
        if cause is Leftover.SCRIPT and not is_folder:
            pattern += f", or '!*.{name.rpartition('.')[2]}' for all such scripts"
        return f"the built-in rules take it for {cause.value}. To list it, {pattern}"
    if cause and cause.rule.source == ERROR_PAGES:
        return f"the built-in rules take it for an error page. To list it, {pattern}"
    if cause:
        return f"it is ignored by {_cited(cause, rules.ignore)}"
    if reason == "not_kept" and (match := rules.keep_matches([name], folders=False).get(name, rules.inherited)):
        return f"it is taken out by {_cited(match, rules.keep or ())}"
    return _SENTENCES[reason]


def _cited(match: Match, layers: tuple[Layer, ...]) -> str:
    rule = match.rule
    source = rule.source or layers[match.layer].nested_file
    return f"'{rule.text.strip()}' in {source}" + (f", line {rule.line}" if rule.line else "")
