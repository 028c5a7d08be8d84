"""Spelling the many links of a page. Most recur from page to page, so their spellings are remembered."""

from __future__ import annotations

import re
from functools import lru_cache

from ..sitemap.limits import MAX_URL_LENGTH
from ..urls import folder_of, origin_of, spell

_REMEMBERED_LINKS = 16_384
_RELATIVE_PATH = re.compile(r"[\w%~-][^:]*")
_MOST_STEPS_UP = 8


def spell_links(references: list[str], base: str) -> list[str]:
    """As `spell` on each, without repeats and without those that are no web address."""
    if not references:
        return []
    spellings, folders = _spellings_at(origin_of(base)), _folders_from(folder_of(base))
    if len(spellings) > _REMEMBERED_LINKS:
        spellings.clear()
    known = spellings.get

    def resolve(reference: str) -> str | None:
        """By way of a form that means the same on every page of the origin."""
        rest = reference.lstrip("./")
        folder = folders.get(reference.removesuffix(rest))
        if folder and (rest != reference or _RELATIVE_PATH.fullmatch(rest)):
            reference = folder + rest
            if url := known(reference):
                return url
        elif not reference.startswith(("/", "http://", "https://")):
            return base if reference.startswith("#") else reference and spell(reference, base)
        # Without its fragment it needs no parser. A space before the `#` would be lost, though.
        url = spell(reference if " " in reference or not reference.isprintable() else reference.partition("#")[0], base)
        if len(reference) <= MAX_URL_LENGTH:
            spellings[reference] = url
        return url

    return list(filter(None, {known(each) or resolve(each): None for each in references}))


@lru_cache(maxsize=4)
def _spellings_at(_origin: str) -> dict[str, str | None]:
    return {}


@lru_cache(maxsize=256)
def _folders_from(folder: str) -> dict[str, str]:
    """The folder that each start of a relative link, such as `../`, stands for."""
    origin, folders = origin_of(folder), {"": folder, "./": folder}
    for steps in range(1, _MOST_STEPS_UP + 1):
        if folder != origin:
            folder = folder[: folder.rindex("/", 0, -1) + 1]
        folders["../" * steps] = folder
    return folders
