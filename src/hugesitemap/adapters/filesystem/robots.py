"""The robots.txt that binds a tree."""

from __future__ import annotations

import os

from ...application.omissions import ROBOT
from ...application.request import GenerateRequest, absolute
from ...domain.locations import is_local
from ...domain.web.robots import MAX_ROBOTS_BYTES, Robots, robots_url
from ..stores.served_files import file_serving
from .access import unreadable
from .tree import Tree


class TreeRobots:
    """Only the file at the host's root counts. The site's settings, or the tree's path, tell where that is."""

    def __init__(self, tree: Tree, request: GenerateRequest) -> None:
        url = robots_url(tree.url_prefix)
        paths = [tree.path_of(url) if url.startswith(tree.url_prefix) else None, file_serving(url, request)]
        if request.robots_txt and is_local(request.robots_txt) and url == robots_url(f"{request.base_url}/"):
            paths.append(absolute(request.robots_txt))
        paths += [folder / "robots.txt" for folder in tree.folders_above[:1]]
        self._path = next((path for path in paths if path and os.path.isfile(path)), None)
        body = b""
        if self._path and tree.directory.respect_robots:
            try:
                with open(self._path, "rb") as file:
                    body = file.read(MAX_ROBOTS_BYTES)
            except OSError as error:
                raise unreadable(self._path, error, "set respect_robots = false (--ignore-robots)") from error
        self.rules = Robots(body, ROBOT).below(tree.url_prefix)

    def rule_against(self, url: str) -> str:
        """Empty for a URL that is open."""
        rule = self.rules.rule_against(url)
        return rule and f"{self._path}, {rule}"
