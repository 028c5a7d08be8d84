"""The robots.txt that binds a built site."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ...application.request import GenerateRequest
from ...domain.errors import SourceError
from ..stores.served_files import file_serving
from ..web.robots import MAX_ROBOTS_BYTES, Robots, robots_url

if TYPE_CHECKING:
    from .walk import TreeWalk

_AGENT = "googlebot"
"""As for noindex: Google reports a listed page that is closed to its robot as an error."""


class TreeRobots:
    """The file at the host's root if the site's settings tell where that is, else the tree's own."""

    def __init__(self, walk: TreeWalk, request: GenerateRequest) -> None:
        at_root = file_serving(robots_url(walk.url_prefix), request)
        self._path = at_root if at_root and os.path.isfile(at_root) else walk.root / "robots.txt"
        body = b""
        try:
            if self._path.is_file():
                with self._path.open("rb") as file:
                    body = file.read(MAX_ROBOTS_BYTES)
        except OSError as error:
            raise SourceError(
                f"cannot read {self._path}: {error.strerror}. The published sitemap was left as it is, "
                "so that no forbidden page is listed. Make the file readable."
            ) from error
        self.has_rules = bool(body)
        self._rules = Robots(body, _AGENT)

    def allows(self, url: str) -> bool:
        return self._rules.allows(url)

    def rule_against(self, url: str) -> str:
        return f"{self._path}, {self._rules.rule_against(url)}"
