"""Why one path is listed or not, by the same steps as the walk."""

from __future__ import annotations

import os
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ...application.request import DirectoryRequest, GenerateRequest, StrPath, absolute
from ...domain.filters import OWN, Layer, Match
from ...domain.sitemap.limits import MAX_URL_LENGTH
from ...domain.tally import Tally
from .folders import Folder, FolderReader, WalkSettings
from .walk import TreeWalk, has_entries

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
    """Why there is no URL."""


def explain_path(request: GenerateRequest, path: StrPath) -> list[Explanation]:
    """One answer for each of the request's directories that holds the path."""
    explanations: list[Explanation] = []
    for directory in request.directories:
        if (names := _names_below(absolute(directory.root), absolute(path))) is not None:
            if directory.directory_urls is None:
                directory = replace(directory, directory_urls=request.directory_urls)
            walk = TreeWalk(directory, request.filter_spec, request.default_priority)
            url, reason = _follow(walk, directory, request, names)
            if url and (directory.pages or directory.strip_extensions):
                from .built_site import explain_page

                url, reason = explain_page(walk, directory, url, request)
            explanations.append(Explanation(walk.root, url, reason))
    return explanations


def _names_below(root: Path, path: Path) -> tuple[str, ...] | None:
    """Links are resolved only on the way to the root: below it, they are the walk's business."""
    path = Path(os.path.normpath(path))
    above = next((each for each in reversed((path, *path.parents)) if each.resolve() == root.resolve()), None)
    return path.relative_to(above).parts if above else None


def _follow(
    walk: TreeWalk, directory: DirectoryRequest, request: GenerateRequest, names: tuple[str, ...]
) -> tuple[str | None, str]:
    settings, folder = walk.start(request, None, int(time.time()))
    for depth, name in enumerate(names, 1):
        subject = "" if depth == len(names) else f"its folder {'/'.join(names[:depth])}/ is left out: "
        entered, key, reason = _step(settings, folder, name)
        if key is None or (subject and not key.endswith("/")):
            return None, subject + (reason or _SENTENCES["vanished"])
        if not key.endswith("/"):
            return _within_limit(entered.url + key)
        folder = entered.child(key)
    if not settings.directory_urls and not directory.pages:
        return None, "it is a folder, and directory_urls is off"
    if names and not has_entries(replace(settings, directory_urls=True), folder):
        return None, "it is a folder with nothing listed in it"
    return _within_limit(folder.url)


def _within_limit(url: str) -> tuple[str | None, str]:
    return (url, "") if len(url) <= MAX_URL_LENGTH else (None, _SENTENCES["url_too_long"])


def _step(settings: WalkSettings, unopened: Folder, name: str) -> tuple[Folder, str | None, str]:
    """The folder once entered, and the name's key in it or the reason why it has none."""
    tally = Tally()
    with closing(FolderReader(settings, tally)) as reader:
        entered = reader.enter(unopened)
        keys = reader.key_of(name, *entered) if entered else []
    folder = entered[0] if entered else unopened
    if keys:
        return folder, keys[0], ""
    reason = next(iter(tally.skipped), "vanished")
    rules, is_folder = folder.filter, os.path.isdir(folder.path + name)
    if (match := rules.ignored([name], folders=is_folder).get(name)) and match.rule.source != OWN:
        return folder, None, f"it is ignored by {_cited(match, rules.ignore)}"
    if reason == "not_kept" and (match := rules.keep_matches([name], folders=is_folder).get(name, rules.inherited)):
        return folder, None, f"it is taken out by {_cited(match, rules.keep or ())}"
    return folder, None, _SENTENCES.get(reason, _SENTENCES["vanished"])


def _cited(match: Match, layers: tuple[Layer, ...]) -> str:
    rule = match.rule
    source = rule.source or layers[match.layer].nested_file
    return f"'{rule.text.strip()}' in {source}" + (f", line {rule.line}" if rule.line else "")
